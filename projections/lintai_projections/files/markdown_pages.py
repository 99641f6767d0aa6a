"""Writes one Markdown file per session, in `<provider>-memory/`.

A long session continues in more files, so that a new turn costs the same however many came before.

Those folders may hold other programs' files, so only files that start with lintai's marker are
overwritten or deleted.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection

from lintai_events.event import PROJECT_SCOPE, digest
from lintai_projections import atomic
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Page

MARKER = "<!-- lintai: generated from the log; edits here are overwritten -->\n"
_DRAFT = ".lintai-draft.md"
_FENCE = re.compile("```+")
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")


def path_of(store: Path, page: Page) -> Path:
    plain = page.scope == PROJECT_SCOPE and _PLAIN_NAME.fullmatch(page.id)
    name = page.id if plain else digest(page.scope, page.id)
    kind = "session" if page.session else "note"
    part = f".{page.number + 1}" if page.number else ""
    return store / f"{page.provider}-memory" / f"{kind}-{name}{part}.md"


def render(db: Connection, page: Page) -> str:
    """Returns the page's text, which is empty once all of its documents are forgotten."""
    if not (found := list(documents.in_row_range(db, *page.row_ids()))):
        return ""
    part = f", part {page.number + 1}" if page.number else ""
    title = f"# {'Conversation' if page.session else 'Note'} of {_when(found[-1])}{part}\n"
    return "\n".join([MARKER, title, *map(_section, found)])


def write(db: Connection, store: Path, page: Page) -> None:
    path = path_of(store, page)
    if not page.provider or path.parent.is_symlink() or is_foreign(path):
        return
    if text := render(db, page):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        atomic.replace(path, text.encode(), _DRAFT)
    else:
        path.unlink(missing_ok=True)


def sweep(db: Connection, store: Path) -> None:
    """Deletes the generated files that match no page, including a killed writer's draft."""
    wanted = {path_of(store, page) for _, page in segments.changed_since(db)}
    for path in set(generated_files(store)) - wanted:
        path.unlink()


def remove_all(store: Path) -> None:
    for path in list(generated_files(store)):
        path.unlink(missing_ok=True)
    for folder in store.glob("*-memory"):
        with suppress(OSError):  # It stays if it contains other programs' files.
            folder.rmdir()


def is_foreign(path: Path) -> bool:
    """Returns whether another program's file, folder or link is at the path.

    A file that ends within the marker is lintai's: a crash can leave one, and it has no content.
    """
    if path.is_symlink() or path.is_dir():
        return True
    try:
        with path.open("rb") as file:
            return not MARKER.encode().startswith(file.read(len(MARKER)))
    except FileNotFoundError:
        return False


def generated_files(store: Path) -> Iterator[Path]:
    files = store.glob("*-memory/*.md")
    unlinked = (path for path in files if not path.parent.is_symlink())
    return (path for path in unlinked if not is_foreign(path) and path.stat().st_size)


def _when(document: Document) -> str:
    return datetime.fromtimestamp(document.at / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _section(document: Document) -> str:
    facts = [f"`{document.id}`", _when(document)]
    if document.stamp.revision:
        facts.append(f"at `{document.stamp.revision[:12]}`")
    if document.rewound:
        facts.append("abandoned by a rewind")
    # A fence longer than any in the text keeps stored markup from being rendered.
    fence = "`" * max([3, *(len(run) + 1 for run in _FENCE.findall(document.content))])
    heading = document.concept.replace("-", " ").capitalize()
    return f"## {heading}\n\n{' · '.join(facts)}\n\n{fence}text\n{document.content}\n{fence}\n"
