"""A piece of work as a page of Markdown, for another agent or a teammate to take over."""

from itertools import islice
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.recall import pieces_of_work
from lintai.recall.conversation_outline import sessions_starting
from lintai.recall.injection import progress, working_commands
from lintai.recall.pieces_of_work import Conversation
from lintai.recall.quotes import Quote
from lintai_events.bodies import Commit
from lintai_projections.folds import segments
from lintai_projections.folds.mentions import references

CONVERSATIONS = 8
STATE_BYTES = 3000
WORDS_BYTES = 1200
COMMITS, COMMANDS = 15, 6
MIN_SESSION_PREFIX = 4


class Handoff(Struct, frozen=True):
    conversations: list[Conversation]  # Newest first.
    asked: list[Quote]
    state: list[Quote]
    left: list[Quote]
    commands: list[Quote]

    def title(self) -> str:
        return pieces_of_work.joined(self.conversations).title()

    def commits(self) -> list[Commit]:
        """Returns the latest commits, oldest first."""
        return [commit for own in self.conversations[::-1] for commit in own.commits][-COMMITS:]

    def markdown(self, resume: str | None) -> str:
        latest, oldest_first = self.conversations[0], self.conversations[::-1]
        pulls = {pull.number: pull for own in oldest_first for pull in own.pull_requests}
        facts = [
            *([f"Branch: `{latest.branch}`"] if latest.branch else []),
            *(
                f"PR #{n} {pull.action}{': ' * bool(pull.title)}{pull.title}"
                for n, pull in pulls.items()
            ),
            f"Last worked on: {times.day(latest.last.at)}",
            *([f"Resume with: `{resume}`"] if resume else []),
        ]
        sections = {
            "Where it stands": _quoted(self.state),
            "Left to do": _quoted(self.left),
            "What was asked": _quoted(self.asked),
            "Commits": _listed([f"{c.id} {c.subject}" for c in self.commits()]),
            "Commands that worked": _listed([quote.text for quote in self.commands]),
            "Conversations": _listed([_line(own) for own in self.conversations]),
        }
        parts = [f"# {self.title() or latest.branch or 'Work'}", _listed(facts)]
        return "\n\n".join(parts + [f"## {name}\n\n{own}" for name, own in sections.items() if own])


def handoff(db: Connection, scope: int, target: str) -> Handoff | None:
    """Builds the handoff for `target`, or for the latest work if `target` is empty.

    `target` is a branch, a conversation's id or id prefix, a PR, a ticket or a commit.
    """
    found = _conversations(db, scope, target)
    return of_piece(db, found) if found else None


def of_piece(db: Connection, found: list[Conversation]) -> Handoff:
    """Builds the handoff for the conversations of one piece of work, given newest first."""
    latest = found[0]
    turns = [
        turn
        for own in found[::-1]
        for turn in pieces_of_work.last_turns(db, segments.segment_of(own.last.row_id))
        if turn.stamp.branch in (own.branch, *pieces_of_work.TRUNKS) and turn.at <= own.last.at
    ]
    left = left_to_do(latest)
    state = progress.last_words(latest, STATE_BYTES, lambda _: False)
    # A short answer may say both where the work stands and what is left.
    for own in left:
        rest = (replace(quote, text=quote.text.removesuffix(own.text).rstrip()) for quote in state)
        state = [quote for quote in rest if quote.text]
    asked = progress.users_words(turns, WORDS_BYTES)
    return Handoff(found, asked, state, left, working_commands.that_worked(turns, COMMANDS))


def left_to_do(conversation: Conversation) -> list[Quote]:
    """Quotes what is left to do, without the rows before it, which say what was done."""
    found = []
    for quote in progress.left_to_do(conversation):
        mention = progress.LEFT_TO_DO.search(quote.text)
        done = quote.text[: quote.text.rfind("\n", 0, mention.start() if mention else 0) + 1]
        is_in_code = done.count("```") % 2
        found.append(quote if is_in_code else replace(quote, text=quote.text[len(done) :].strip()))
    return found


def _conversations(db: Connection, scope: int, target: str) -> list[Conversation]:
    if on_branch := list(islice(pieces_of_work.latest(db, scope, target or None), CONVERSATIONS)):
        return pieces_of_work.pieces(on_branch)[0]  # A trunk has many pieces of work.
    sessions = sessions_starting(db, scope, target) if len(target) >= MIN_SESSION_PREFIX else []
    segment = segments.of_session(db, scope, sessions[0]) if len(sessions) == 1 else None
    if segment:
        branches = dict.fromkeys(
            turn.stamp.branch for turn in pieces_of_work.last_turns(db, segment)[::-1]
        )
        return list(filter(None, (pieces_of_work.load(db, segment, branch) for branch in branches)))
    names = (
        [f"#{target.lstrip('#')}"]
        if target.lstrip("#").isdigit()
        else references(f"{target} {target.upper()}")
    )
    return [
        own
        for name in names[:1]
        for own in islice(pieces_of_work.behind(db, scope, name), CONVERSATIONS)
    ]


def _line(conversation: Conversation) -> str:
    last = conversation.last
    return f"{times.day(last.at)} {last.provider} `{last.session}` {conversation.title()}"


def _quoted(quotes: list[Quote]) -> str:
    """Returns a block quote, so that a stored heading cannot look like a heading of the page."""
    blocks = ("\n".join(f"> {row}" for row in quote.rows()) for quote in quotes)
    return "\n>\n".join(filter(None, blocks))


def _listed(rows: list[str]) -> str:
    return "\n".join(f"- {' '.join(row.split())}" for row in rows)
