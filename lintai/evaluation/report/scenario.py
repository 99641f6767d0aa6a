"""Reads a scenario file, which says how a run is judged and how the runner sets it up."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any

from lintai.base.errors import LintaiError
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.recording_reader import read_json

Fact = str | list[str]  # One wording, or several of which any will do.


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str = ""
    expected_facts: list[Fact] = field(default_factory=list)
    forbidden_facts: list[Fact] = field(default_factory=list)
    validator: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    history: list[list[str]] = field(default_factory=list)  # Earlier conversations' prompts.
    prompts: list[str] = field(default_factory=list)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_text, value))


def _list_of(*tests: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list) and all(any(t(v) for t in tests) for v in value)


def _is_files(value: object) -> bool:
    return isinstance(value, dict) and all(
        _stays_inside(name) and isinstance(text, str) for name, text in value.items()
    )


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name.lower())  # This class knows both separators, and drives.
    is_relative = _is_text(name) and bool(path.parts) and not path.anchor
    return is_relative and not {"..", ".git", ".lint-ai"} & set(path.parts)


_FACTS = (_list_of(_is_text, _is_texts), 'a list of texts, such as ["cents", ["45 s", "45s"]]')
_FIELDS: dict[str, tuple[Callable[[object], bool], str]] = {
    "name": (_is_text, "a text that is not empty and has no NUL"),
    "description": (lambda value: isinstance(value, str), "a text"),
    "expected_facts": _FACTS,
    "forbidden_facts": _FACTS,
    "validator": (_is_text, "a shell command, as one text"),
    "files": (_is_files, "an object of texts, by paths inside the project"),
    "history": (_list_of(_is_texts), "a list of conversations, each a list of prompts"),
    "prompts": (_list_of(_is_text), "a list of texts"),
}


def read_scenario(path: Path) -> Scenario:
    if not path.is_file():
        raise LintaiError(f"There is no scenario file {path}. Check the path.")
    remedy = "A scenario is plain JSON, without comments, code fences or trailing commas."
    value = read_json(path, remedy, object_pairs_hook=_reject_duplicate_keys)
    if not isinstance(value, dict):
        raise LintaiError(
            f'{path} must be one JSON object, such as {{"expected_facts": ["cents"]}}.'
        )
    # A misspelt check that was ignored would let every run pass.
    for key in sorted(value.keys() - _FIELDS.keys()):
        known = get_close_matches(key.lower(), _FIELDS, 1) or _FIELDS
        raise LintaiError(f"{path} has an unknown field {key[:40]!r}. Use {', '.join(known)}.")
    given = {key: value[key] for key in value if value[key] is not None}
    for key, (is_valid, wanted) in _FIELDS.items():
        if key in given and not is_valid(given[key]):
            raise LintaiError(f"In {path}, `{key}` must be {wanted}.")
    return Scenario(**{"name": path.stem, **given})


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {key[:40]!r} appears twice")
    return dict(pairs)
