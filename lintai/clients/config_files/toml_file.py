"""A client's TOML settings file, changed one statement at a time.

tomlkit sees only the statement that changes. Given a whole file, it regroups tables that stand
apart, and deletes with a table the comments that introduce the next one. Each change is then
checked against what the file should mean.
"""

import difflib
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, backups, read_bytes
from lintai.capture.redaction.redactor import Redactor

Keys = tuple[str, ...]
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MAY_CLOSE = re.compile(r"""[\]}]|\"\"\"|'''""")


class _Statement(NamedTuple):
    """A table's header, a key with its value, a comment or a blank line."""

    text: str
    table: Keys
    data: dict[str, Any]  # The parsed key and value, relative to `table`.

    def holds(self, keys: Keys) -> bool:
        inner = keys[len(self.table) :]
        return self.table + inner == keys and bool(inner) and _at(self.data, inner) is not None


class TomlFile:
    def __init__(self, path: Path, private: bool = False) -> None:
        self.path = path
        self._private = private
        self._before = read_bytes(path)
        try:
            self.text = self._original = (self._before or b"").decode("utf-8-sig")
            self.data = _parse(self.text)
        except (ValueError, TOMLKitError, RecursionError) as error:
            raise self._refusal(f"is not valid UTF-8 TOML ({error})") from error
        self._newline = "\r\n" if "\r\n" in self.text else "\n"

    def get(self, keys: Keys) -> Any:
        return _at(self.data, keys)

    def add(self, keys: Keys, entry: dict[str, Any]) -> None:
        """Adds a new table at the end of the file, or inline if its parent is an inline table."""
        if not isinstance(self.data.get(keys[0], {}), dict):
            raise self._refusal(f"has a `{keys[0]}` that is not a table")
        statements = list(_statements(self.text))
        if any(_is_inline(each, keys[:-1]) for each in statements):
            (inline := tomlkit.inline_table()).update(entry)
            texts = [
                _edited(each, keys, inline) if each.holds(keys[:-1]) else each.text
                for each in statements
            ]
        else:
            newline = self._newline
            table = tomlkit.dumps(_nested(keys, entry)).strip().replace("\n", newline)
            if not self.text or self.text.endswith("\n"):
                texts = [self.text, self.text and newline, table, newline]
            else:
                texts = [self.text, newline * 2, table]
        self._accept("".join(texts), keys, entry)

    def change(self, keys: Keys, value: str | list[str]) -> None:
        if self.get(keys) != value:
            found = _statements(self.text)
            texts = (_edited(s, keys, value) if s.holds(keys) else s.text for s in found)
            self._accept("".join(texts), keys, value)

    def remove(self, keys: Keys) -> None:
        """Removes a key or a table. Comments on lines of their own are always kept."""
        kept: list[str] = []
        start = "#"
        for statement in _statements(self.text):
            follows_blank, start = not start, statement.text.lstrip()[:1]
            if statement.table[: len(keys)] == keys and start not in ("", "#"):
                if follows_blank:
                    kept.pop()
            elif not statement.holds(keys):
                kept.append(statement.text)
            elif _is_inline(statement, keys[:-1]):
                kept.append(_edited(statement, keys, None))
        text = "".join(kept)
        is_ended = self.text.endswith("\n")
        self._accept(text if is_ended else text.removesuffix(self._newline), keys, None)

    def as_found(self, is_without_ours: Callable[["TomlFile"], bool]) -> "TomlFile | None":
        """Returns the file as `install` found it: the newest backup without lintai's entry."""
        for path in backups(self.path):
            with suppress(LintaiError):
                if is_without_ours(backup := TomlFile(path)):
                    return backup
        return None

    def revert_to(self, backup: "TomlFile") -> None:
        self.text, self.data = backup._original, _parse(backup._original)

    def edit(self) -> Edit:
        if self.text == self._original:
            return Edit(self.path, self._before, self._before)
        mark = BOM_UTF8 if (self._before or b"").startswith(BOM_UTF8) else b""
        old, new = self._original.splitlines(), self.text.splitlines()
        steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        changed = [step for step in steps if step[0] != "equal"]
        removed = "\n".join(line for _, a, b, _, _ in changed for line in old[a:b])
        added = "\n".join(line for *_, a, b in changed for line in new[a:b])
        excerpts = Redactor()(removed), Redactor()(added)
        return Edit(self.path, self._before, mark + self.text.encode(), self._private, excerpts)

    def _accept(self, text: str, keys: Keys, value: Any) -> None:
        """Adopts the new text if it sets `keys` to `value` and changes nothing else, or raises."""
        with suppress(ValueError, TOMLKitError):
            data = _parse(text.encode().decode())  # A path that is not UTF-8 has no form in TOML.
            if _at(data, keys) == value and _without_key(data, keys) == _without_key(
                self.data, keys
            ):
                self.text, self.data = text, data
                return
        raise self._refusal(f"is laid out so that `{'.'.join(keys)}` cannot be changed safely")

    def _refusal(self, problem: str) -> LintaiError:
        return LintaiError(f"{self.path} {problem}. Fix it and try again; nothing was changed.")


def _parse(text: str) -> dict[str, Any]:
    return tomlkit.parse(text).unwrap()


def _statements(text: str) -> Iterator[_Statement]:
    """Splits the text into statements: the shortest runs of lines that parse by themselves."""
    table: Keys = ()
    pending = ""
    for line in _LINE.findall(text):
        may_end, pending = not pending or _MAY_CLOSE.search(line), pending + line
        try:
            data = _parse(pending) if may_end else None
        except TOMLKitError:
            continue
        if data is None:
            continue
        if pending.lstrip().startswith("["):
            table, data = _header(data), {}
        yield _Statement(pending, table, data)
        pending = ""


def _header(data: Any) -> Keys:
    if not data or not isinstance(data, dict):
        return ()
    ((key, inner),) = data.items()
    return (key, *_header(inner))


def _is_inline(statement: _Statement, keys: Keys) -> bool:
    if not statement.holds(keys):
        return False
    return isinstance(_at(tomlkit.parse(statement.text), keys[len(statement.table) :]), InlineTable)


def _edited(statement: _Statement, keys: Keys, value: Any) -> str:
    """Returns the statement's text with `keys` set to `value`, or deleted if that is None."""
    document = tomlkit.parse(statement.text)
    parent = _at(document, keys[len(statement.table) : -1])
    if value is None:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value
    return document.as_string()


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _nested(keys: Keys, value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _without_key(data: dict[str, Any], keys: Keys) -> dict[str, Any]:
    """Returns a copy of `data` without that key, and without any parents that it leaves empty."""
    data = deepcopy(data)
    for depth in range(len(keys), 0, -1):
        parent, key = _at(data, keys[: depth - 1]), keys[depth - 1]
        if isinstance(parent, dict) and (depth == len(keys) or not parent.get(key)):
            parent.pop(key, None)
    return data
