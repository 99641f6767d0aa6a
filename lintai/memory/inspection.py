"""The views of `lintai inspect`: the log and each projection, in one scope, as JSON."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce

import msgspec

from lintai.base import times
from lintai.memory import json_views
from lintai.memory.json_views import Json
from lintai.recall.ranking.graph import entities
from lintai_events.event import Event, format_lsn
from lintai_events.log import Log
from lintai_events.sqlite.migrations import FORMAT
from lintai_projections import VERSION
from lintai_projections.folds import documents, records, segments, switches
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import SessionSegment
from lintai_projections.folds.switches import Switches
from lintai_projections.generations.cutoff import Cutoff
from lintai_projections.language.terms import terms
from lintai_projections.read_model import ReadModel

EVENT_BATCH = 2000


class Inspection:
    """The views of one scope. With a `provider`, they show only that provider's data.

    At an earlier time, the events are those that `state` was folded from. They need not be a prefix
    of the log, so `position` is then only the position of the last of them.
    """

    def __init__(
        self, log: Log, state: ReadModel, cutoff: Cutoff, scope: str, provider: str = ""
    ) -> None:
        self._log = log
        self._state = state
        self._cutoff = cutoff
        self._scope = scope
        self._provider = provider
        found = segments.find_scope(state.db, scope)
        self._number = found.number if found else -1

    def summary(self) -> Json:
        concepts = Counter(document.concept for document in self._documents())
        types: Counter[str] = Counter()
        controls: dict[str, list[Event]] = {}
        for event in self._events():
            types[event.type] += 1
            own = controls.setdefault(event.provider, [])
            if event.type in switches.EVENT_TYPES and event.node == self._log.node:
                own.append(event)
        states = {p: reduce(switches.fold, own, Switches()) for p, own in controls.items() if p}
        return {
            "format": FORMAT,
            "projection_version": VERSION,
            "scope": self._scope,
            "provider": self._provider or None,
            "position": self._state.checkpoint(),
            "events": types.total(),
            "event_types": dict(types),
            "source_documents": concepts.total(),
            "records": concepts.total(),
            "concepts": dict(concepts),
            "segments": len(self._segments()),
            "switches": {
                provider: {"memory_enabled": state.memory, "recording": state.recording}
                for provider, state in states.items()
            },
        }

    def events(self) -> Iterator[Json]:
        for event in self._events():
            shown = {"lsn": format_lsn(event.lsn), "time": times.rfc3339(event.time)}
            yield msgspec.to_builtins(event) | shown

    def source_documents(self) -> Iterator[Json]:
        return map(json_views.source_document, self._documents())

    def records(self) -> Iterator[Json]:
        for document in self._documents():
            passages = records.passages(document)
            yield json_views.source_document(document) | {
                "terms": sorted(_terms(document)),
                "entities": entities(document),
                "changed_by": json_views.changed_by(
                    successor(self._state.db, self._number, document)
                ),
                "passages": [{"voice": p.voice, "start": p.start, "end": p.end} for p in passages],
            }

    def segments(self) -> Iterator[Json]:
        for segment in self._segments():
            first, last = (
                segments.summary_row_id(segment.number),
                segments.row_ids(segment.number)[1],
            )
            own = list(documents.in_row_range(self._state.db, first, last))
            yield {
                "segment_id": segment.session,
                "provider": segment.provider,
                "doc_ids": [document.id for document in own],
                "term_profile_size": len(set().union(*map(_terms, own))),
            }

    def _events(self) -> Iterator[Event]:
        position, end = 0, self._state.checkpoint()
        while position < end:
            batch = self._log.read(position, min(EVENT_BATCH, end - position))
            position = batch[-1].position
            for event in batch:
                in_scope = event.scope == self._scope or event.type in switches.EVENT_TYPES
                is_due = self._cutoff.includes(event)
                if in_scope and is_due and self._provider in ("", event.provider):
                    yield event

    def _documents(self) -> Iterator[Document]:
        found = documents.of_scope(self._state.db, self._number)
        return (document for document in found if self._provider in ("", document.provider))

    def _segments(self) -> list[SessionSegment]:
        return segments.sessions(self._state.db, self._number, self._provider)


def _terms(document: Document) -> set[str]:
    return {t for part in document.parts for t in terms(document.content[part.start : part.end])}


LISTS: dict[str, Callable[[Inspection], Iterator[Json]]] = {
    "events": Inspection.events,
    "source-documents": Inspection.source_documents,
    "records": Inspection.records,
    "segments": Inspection.segments,
}
