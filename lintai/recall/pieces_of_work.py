"""Loads conversations and groups them into pieces of work.

A conversation counts once for each branch that it was on. Conversations belong to the same piece of
work if they share a feature branch, a ticket in the branch's name or first request, or a PR that
they opened. Only a bounded number of turns is read, however long a conversation is.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from itertools import chain, islice
from math import inf
from sqlite3 import Connection
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lintai.base.text import one_row
from lintai.recall.term_weights import has_subject, subject_weight
from lintai_events.bodies import Commit, Origin, PullRequest
from lintai_projections.folds import activity, segments
from lintai_projections.folds.activity import WorkTurn
from lintai_projections.folds.documents import Document
from lintai_projections.folds.mentions import branch_tickets
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.references import tickets
from lintai_projections.language.sentences import split_lines

# Unrelated work shares these branches, so the branch alone does not join conversations.
TRUNKS = frozenset({"", "HEAD", "main", "master", "trunk", "develop", "dev"})
FIRST_TURNS, LAST_TURNS, TURNS_WITH_FACTS = 3, 8, 12
# How many of the latest turns are looked through for conversations.
RECENT_TURNS = 600
TURNS_AHEAD = 3
TITLE_BYTES = 80
PULLS_NAMED = 2
TURNS_OF_A_CONTEXT = 60
# A sentence makes a good title if it names about two things, unlike "How about this logic".
TITLE_WEIGHT = 2.0
_BARE_COMMAND = lazy_pattern(r"/[\w:-]+")
# Matches markup and the polite opening of a request.
_FILLER = lazy_pattern(
    r"(?i)^(?:[#>*\s-]|(?:ok|okay|so|hi|hey|please|(?:can|could) (?:you|we)|let['’]?s)[ ,])+|\*\*"
)

Item = TypeVar("Item")


class Conversation(Struct, frozen=True):
    """One conversation's work on one branch."""

    branch: str
    turns: list[Document]  # Oldest first. A long conversation has only a sample here.
    earlier: list[Document] = []  # Turns of the earlier conversations of its piece of work.

    @property
    def last(self) -> Document:
        return self.turns[-1]

    @property
    def commits(self) -> list[Commit]:
        return [commit for turn in self.turns for commit in turn.commits]

    @property
    def pull_requests(self) -> list[PullRequest]:
        """Lists each PR once, with its latest action."""
        every = (pull for turn in (*self.earlier, *self.turns) for pull in turn.pull_requests)
        return list({pull.number: pull for pull in every}.values())

    @property
    def has_human_prompt(self) -> bool:
        """False if only agents and scheduled jobs wrote the conversation's prompts."""
        return any({"typed", "pasted", "plan"}.intersection(turn.origins) for turn in self.turns)

    def turns_around(self, memory: Document | None) -> list[Document]:
        """Returns the memory's turn and the next few, or all turns if no memory is given."""
        if memory is None:
            return [*self.earlier, *self.turns]
        return [turn for turn in self.turns if 0 <= turn.row_id - memory.row_id <= TURNS_AHEAD]

    def title(self, memory: Document | None = None) -> str:
        """Returns a title from the first PR, plan or commit, or else from the first requests.

        A long conversation does many things, so for one `memory` only the nearby turns count.
        """
        return self.title_and_source(memory)[0]

    def title_and_source(self, memory: Document | None) -> tuple[str, str]:
        """Returns the title, and the id of the turn that it comes from."""
        turns, near = [*self.earlier, *self.turns], self.turns_around(memory)
        with_pulls = near if self.branch in TRUNKS else turns
        before = [turn for turn in turns if memory is None or turn.at <= memory.at]

        def lines(among: list[Document], origin: Origin) -> Iterator[tuple[str, Document]]:
            return ((line, turn) for turn in among for line in _lines(turn, origin))

        first = turns[:FIRST_TURNS]
        names = chain(
            ((p.title, t) for t in with_pulls for p in t.pull_requests if p.action == "opened"),
            lines(near, "plan"),
            ((c.subject, t) for t in near for c in t.commits if not c.subject.startswith("Merge ")),
            lines(before[::-1], "plan"),
            (pair for pair in lines(first, "typed") if subject_weight(pair[0]) >= TITLE_WEIGHT),
            (pair for pair in lines(first, "typed") if has_subject(pair[0])),
        )
        return next(((one_row(name, TITLE_BYTES), t.id) for name, t in names if name), ("", ""))


def describe(
    document: Document, conversation: Conversation | None, whole: bool = False
) -> dict[str, str]:
    """Returns the title, branch and PRs of a memory's work, or of its `whole` conversation.

    Each maps to the id of the memory that it comes from.
    """
    memory = None if whole else document
    title, source, pulls = document.title, document.id, []
    if conversation:
        if not title:
            title, source = conversation.title_and_source(memory)
        if memory and conversation.branch in TRUNKS:
            pulls = _pulls(conversation.turns_around(memory))[:1]
        else:
            every = _pulls(conversation.turns_around(None))
            pulls = list({pull.number: (pull, id) for pull, id in every}.values())[-PULLS_NAMED:]
    branch = document.stamp.branch
    return {
        **({f'"{one_row(title, TITLE_BYTES)}"': source} if title else {}),
        **({f"on {one_row(branch, TITLE_BYTES)}": document.id} if branch else {}),
        **{f"PR #{pull.number} {pull.action}": id for pull, id in pulls},
    }


def _pulls(turns: list[Document]) -> list[tuple[PullRequest, str]]:
    return [(pull, turn.id) for turn in turns for pull in turn.pull_requests]


def is_instruction(typed: str) -> bool:
    """Returns whether the text is more than a question, a bare slash command or "yes, go on"."""
    return (
        not _BARE_COMMAND.fullmatch(typed) and subject_weight(typed) >= 1 and typed[-1] not in "?？"
    )


def last_turns(db: Connection, segment: int) -> list[Document]:
    """Returns a conversation's latest turns on any branch, oldest first."""
    return activity.last_turns(db, segment, TURNS_OF_A_CONTEXT)


def conversation_of(db: Connection, document: Document) -> Conversation | None:
    segment = segments.segment_of(document.row_id)
    return load(db, segment, document.stamp.branch) if document.session else None


def load(db: Connection, segment: int, branch: str, before: float = inf) -> Conversation | None:
    turns = activity.sampled_turns(
        db,
        segment,
        branch,
        before,
        first=FIRST_TURNS,
        last=LAST_TURNS,
        with_commits=TURNS_WITH_FACTS,
    )
    return Conversation(branch, turns) if turns else None


def latest(db: Connection, scope: int, branch: str | None = None) -> Iterator[Conversation]:
    """Yields the conversations that a person took part in, newest first, on one branch or all."""
    return _load_conversations(db, activity.latest_work(db, scope, RECENT_TURNS, branch))


def between(db: Connection, scope: int, start: int, end: int) -> Iterator[Conversation]:
    return _load_conversations(db, activity.work_between(db, scope, start, end, RECENT_TURNS), end)


def behind(db: Connection, scope: int, name: str) -> Iterator[Conversation]:
    """Yields the conversations that worked on a ticket, PR or commit, newest first.

    If none did, it yields the conversations that mention the name.
    """
    rows = activity.work_mentioning(db, scope, name, RECENT_TURNS)
    named = list(islice(_load_conversations(db, rows), TURNS_WITH_FACTS))
    own = [conversation for conversation in named if _worked_on(conversation, name)]
    for branch in {conversation.branch for conversation in own} - TRUNKS:
        own += islice(latest(db, scope, branch), 2)
    unique = {conversation.last.row_id: conversation for conversation in own or named}
    return iter(sorted(unique.values(), key=lambda conversation: -conversation.last.at))


def pieces(conversations: Iterable[Conversation]) -> list[list[Conversation]]:
    """Groups conversations into pieces of work. Newest-first input gives newest-first output."""
    groups = grouped(conversations, keys)
    return [sorted(group, key=lambda c: -c.last.at) for group in groups]


def grouped(items: Iterable[Item], keys_of: Callable[[Item], Set[str]]) -> list[list[Item]]:
    """Groups the items that share a key, directly or through others, in order of first items."""
    groups: dict[int, tuple[set[str], list[Item]]] = {}
    holders: dict[str, int] = {}
    for number, item in enumerate(items):
        own = set(keys_of(item))
        first, *others = sorted({holders[key] for key in own if key in holders}) or [number]
        known, members = groups.setdefault(first, (set(), []))
        for other_keys, other_members in map(groups.pop, others):
            own |= other_keys
            members += other_members
        known |= own
        members.append(item)
        holders |= dict.fromkeys(own, first)
    return [members for _, members in groups.values()]


def joined(piece: list[Conversation]) -> Conversation:
    """Returns a piece's latest conversation, with the title and the PRs of the whole piece."""
    return replace(piece[0], earlier=[turn for own in piece[:0:-1] for turn in own.turns])


def keys(conversation: Conversation) -> set[str]:
    """Returns the branch, PRs and ticket by which a conversation joins a piece of work."""
    branch, turns = conversation.branch, conversation.turns
    opened = [p.number for turn in turns for p in turn.pull_requests if p.action == "opened"]
    named = [*branch_tickets(branch)] or [*tickets(turns[0].said_by("user"))]
    # On a trunk, one conversation may open many PRs that have nothing to do with each other.
    own = {f"#{number}" for number in (opened[-1:] if branch in TRUNKS else opened)}
    return {f"branch:{name}" for name in _feature_branch(conversation)} | own | set(named[:1])


def _worked_on(conversation: Conversation, name: str) -> bool:
    return name in keys(conversation) or any(c.id.startswith(name) for c in conversation.commits)


def _feature_branch(conversation: Conversation) -> list[str]:
    return [] if conversation.branch in TRUNKS else [conversation.branch]


def _load_conversations(
    db: Connection, rows: list[WorkTurn], before: float = inf
) -> Iterator[Conversation]:
    """Loads the turns' conversations. One that moved from a trunk counts on its last branch."""

    def places() -> Iterator[tuple[int, str]]:
        seen = set()
        for segment, branch in dict.fromkeys(
            (segments.segment_of(t.row_id), t.branch) for t in rows
        ):
            if branch in TRUNKS:
                branch = activity.last_branch(db, segment, before)
            if (segment, branch) not in seen:
                seen.add((segment, branch))
                yield segment, branch

    found = (load(db, segment, branch, before) for segment, branch in places())
    return (
        conversation for conversation in found if conversation and conversation.has_human_prompt
    )


def _lines(turn: Document, wanted: Origin) -> Iterator[str]:
    """Yields the first sentences of the request parts with this origin. A plan's is its title."""
    for origin, part in zip(turn.origins, turn.parts, strict=False):
        if origin == wanted:
            text = turn.content[part.start : min(part.end, part.start + 8 * TITLE_BYTES)]
            yield from (_FILLER.sub("", line).rstrip(":") for line in split_lines(text))
