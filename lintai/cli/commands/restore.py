"""`lintai restore`."""

import sys
from contextlib import nullcontext
from io import BufferedReader
from pathlib import Path
from threading import Timer
from typing import Annotated, cast

import msgspec
import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.commands.forget import MAX_LISTED
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_index
from lintai.cli.options import AsJson, DryRun, Index
from lintai.cli.output import print_json, print_table, progress_bar, say, warn
from lintai.memory.forgetting.stored_text import opening
from lintai.memory.service import MemoryService
from lintai_events.event import Event

# Some callers leave an empty pipe open. That looks like a slow export, so a hint is shown.
HINT_SECONDS = 2.0
_WAITING = (
    "Waiting for an export on stdin. "
    "To restore from the log's copy, run `lintai restore </dev/null`."
)


def restore(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="An export. Default: what is piped in, if anything."),
    ] = None,
    index: Index = None,
    dry_run: DryRun = False,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Erase what the export says to forget, without asking."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Merge an export into this project's memory. Safe to repeat.

    With no export, recover a damaged or deleted log from its copy.

    Examples:
      lintai restore
      lintai restore memory.jsonl
    """
    from lintai.memory.transfer.restore import restore as merge

    path = None if str(file) == "-" else file
    if not (file or index) and not _is_piped_in():
        _recover(open_index(None), dry_run, as_json)
        return
    if path is None and sys.stdin.isatty():
        raise LintaiError("Name the export to restore, or pipe it in.")
    if path and (path.is_dir() or not path.exists()):
        raise LintaiError(f"{path} is not a file. Check the path.")
    memory = open_index(index, create=not dry_run)

    def before_erasing(to_erase: list[Event]) -> None:
        if not (as_json or yes):
            _preview(to_erase)
        if not (dry_run or yes or (path and not as_json and _confirms(len(to_erase)))):
            raise LintaiError(
                f"Nothing was restored: the export says to forget {counted(len(to_erase), 'item')} "
                "that this store has. Add --yes to erase them too."
            )

    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as source:
        report = merge(memory, source, str(path or "The input"), dry_run, before_erasing)
    if not dry_run:
        run_maintenance(memory, force=True)
        with progress_bar("Indexing") as advance:
            memory.flush(advance, vectors=True)
    if as_json:
        print_json(msgspec.to_builtins(report) | {"dry_run": dry_run})
        return
    say(f"{'Would restore' if dry_run else 'Restored'} {counted(report.restored, 'event')}.")
    if report.skipped:
        say(f"Skipped: {report.skipped:,} already here, or forgotten here.")
    if report.erased:
        verb = "Would erase" if dry_run else "Erased"
        say(f"{verb} {counted(report.erased, 'item')} that the export says to forget.")


def _preview(to_erase: list[Event]) -> None:
    say("The export says to forget:")
    print_table([(event.subject[:16], opening(event)) for event in to_erase[:MAX_LISTED]], cut=True)
    if len(to_erase) > MAX_LISTED:
        say(f"… and {len(to_erase) - MAX_LISTED:,} more.")


def _confirms(count: int) -> bool:
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal and typer.confirm(f"Restore, and erase {counted(count, 'item')} for good?")


def _is_piped_in() -> bool:
    """Returns whether stdin has data. Scripts and agents often pass a stdin that is empty."""
    if sys.stdin.isatty():
        return False
    hint = Timer(HINT_SECONDS, warn, [_WAITING])
    hint.start()
    try:
        return bool(cast(BufferedReader, sys.stdin.buffer).peek(1))
    finally:
        hint.cancel()


def _recover(memory: MemoryService, dry_run: bool, as_json: bool) -> None:
    from lintai.memory.transfer.recovery import recover

    report = recover(memory.store, dry_run)
    if not dry_run:
        with progress_bar("Indexing") as advance:
            memory.store.projections.rebuild(advance, memory.embedder)
        run_maintenance(memory, force=True)
    if as_json:
        counts = {"events": report.events, "restored": report.events, "erased": 0}
        print_json(counts | {"skipped": 0, "dry_run": dry_run})
    else:
        verb = "Would restore" if dry_run else "Restored"
        say(f"{verb} {counted(report.events, 'event')} from the log's copy.")
    if report.damaged:
        warn(
            f"The damaged log is now in {report.damaged}, where `forget` cannot erase. "
            "Delete it once nothing is missing."
        )
