"""`lintai export` and `lintai restore`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from threading import Timer
from typing import Annotated, BinaryIO, cast

import msgspec
import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.common import AsJson, DryRun
from lintai.cli.forgetting import MAX_LISTED, Index, finish_pending, open_index
from lintai.cli.output import print_json, print_table, progress_bar, say, warn
from lintai.memory.forgetting.stored_text import opening
from lintai.memory.service import MemoryService
from lintai_events.event import Event
from lintai_projections import atomic

# Some callers leave an empty pipe open, which only time could tell from a slow export.
HINT_SECONDS = 2.0
_WAITING = (
    "Waiting for an export on stdin. "
    "To restore from the log's copy, run `lintai restore </dev/null`."
)


def export(
    with_recordings: Annotated[
        bool, typer.Option("--with-recordings", help="Also the recordings, with tools' output.")
    ] = False,
    this_scope: Annotated[
        bool, typer.Option("--this-scope", help="Only the current scope, and not all.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")
    ] = None,
    index: Index = None,
) -> None:
    """Write this project's memory as JSON Lines, for another machine or a teammate.

    Examples:
      lintai export -o memory.jsonl
    """
    from lintai.memory.transfer.export import export as write

    memory = open_index(index)
    log = memory.store.log
    memory.store.sync()
    finish_pending(memory)
    if output and any(output.resolve().is_relative_to(f.resolve()) for f in memory.store.places()):
        raise LintaiError(f"{output} is inside the store. Write the export somewhere else.")
    with _replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        written = write(log, file, with_recordings, memory.scope if this_scope else "")
        file.flush()
    if output:
        say(f"Exported {counted(written.total(), 'event')} to {output}.")
    if len(written) > 1:
        warn(f"The export holds {len(written):,} scopes; --this-scope would keep it to one.")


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

    With no export, bring back a damaged or deleted log from its copy.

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

    def before_erasing(doomed: list[Event]) -> None:
        if not (as_json or yes):
            _preview(doomed)
        if not (dry_run or yes or (path and not as_json and _confirms(len(doomed)))):
            raise LintaiError(
                f"Nothing was restored: the export says to forget {counted(len(doomed), 'item')} "
                "that this store has. Add --yes to erase them too."
            )

    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as source:
        report = merge(memory, source, str(path or "The input"), dry_run, before_erasing)
    if not dry_run:
        finish_pending(memory, force=True)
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


def _preview(doomed: list[Event]) -> None:
    say("The export says to forget:")
    print_table([(event.subject[:16], opening(event)) for event in doomed[:MAX_LISTED]], cut=True)
    if len(doomed) > MAX_LISTED:
        say(f"… and {len(doomed) - MAX_LISTED:,} more.")


def _confirms(count: int) -> bool:
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal and typer.confirm(f"Restore, and erase {counted(count, 'item')} for good?")


def _is_piped_in() -> bool:
    """A script or an agent gives a command no terminal, but an input that ends at once."""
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
        finish_pending(memory, force=True)
    if as_json:
        counts = {"events": report.events, "restored": report.events, "erased": 0}
        print_json(counts | {"skipped": 0, "dry_run": dry_run})
    else:
        verb = "Would restore" if dry_run else "Restored"
        say(f"{verb} {counted(report.events, 'event')} from the log's copy.")
    if report.damaged:
        warn(
            f"The damaged log is now in {report.damaged}, where `forget` does not reach. "
            "Delete it once nothing is missing."
        )


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file, which takes the place of an earlier export only once it is whole."""
    if path.exists() and not path.is_file():  # Such as a pipe, which must not be replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise LintaiError(f"{path.parent} is not a folder. Check --output.")
    with atomic.replacing(target, mode=0o600, sync=True) as draft:
        yield draft
