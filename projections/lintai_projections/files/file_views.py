"""The files for people: Markdown and recordings. Writers hold the fold lock."""

import time
from math import inf
from pathlib import Path
from typing import NamedTuple

from lintai_events.log import Log
from lintai_projections.files import archives, markdown_pages
from lintai_projections.folds import segments
from lintai_projections.read_model import Generation

_CHECKPOINT, _PLACE = "markdown", "views"
# Between two looks at the deadline.
PAGES = 50


class Place(NamedTuple):
    folder: Path
    unused: Path | None = None  # Where they may have been before, and must not stay.
    state: str = ""  # When it changes, none of the files is trusted and all are written again.


def is_due(live: Generation, place: Place) -> bool:
    changed = segments.changed_since(live.db, live.checkpoint(_CHECKPOINT), 1)
    return bool(changed) or archives.is_due(live) or is_misplaced(live, place)


def is_misplaced(live: Generation, place: Place) -> bool:
    return live.mark(_PLACE) != place.state


def write(live: Generation, log: Log, place: Place, until: float = inf) -> bool:
    """Those that have changed. Returns whether it got through."""
    if is_misplaced(live, place):
        sweep(live, place)
        live.set_checkpoint(_CHECKPOINT, 0)
        live.set_checkpoint(archives.CHECKPOINT, 0)
        live.set_checkpoint(_PLACE, 0, place.state)
    while due := segments.changed_since(live.db, live.checkpoint(_CHECKPOINT), PAGES):
        for _, page in due:
            markdown_pages.write(live.db, place.folder, page)
        live.set_checkpoint(_CHECKPOINT, due[-1][0])
        if time.monotonic() > until:
            return False
    return archives.catch_up(live, log, place.folder, until)


def sweep(live: Generation, place: Place) -> None:
    """Deletes those of ours that the rows do not account for, and drafts that a kill left."""
    markdown_pages.sweep(live.db, place.folder)
    archives.sweep(live.db, place.folder)
    if place.unused:
        remove_all(place.unused)


def remove_all(folder: Path) -> None:
    markdown_pages.remove_all(folder)
    archives.remove_all(folder)
