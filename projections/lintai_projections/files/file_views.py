"""Keeps the Markdown pages and the recordings' files up to date. Writers hold the fold lock."""

import time
from math import inf
from pathlib import Path
from typing import NamedTuple

from lintai_events.log import Log
from lintai_projections.files import archives, markdown_pages
from lintai_projections.folds import segments
from lintai_projections.read_model import ReadModel

_CHECKPOINT, _PLACE = "markdown", "views"
# How many pages are written between two checks of the deadline.
PAGES = 50


class Place(NamedTuple):
    folder: Path
    unused: Path | None = None  # A former location, from which the file views are deleted.
    state: str = ""  # When it changes, none of the files is trusted and all are written again.


def is_due(read_model: ReadModel, place: Place) -> bool:
    changed = segments.changed_since(read_model.db, read_model.checkpoint(_CHECKPOINT), 1)
    return bool(changed) or archives.is_due(read_model) or is_misplaced(read_model, place)


def is_misplaced(read_model: ReadModel, place: Place) -> bool:
    return read_model.mark(_PLACE) != place.state


def write(read_model: ReadModel, log: Log, place: Place, deadline: float = inf) -> bool:
    """Writes the file views that have changed. Returns whether it finished."""
    if is_misplaced(read_model, place):
        sweep(read_model, place)
        read_model.set_checkpoint(_CHECKPOINT, 0)
        read_model.set_checkpoint(archives.CHECKPOINT, 0)
        read_model.set_checkpoint(_PLACE, 0, place.state)
    while due := segments.changed_since(read_model.db, read_model.checkpoint(_CHECKPOINT), PAGES):
        for _, page in due:
            markdown_pages.write(read_model.db, place.folder, page)
        read_model.set_checkpoint(_CHECKPOINT, due[-1][0])
        if time.monotonic() > deadline:
            return False
    return archives.catch_up(read_model, log, place.folder, deadline)


def sweep(read_model: ReadModel, place: Place) -> None:
    """Deletes the file views that match no row, and the drafts that a killed writer left."""
    markdown_pages.sweep(read_model.db, place.folder)
    archives.sweep(read_model.db, place.folder)
    if place.unused:
        remove_all(place.unused)


def remove_all(folder: Path) -> None:
    markdown_pages.remove_all(folder)
    archives.remove_all(folder)
