"""Writes and removes a file that belongs to lintai until the user changes it.

The file's last line has a checksum of the rest, which shows whether the user has changed it.
"""

from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, read_bytes
from lintai_events.event import digest

_FOOTER = "<!-- Written by `lintai install`, which leaves it alone once you change it: {} -->\n"


def plan_owned(path: Path, text: str, force: bool) -> Edit:
    # In TOML and YAML, the footer needs a `#` to be a comment.
    before, after = read_bytes(path), _with_footer(text, "\n" if path.suffix == ".md" else "\n# ")
    if before is not None and not force and not is_untouched(before):
        raise LintaiError(
            f"{path} has changes that lintai did not make, so it was kept and nothing was "
            "installed. Pass --force-skill to replace it."
        )
    is_current = before is not None and _words(before) == _words(after)
    return Edit(path, before, before if is_current else after.encode())


def plan_removal(path: Path) -> Edit:
    before = read_bytes(path)
    return Edit(path, before, None if before is None or is_untouched(before) else before)


def _with_footer(text: str, lead: str = "\n") -> str:
    return text + lead + _FOOTER.format(digest(_words(text + lead)))


def _words(content: str | bytes) -> str:
    """Normalises white space, because git, editors and formatters change it on their own."""
    text = content if isinstance(content, str) else content.decode("utf-8-sig", errors="replace")
    return " ".join(text.split())


def is_untouched(content: bytes) -> bool:
    words = _words(content)
    return not words or words == _words(_with_footer(words.rpartition("<!--")[0]))
