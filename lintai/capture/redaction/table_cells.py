"""Finds secrets in a Markdown table, by the cell before them or by their column's heading."""

import re
from collections.abc import Iterator

from lintai.capture.redaction.pattern import Span
from lintai.capture.redaction.secret_names import strength
from lintai.capture.redaction.values import NAME_CHARS, looks_like

_ROW = r"(?m)^[ \t>]{0,20}\|.*"
_VARIABLE = r"[A-Z]+(?:_[A-Z]+\d{0,3})+"
_CELL = r"\|[ `*]*+([^|]*+)"


def table_spans(text: str) -> Iterator[Span]:
    headings: list[str] = []
    end = -2
    for row in re.finditer(_ROW, text):
        found = list(re.finditer(_CELL, row[0]))
        cells = [cell[1].rstrip(" `*") for cell in found]
        if row.start() > end + 1:
            headings = cells
        end = row.end()
        for column, cell in enumerate(cells):
            names = (*cells[column - 1 : column], *headings[column : column + 1])
            if any(_is_secret(name, cell) for name in names):
                start = row.start() + found[column].start(1)
                yield start, start + len(cell)


def _is_secret(name: str, value: str) -> bool:
    if " " in value or len(name) > NAME_CHARS or re.fullmatch(_VARIABLE, value):
        return False
    kind = strength(name)
    return kind in ("password", "secret") and looks_like(kind, value)
