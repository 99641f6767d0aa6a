"""`lintai import`."""

import sqlite3
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.capture import importer
from lintai.capture.importer import ImportReport, Transcript
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson, DryRun, Provider
from lintai.cli.output import print_json, progress_bar, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.forgetting import retention
from lintai.memory.service import MemoryService
from lintai.store.storage import unsent_notice
from lintai_projections.errors import Unavailable


def import_(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="Transcripts, or folders of them. Default: those of this project.",
        ),
    ] = None,
    provider: Provider = DEFAULT_PROVIDER,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Import past conversations into this project's memory. Safe to repeat. Exits 1 if a file
    could not be read.

    Examples:
      lintai import  # this project's own
      lintai import --provider codex --dry-run
      lintai import old/conversation.jsonl
    """
    memory = open_memory(provider)
    transcripts = _transcripts(memory, files)
    report = run_import(memory, transcripts, dry_run)
    if as_json:
        print_json(msgspec.to_builtins(report) | {"dry_run": dry_run})
    else:
        describe_import(report, dry_run)
        if not transcripts:
            title = memory.adapter.title
            say(f"{title} has no conversations of this project. --provider names another client.")
    if report.imported and not dry_run and (notice := unsent_notice(memory.store.shared)):
        warn(notice)
    for problem in (*report.warnings, *report.errors):
        warn(problem)
    if report.errors:
        raise typer.Exit(1)


def run_import(memory: MemoryService, transcripts: list[Transcript], dry_run: bool) -> ImportReport:
    total = sum(transcript.path.stat().st_size for transcript in transcripts)
    report = ImportReport()
    if transcripts:
        with progress_bar("Reading") as advance:
            follower = _Follower(memory)

            def on_bytes(done: int) -> None:
                advance(done, total)
                if not dry_run:
                    follower.catch_up()

            report = memory.import_transcripts(transcripts, dry_run, on_bytes)
    if transcripts and not dry_run:
        run_maintenance(memory, force=True)
        with progress_bar("Indexing") as advance:
            memory.flush(advance, vectors=True)
    return report


class _Follower:
    """Folds and embeds each batch once it is stored, so that hooks never find much left to fold."""

    def __init__(self, memory: MemoryService) -> None:
        self._memory = memory
        self._head = 0
        self._is_blocked = False

    def catch_up(self) -> None:
        memory, projections = self._memory, self._memory.store.projections
        head = memory.store.log.head()
        if head - self._head < importer.APPEND_BATCH or self._is_blocked:
            return
        # After one failure, such as a long wait for the fold lock, the import stores the rest
        # without folding. Its final flush tries again, and reports any error.
        self._head, self._is_blocked = head, True
        with suppress(Unavailable, LintaiError, OSError, sqlite3.Error):
            # An age limit may be about to erase these turns, and an embedder can cost money.
            embedder = None if retention.is_due(memory, force=True) else memory.embedder
            is_embedded = projections.read(lambda model: projections.embed(model, embedder, inf))
            self._is_blocked = projections.is_stale or not is_embedded


def _transcripts(memory: MemoryService, given: list[Path] | None) -> list[Transcript]:
    wiring = memory.adapter.wiring()
    if not given:
        return wiring.transcripts(memory.project)
    if missing := [path for path in given if not path.is_dir() and not path.is_file()]:
        raise LintaiError(f"{missing[0]} is not a file or folder. Check the path.")
    patterns, files = memory.adapter.transcript_patterns, []
    for path in given:
        found = sorted(f for p in patterns for f in path.glob(p)) if path.is_dir() else [path]
        if not found:
            raise LintaiError(
                f"{path} has no .jsonl file. Name the folder that has the transcripts."
            )
        files += sorted(found, key=_written)
    return list(dict.fromkeys(t for file in files for t in wiring.with_subagents(file)))


def _written(path: Path) -> float:
    with suppress(OSError):  # Reading it will report the error.
        return path.stat().st_mtime
    return 0


def describe_import(report: ImportReport, dry_run: bool) -> None:
    verb = "Would import" if dry_run else "Imported"
    say(f"{verb} {counted(report.imported, 'turn')} from {counted(report.files, 'file')}.")
    if report.updated:
        say(f"Of those, {report.updated:,} replace what an earlier release stored.")
    if report.plans:
        say(f"They include {counted(report.plans, 'plan')}.")
    skipped = {
        "already in memory": report.already_present,
        "forgotten": report.forgotten,
        "made while memory was off": report.made_while_off,
        "with no request or answer to keep": report.without_content,
    }
    if any(skipped.values()):
        say(f"Skipped: {', '.join(f'{n:,} {why}' for why, n in skipped.items() if n)}.")
    if report.redactions:
        say(f"Redacted: {counted(report.redactions, 'secret')}.")
