"""Imports past transcripts, through the same code that live capture uses."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from lintai.base.wording import counted
from lintai.capture.entries import Translate
from lintai.capture.event_factory import EventFactory, session_name
from lintai.capture.record.earlier_secrets import EarlierSecrets
from lintai.capture.record.forgotten_text import only_forgets
from lintai.capture.scope_resolution import ScopeResolver
from lintai.capture.scopes import NAME, kind_of
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import MAX_ROW_BYTES, Reader
from lintai_events.bodies import CAPTURE_VERSION, DocumentAdded, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, tombstone

APPEND_BATCH = 1000


class Transcript(Struct, frozen=True):
    path: Path
    subagent: str = ""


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
        self._bytes = 0
        self._report = ImportReport()

    def run(self, files: Iterable[Transcript], on_bytes: Callable[[int], None]) -> ImportReport:
        report = self._report
        for transcript in files:
            try:
                self._import(transcript, on_bytes)
                report.files += 1
            except OSError as error:
                report.errors.append(f"{transcript.path}: {error.strerror}.")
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
        report.redactions = self._factory.redact.count
        return report

    def _import(self, transcript: Transcript, on_bytes: Callable[[int], None]) -> None:
        path, turns = transcript.path, 0
        with path.open("rb") as file:
            written = path.stat().st_mtime_ns // 1_000_000
            reader = Reader(file, self._translate, 0, written, bool(transcript.subagent))
            secrets = EarlierSecrets(self._factory.redact)
            for turn in reader:
                secrets.pass_on(turn)
                turns += self._import_turn(turn, transcript)
                on_bytes(self._bytes + reader.end)
            if reader.last:
                secrets.pass_on(reader.last)
                turns += self._import_turn(reader.last, transcript)
        self._bytes += reader.end
        self._report_problems(path, reader, turns)

    def _import_turn(self, turn: Turn, transcript: Transcript) -> bool:
        """Returns whether the turn had any content."""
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
        drafts = factory.captured(turn, session, transcript.subagent)
        if not drafts:
            self._report.without_content += 1
            return False
        if len(self._waiting) >= APPEND_BATCH:
            self._flush()
        self._waiting += drafts
        return True

    def _flush(self) -> None:
        drafts, self._waiting = self._waiting, []
        erasures, self._erasures = self._erasures, []
        log, report = self._factory.log, self._report
        outdated = self._outdated(drafts)
        blocked = {erasure.subject for erasure in erasures} | self._forgotten(drafts)
        if self._dry_run:
            ids = {
                d.id for d in drafts if not blocked & {d.subject, getattr(d.body, "copy_of", "")}
            }
            new = ids - self._previewed - log.known(ids)
            self._previewed |= ids
        else:
            new = {event.id for event in log.append(erasures + drafts)}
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

    def _report_problems(self, path: Path, reader: Reader, turns: int) -> None:
        report = self._report
        bad = reader.unreadable + reader.is_cut
        report.unreadable_rows += bad
        if bad and reader.is_document:
            report.errors.append(
                f"{path}: not one whole JSON document of at most {MAX_ROW_BYTES // 10**6} MB. "
                "Give the file as the client wrote it."
            )
        elif reader.too_long:
            (report.warnings if reader.last else report.errors).append(
                f"{path}: skipped {counted(bad, 'row')}, of which {reader.too_long} passed "
                f"the limit of {MAX_ROW_BYTES // 10**6} MB a line."
            )
        elif bad and reader.last is None:
            report.errors.append(
                f"{path}: not a transcript in UTF-8 JSON Lines, one object a line. "
                "Give the file as the client wrote it."
            )
        elif reader.unreadable:
            report.warnings.append(
                f"{path}: skipped {counted(bad, 'row')} that could not be read, "
                f"the first at line {reader.first_unreadable}."
            )
        elif reader.is_cut:
            report.warnings.append(f"{path}: the last row is cut short and was skipped.")
        elif reader.end and not turns:
            report.warnings.append(f"{path}: holds no {self._factory.provider} turns.")


def _is_turn(draft: Draft) -> bool:
    return isinstance(draft.body, TurnCaptured)
