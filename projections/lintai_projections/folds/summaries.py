"""A session's summary: what was asked, how it ended, what is unfinished.

It quotes lines of the session's turns, and is made from a bounded number of them. It is shown to
people, and is not searched: it would only repeat its turns.
"""

from itertools import islice
from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import Stamp
from lintai_events.event import digest
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import SUMMARY, Document, Voice
from lintai_projections.folds.projection import Erased, Projection
from lintai_projections.language.sentences import shorten, split_lines

RECENT_TURNS = 6
LATER_REQUESTS = 3
FILES = 10
LINE_CHARS = 300
# Shorter lines are acknowledgements and headings, such as "Done!" or "## Summary".
INFORMATIVE_CHARS = 25


class Summaries(Projection):
    """Stores each summary as a document, once per batch. A chat of messages has no summary."""

    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        # Both map a segment to its scope.
        self._outdated: dict[int, int] = {}
        self._with_messages: dict[int, int] = {}  # These are outdated only if they have a summary.

    def put_document(self, scope: int, document: Document) -> None:
        if document.session:
            changed = self._with_messages if document.concept == "message" else self._outdated
            changed[segments.segment_of(document.row_id)] = scope

    def remove_document(self, erased: Erased) -> None:
        segment = segments.segment_of(erased.row_id)
        if documents.delete(self.db, segments.summary_row_id(segment)):
            self._outdated[segment] = erased.scope

    def finish(self) -> None:
        db = self.db
        for segment, scope in self._with_messages.items():
            if documents.exists(db, segments.summary_row_id(segment)):
                self._outdated[segment] = scope
        for segment, scope in self._outdated.items():
            if first := _turns(db, segment, newest_first=False, limit=1):
                recent = _turns(db, segment, newest_first=True, limit=RECENT_TURNS)[::-1]
                summary = replace(
                    summarise(first[0], recent),
                    row_id=segments.summary_row_id(segment),
                    changed=segments.last_change(db, segment),
                )
                documents.store(db, scope, summary)


def summarise(first: Document, recent: list[Document]) -> Document:
    last = recent[-1]
    unfinished = last.concept == "checkpoint" and not last.superseded_by
    answered = [turn for turn in (recent[:-1] if unfinished else recent) if not turn.superseded_by]
    requests = [_opening(turn.said_by("user"), 1) for turn in answered if turn.id != first.id]
    requests = [line for line in requests if len(line) >= INFORMATIVE_CHARS][-LATER_REQUESTS:]
    if (first.id != last.id or not unfinished) and not first.superseded_by:
        requests.insert(0, _opening(first.said_by("user"), 1))
    paths = tuple(islice(dict.fromkeys(p for turn in recent[::-1] for p in turn.paths), FILES))

    sections: list[tuple[str, Voice, str]] = []
    sections += [("Asked", "user", line) for line in dict.fromkeys(requests)]
    if answered:
        sections.append(("Last outcome", "assistant", _opening(answered[-1].final_answer(), 2)))
    if unfinished:
        progress = split_lines(last.said_by("assistant")[-LINE_CHARS * 3 :])[-2:]
        sections.append(("Unfinished", "user", _opening(last.said_by("user"), 2)))
        sections.append(("Got as far as", "assistant", shorten(" ".join(progress), LINE_CHARS)))
    sections.append(("Files", "facts", shorten(", ".join(paths), LINE_CHARS)))
    content, parts = documents.compose(sections, "\n")
    return Document(
        id=digest("summary", last.provider, last.session),
        concept=SUMMARY,
        content=content,
        parts=parts,
        at=last.at,
        ingested=last.ingested,
        changed=last.changed,
        scope=last.scope,
        provider=last.provider,
        session=last.session,
        source=last.source,
        author=last.author,
        paths=paths,
        stamp=Stamp(branch=last.stamp.branch, revision=last.stamp.revision),
    )


def _turns(db: Connection, segment: int, newest_first: bool, limit: int) -> list[Document]:
    # The order is by time, because the newest turn is captured ahead of a long backlog.
    own: list[Document] = []
    others: list[Document] = []
    for turn in documents.of_segment_by_time(db, segment, newest_first):
        if turn.is_turn:
            (others if turn.subagent or turn.rewound else own).append(turn)
        if len(own) == limit:
            break
    # A session that has a summary keeps one, even if only rewound or subagents' turns are left.
    return own or others[:limit]


def _opening(text: str, count: int) -> str:
    """Returns the first `count` informative lines as one row."""
    lines = split_lines(text[: LINE_CHARS * 3])
    informative = [line for line in lines if len(line) >= INFORMATIVE_CHARS] or lines
    return shorten(" ".join(informative[:count]), LINE_CHARS)
