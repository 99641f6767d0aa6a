"""Summarises a piece of work in a few lines: its title, its outcome, and what is left."""

from itertools import dropwhile
from sqlite3 import Connection

from msgspec import Struct

from lintai.recall import pieces_of_work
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
        _left(whole, outcome),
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


def _left(conversation: Conversation, outcome: str) -> Left | None:
    last = conversation.last
    if last.concept == "checkpoint":
        asked = "".join(quote.text for quote in request_of(last, cards.GIST_CHARS))
        is_new = len(conversation.turns) > 1 and has_subject(asked)
        return Left("Unfinished", last, asked if is_new else "The last answer was not completed.")
    if quotes := progress.left_to_do(conversation):
        # A quoted passage may begin with what was done.
        lines = split_lines("\n".join(quote.text for quote in quotes))
        rest = list(dropwhile(lambda line: not progress._LEFT_TO_DO.search(line), lines))
        return Left("Left to do", quotes[0].document, cards.as_prose("\n".join(rest or lines)))
    closing = "".join(split_lines(last.final_answer())[-1:])
    if closing.endswith(("?", "？")) and closing not in outcome:
        return Left("Open question", last, shorten(closing, cards.GIST_CHARS))
    return None
