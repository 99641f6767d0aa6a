"""`lintai export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_index
from lintai.cli.options import Index
from lintai.cli.output import say, warn
from lintai_projections import atomic


def export(
    with_recordings: Annotated[
        bool,
        typer.Option("--with-recordings", help="Include the recordings, with their tool output."),
    ] = False,
    this_scope: Annotated[
        bool, typer.Option("--this-scope", help="Export only the current scope.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: stdout."),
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
    run_maintenance(memory)
    if output and any(output.resolve().is_relative_to(f.resolve()) for f in memory.store.places()):
        raise LintaiError(f"{output} is inside the store. Write the export somewhere else.")
    with _replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        written = write(log, file, with_recordings, memory.scope if this_scope else "")
        file.flush()
    if output:
        say(f"Exported {counted(written.total(), 'event')} to {output}.")
    if len(written) > 1:
        warn(f"The export has {len(written):,} scopes. Add --this-scope for only the current one.")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a private file, which replaces an earlier export only once it is complete."""
    if path.exists() and not path.is_file():  # Such as a pipe, which must not be replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise LintaiError(f"{path.parent} is not a folder. Check --output.")
    with atomic.replacing(target, mode=0o600, sync=True) as draft:
        yield draft
