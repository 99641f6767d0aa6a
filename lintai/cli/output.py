"""Prints text, tables, JSON and progress.

Stored text is never interpreted as markup, and its terminal control sequences are removed.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from shutil import get_terminal_size
from textwrap import wrap

from lintai.base.text import printable

# Outside a terminal, a progress line is printed at this interval, so quick work prints none.
PROGRESS_SECONDS = 3
MIN_TEXT_COLUMNS = 30
# Characters that JSON may leave unescaped, but that a terminal acts on or UTF-8 cannot encode.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def is_terminal() -> bool:
    return sys.stdout.isatty()


def paint(text: str, style: str) -> str:
    """Returns the text without control sequences, and coloured if stdout is a colour terminal."""
    text = printable(text)
    is_wanted = is_terminal() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if is_wanted and style and text else text


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(f"lintai: {text}"), file=sys.stderr)


def print_json(value: object) -> None:
    print(_json(value, indent=2))


def print_json_array(items: Iterable[object]) -> None:
    """Prints one item on each row, without keeping all the items in memory."""
    opening = "["
    for item in items:
        print(f"{opening}\n  {_json(item)}", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def print_table(
    rows: Sequence[Sequence[str]], headings: Sequence[str] = (), cut: bool = False
) -> None:
    """Prints aligned columns. In a terminal it adds the headings, and `cut` trims long rows."""
    from rich.cells import cell_len, set_cell_size

    headed = bool(headings) and is_terminal()
    table = [[re.sub("[\t\n]", " ", printable(cell)) for cell in row] for row in rows]
    table[:0] = [list(headings)] * headed
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    window = get_terminal_size().columns if cut and is_terminal() else 0
    for at, row in enumerate(table):
        line = "  ".join(map(set_cell_size, row, widths)).rstrip()
        if window and cell_len(line) > window:
            line = set_cell_size(line, window - 1) + "…"
        print(paint(line, "bold" if headed and not at else ""))


def wrapped(text: str, indent: int = 0) -> str:
    """Returns the text indented, and in a terminal also wrapped to the window's width."""
    text, margin = " ".join(printable(text).split()), " " * indent
    if not is_terminal():
        return margin + text
    width = max(get_terminal_size().columns, indent + MIN_TEXT_COLUMNS)
    rows = wrap(text, width - indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(margin + row for row in rows)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Shows progress on stderr. Yields a function that takes the work done and the total."""
    if not sys.stderr.isatty():
        yield _progress_lines(title)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
        bar.update(task, completed=1, total=1)


def _progress_lines(title: str) -> Callable[[int, int], None]:
    due = time.monotonic() + PROGRESS_SECONDS

    def report(done: int, total: int) -> None:
        nonlocal due
        if total and time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            print(f"{title} {min(done / total, 1):.0%}", file=sys.stderr)

    return report


def _json(value: object, indent: int | None = None) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
