"""Imports past transcripts, through the same code that live capture uses."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from lintai.base.wording import counted
from lintai.capture.entries import Translate
from lintai.capture.event_factory import EventFactory
from lintai.capture.past_turns import FileRead, PastReader, PastTurn
from lintai.capture.past_turns import Transcript as Transcript
from lintai.capture.record.forgotten_text import only_forgets
from lintai.capture.scope_resolution import ScopeResolver
from lintai.capture.scopes import NAME, kind_of
from lintai.capture.turns.turn_reader import MAX_ROW_BYTES
from lintai_events.bodies import CAPTURE_VERSION, DocumentAdded, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, session_name, tombstone

# A transaction ends with the transcript in which it reaches the first size, or at the second.
# A turn may erase the one before it, which is then never stored if both are in one transaction.
APPEND_BATCH, MAX_APPEND_BATCH = 200, 1000
# Below this, starting worker processes takes about as long as they save.
PARALLEL_BYTES = 8_000_000
PROGRESS_BYTES = 1_000_000


class ImportReport(Struct):
    files: int = 0
    imported: int = 0
    updated: int = 0  # How many of the imported turns an earlier release had stored.
    plans: int = 0
    already_present: int = 0
    forgotten: int = 0  # Turns that a command or the age limit had erased.
    made_while_off: int = 0
    without_content: int = 0
    unreadable_rows: int = 0
    redactions: int = 0
    warnings: list[str] = []
    errors: list[str] = []  # One for each file from which nothing could be read.


class Importer:
    def __init__(self, factory: EventFactory, translate: Translate, dry_run: bool) -> None:
        self._factory = factory
        self._translate = translate
        self._dry_run = dry_run
        self._waiting: list[Draft] = []
        self._erasures: list[Draft] = []
        self._resolver = ScopeResolver(factory, translate)
        self._on_other_branches = self._in_other_projects = 0
        self._previewed: set[str] = set()
        self._had_turns = factory.log.last([TurnCaptured.__name__]) is not None
        self._report = ImportReport()

    def run(self, files: Iterable[Transcript], on_bytes: Callable[[int], None]) -> ImportReport:
        """Calls `on_bytes` with the bytes read so far: now and then, and after each full batch."""
        report, done, reported, turns = self._report, 0, 0, 0
        with closing(self._read(list(files))) as results:
            for result in results:
                if isinstance(result, PastTurn):
                    turns += self._import_turn(result)
                    read, limit = done + result.end, MAX_APPEND_BATCH
                else:
                    self._report_file(result, turns)
                    read = done = done + result.end
                    turns, limit = 0, APPEND_BATCH
                if is_full := len(self._waiting) >= limit:
                    self._flush()
                if is_full or read >= reported + PROGRESS_BYTES:
                    on_bytes(reported := read)
        self._flush()
        if self._on_other_branches:
            report.warnings.append(
                f"Imported {counted(self._on_other_branches, 'turn')} into the scopes of the other "
                "branches where the work was done."
            )
        if self._in_other_projects:
            report.warnings.append(
                f"Left out {counted(self._in_other_projects, 'turn')} made in another project, "
                "to or from which a conversation moved. Run `lintai import` there too."
            )
        return report

    def _read(self, files: list[Transcript]) -> Generator[PastTurn | FileRead, None, None]:
        reader = PastReader(self._translate, self._factory.redact, self._factory.project.checkout)
        sizes, cores = [_size(transcript.path) for transcript in files], _cores()
        if cores > 1 and len(files) > 1 and sum(sizes) >= PARALLEL_BYTES:
            from lintai.capture.import_workers import read_in_workers

            return read_in_workers(reader, zip(files, sizes, strict=True), cores)
        return (result for transcript in files for result in reader.read(transcript))

    def _import_turn(self, past: PastTurn) -> bool:
        """Returns whether the turn had any content."""
        turn, transcript = past.turn, past.transcript
        if self._resolver.is_in_other_project(turn, transcript.path):
            self._in_other_projects += 1
            return True
        factory = self._resolver.factory_for(turn)
        if turn.forgets:
            self._erasures += factory.erasures(turn)
        if only_forgets(turn):
            self._report.without_content += 1
            return True
        may_be_private = not turn.is_dated and self._factory.switches.was_off(0, turn.ended)
        if may_be_private or self._factory.was_made_while_off(turn):
            self._report.made_while_off += 1
            return True
        session = session_name(turn.prompt.session or transcript.path.stem)
        # An import into a named scope is deliberate, so it also takes turns that other scopes have.
        if kind_of(factory.scope) != NAME and self._resolver.is_in_other_scope(turn):
            self._report.already_present += 1
            return True
        self._report.redactions += past.redactions
        if not past.contents:
            self._report.without_content += 1
            return False
        self._waiting += factory.drafts(turn, past.contents, session)
        return True

    def _flush(self) -> None:
        drafts, self._waiting = self._waiting, []
        erasures, self._erasures = self._erasures, []
        log, report = self._factory.log, self._report
        outdated = self._outdated(drafts) if self._had_turns else set()
        blocked = {erasure.subject for erasure in erasures}
        if self._dry_run:
            blocked |= self._forgotten(drafts)
            ids = {
                d.id for d in drafts if not blocked & {d.subject, getattr(d.body, "copy_of", "")}
            }
            new = ids - self._previewed - log.known(ids)
            self._previewed |= ids
        else:
            new = {event.id for event in log.append(erasures + drafts)}
            blocked |= self._forgotten([draft for draft in drafts if draft.id not in new])
        stored = {draft.id: draft for draft in drafts if draft.id in new}.values()
        turns = [draft for draft in stored if _is_turn(draft)]
        report.imported += len(turns)
        report.updated += len(outdated & {turn.subject for turn in turns})
        report.plans += sum(isinstance(draft.body, DocumentAdded) for draft in stored)
        forgotten = sum(_is_turn(d) and d.subject in blocked and d.id not in new for d in drafts)
        report.forgotten += forgotten
        report.already_present += sum(map(_is_turn, drafts)) - len(turns) - forgotten
        self._on_other_branches += sum(turn.scope != self._factory.scope for turn in turns)

    def _forgotten(self, drafts: list[Draft]) -> set[str]:
        """Returns the subjects that have a tombstone, which the log would refuse."""
        tombstones = {
            tombstone(Forgotten(by_age=by_age), scope, draft.subject).id: draft.subject
            for draft in drafts
            for scope in {draft.scope, self._factory.scope}
            for by_age in (False, True)
        }
        return {tombstones[id] for id in self._factory.log.known(tombstones)}

    def _outdated(self, drafts: list[Draft]) -> set[str]:
        """Returns the subjects of turns that are stored only with an older capture version."""
        versions: dict[str, int] = {}
        for scope in {draft.scope for draft in drafts}:
            for event in self._factory.log.about(scope, [draft.subject for draft in drafts]):
                if isinstance(event.body, TurnCaptured):
                    known = versions.get(event.subject, 0)
                    versions[event.subject] = max(known, event.body.capture_version)
        return {subject for subject, version in versions.items() if version < CAPTURE_VERSION}

    def _report_file(self, read: FileRead, turns: int) -> None:
        report, path = self._report, read.transcript.path
        if read.error:
            report.errors.append(f"{path}: {read.error}.")
            return
        report.files += 1
        bad = read.unreadable + read.is_cut
        report.unreadable_rows += bad
        if bad and read.is_document:
            report.errors.append(
                f"{path}: not one whole JSON document of at most {MAX_ROW_BYTES // 10**6} MB. "
                "Give the file as the client wrote it."
            )
        elif read.too_long:
            (report.warnings if read.has_turns else report.errors).append(
                f"{path}: skipped {counted(bad, 'row')}, of which {read.too_long} passed "
                f"the limit of {MAX_ROW_BYTES // 10**6} MB a line."
            )
        elif bad and not read.has_turns:
            report.errors.append(
                f"{path}: not a transcript in UTF-8 JSON Lines, one object a line. "
                "Give the file as the client wrote it."
            )
        elif read.unreadable:
            report.warnings.append(
                f"{path}: skipped {counted(bad, 'row')} that could not be read, "
                f"the first at line {read.first_unreadable}."
            )
        elif read.is_cut:
            report.warnings.append(f"{path}: the last row is cut short and was skipped.")
        elif read.end and not turns:
            report.warnings.append(f"{path}: holds no {self._factory.provider} turns.")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # Reading it will report the error.
        return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _is_turn(draft: Draft) -> bool:
    return isinstance(draft.body, TurnCaptured)
