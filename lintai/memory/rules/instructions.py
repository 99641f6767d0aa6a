"""Finds the rules that a client already reads in an instructions file such as CLAUDE.md."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lintai.base.project import Project
from lintai.capture.record.typed_rules import sentences
from lintai_projections.folds.rules import wording
from lintai_projections.language.patterns import lazy_pattern

FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
# Codex reads only this much of a file, so a rule that comes later is still injected.
READ_BYTES = 32 * 1024
_COMMENT = lazy_pattern(r"<!--.*?(?:-->|\Z)", re.S)
# Text in a code fence, or in a list under "Never do these", is not an instruction to do it.
_NOT_MEANT = lazy_pattern(
    r"(?ims)^ *```.*?(?:^ *```|\Z)"
    r"|^(?:#[^\n]*|(?=[^\n]*:\W{0,5}$)[^\n]*)\b(?:never|not|don['’]?ts?|avoid|forbidden)\b.*?(?=^#|\Z)"
)
_WRAPPED_ROW = lazy_pattern(r"(?<=\w)\r?\n *(?=[a-z])")


def held_by(project: Project, names: Sequence[str]) -> Callable[[str], bool]:
    """Returns a test for whether the first existing file of `names` contains a rule.

    Whole sentences are compared, because "Never use tabs" does not contain the rule "Use tabs".
    """
    paths = (project.checkout / name for name in names)
    first = next(filter(Path.is_file, paths), None)
    text = _read(first) if first else ""
    if first and first.name != "AGENTS.md" and re.search(r"(?<!\S)@(?:\./)?AGENTS\.md", text):
        text += "\n" + _read(project.checkout / "AGENTS.md")
    text = _NOT_MEANT.sub("", text)
    held = set(map(wording, sentences(text) + sentences(_WRAPPED_ROW.sub(" ", text))))
    return lambda rule: held.issuperset(map(wording, sentences(rule)))


def _read(path: Path) -> str:
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return _COMMENT.sub("", file.read(READ_BYTES).decode("utf-8-sig", errors="replace"))
    return ""
