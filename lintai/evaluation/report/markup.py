"""Builds HTML and SVG so that text stays text: anything that is not `Markup` is escaped."""

from html import escape

from lintai.base.text import printable


class Markup(str):
    pass


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """`name` is the element and its classes, as in `td.number`."""
    element, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{_text(f"{value:.1f}" if isinstance(value, float) else value)}"'
        for key, value in given.items()
        if value is not None
    )
    inside = "".join(child if isinstance(child, Markup) else _text(child) for child in children)
    return Markup(f"<{element}{written}>{inside}</{element}>")


def _text(value: object) -> str:
    return escape(printable(str(value)))
