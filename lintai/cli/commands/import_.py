"""`lintai import`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.capture.importer import ImportReport, Transcript
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson, DryRun, Provider
from lintai.cli.output import print_json, progress_bar, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.store.storage import unsent_notice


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
            report = memory.import_transcripts(transcripts, dry_run, lambda n: advance(n, total))
    if transcripts and not dry_run:
        run_maintenance(memory, force=True)
        with progress_bar("Indexing") as advance:
            memory.flush(advance, vectors=True)
    return report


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
        files += found
    return list(dict.fromkeys(t for file in files for t in wiring.with_subagents(file)))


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
