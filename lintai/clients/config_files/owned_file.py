"""A file that is wholly ours until the user changes it. Its last line is a digest of the rest."""

from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, read_bytes
from lintai_events.event import digest

_SEAL = "<!-- Written by `lintai install`, which leaves it alone once you change it: {} -->\n"


def plan_owned(path: Path, text: str, force: bool) -> Edit:
    # In TOML and YAML the seal stands in a comment of their kind.
    before, after = read_bytes(path), _sealed(text, "\n" if path.suffix == ".md" else "\n# ")
    if before is not None and not force and not is_untouched(before):
        raise LintaiError(
            f"{path} has changes that are not ours, so it was kept and nothing was installed. "
            "Pass --force-skill to replace it."
        )
    is_current = before is not None and _words(before) == _words(after)
    return Edit(path, before, before if is_current else after.encode())


def plan_removal(path: Path) -> Edit:
    before = read_bytes(path)
    return Edit(path, before, None if before is None or is_untouched(before) else before)


def _sealed(text: str, lead: str = "\n") -> str:
    return text + lead + _SEAL.format(digest(_words(text + lead)))


def _words(content: str | bytes) -> str:
    """Git, editors and formatters change white space, which is no change of the user's."""
    text = content if isinstance(content, str) else content.decode("utf-8-sig", errors="replace")
    return " ".join(text.split())


def is_untouched(content: bytes) -> bool:
    words = _words(content)
    return not words or words == _words(_sealed(words.rpartition("<!--")[0]))
