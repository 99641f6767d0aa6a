"""Summarises a piece of work in a few lines: its title, its outcome, and what is left."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.recall import handoff, pieces_of_work
from lintai.recall.injection import progress
from lintai.recall.pieces_of_work import Conversation
from lintai.recall.quotes import request_of
from lintai.recall.term_weights import has_subject, subject_weight
from lintai.servers.ui import cards
from lintai.servers.ui.catalog import Entry
from lintai_events.bodies import Commit, PullRequest
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten, split_lines

# A branch may live for years, so only its latest conversations are read.
CONVERSATIONS = 20
# This is room for the first passage of two answers, whatever their size.
QUOTED_BYTES = 2400
COMMITS = 3
# An outcome may be cut short, so only this much of what is left is looked for in it.
MATCHED_CHARS = 40


class Left(Struct, frozen=True):
    label: str
    turn: Document
    text: str


class WorkCard(Struct, frozen=True):
    title: str
    conversations: list[Conversation]  # Newest first.
    conversation_count: int
    turn_count: int
    commit_count: int
    commits: list[Commit]  # The latest few, oldest first.
    pull_requests: list[PullRequest]
    outcome_turn: Document
    outcome: str
    left: Left | None


def conversations_of(db: Connection, piece: list[Entry]) -> list[Conversation]:
    found = (pieces_of_work.load(db, e.segment, e.branch) for e in piece[:CONVERSATIONS])
    return list(filter(None, found))


def work_card(db: Connection, piece: list[Entry]) -> WorkCard | None:
    """Returns None if there is no turn of a main conversation, as for a note."""
    if not (conversations := conversations_of(db, piece)):
        return None
    whole = pieces_of_work.joined(conversations)
    outcome_turn, outcome = _outcome(conversations)
    if (left := _left(whole)) and left.text and left.turn.id == outcome_turn.id:
        # A short answer says both what was done and what is left.
        outcome = outcome.partition(left.text[:MATCHED_CHARS])[0].rstrip(" ·")
    return WorkCard(
        title(whole),
        conversations,
        len({entry.segment for entry in piece}),
        sum(entry.turns for entry in piece),
        sum(entry.commits for entry in piece),
        [commit for own in conversations[::-1] for commit in own.commits][-COMMITS:],
        whole.pull_requests,
        outcome_turn,
        outcome,
        left,
    )


def title(conversation: Conversation) -> str:
    """Returns the title that a briefing gives, or else the first turn's."""
    return conversation.title() or cards.card([*conversation.earlier, *conversation.turns][0]).title


def _outcome(conversations: list[Conversation]) -> tuple[Document, str]:
    """Returns the opening of the latest informative answer among those that a briefing quotes.

    If a conversation has no answer, the one before it is tried.
    """
    for conversation in conversations:
        quotes = progress.last_words(conversation, QUOTED_BYTES, lambda _: False)
        turns = {quote.document.id: quote.document for quote in reversed(quotes)}.values()
        if answers := [(turn, gist) for turn in turns if (gist := cards.gist(turn))]:
            informative = (
                (turn, gist)
                for turn, gist in answers
                if turn.concept == "outcome" and subject_weight(gist) >= progress.INFORMATIVE_WEIGHT
            )
            return next(informative, answers[-1])
    return conversations[0].last, ""


def _left(conversation: Conversation) -> Left | None:
    last = conversation.last
    if last.concept == "checkpoint":
        asked = "".join(quote.text for quote in request_of(last, cards.GIST_CHARS))
        is_new = len(conversation.turns) > 1 and has_subject(asked)
        return Left("Unfinished", last, asked if is_new else "The last answer was not completed.")
    if quotes := handoff.left_to_do(conversation):
        text = cards.as_prose("\n".join(quote.text for quote in quotes))
        return Left("Left to do", quotes[0].document, text)
    closing = "".join(split_lines(last.final_answer())[-1:])
    if closing.endswith(("?", "？")):
        return Left("Open question", last, shorten(closing, cards.GIST_CHARS))
    return None
