"""A client's JSON settings file, edited in memory and written back in the user's layout."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, backups, read_bytes
from lintai.capture.redaction.redactor import Redactor
from lintai.clients.config_files import json_text


class JsonFile:
    def __init__(self, path: Path, private: bool = False, comments: bool = False) -> None:
        """Reads the file. `comments` says whether the client allows comments in it."""
        self.path = path
        self._private = private
        self._comments = comments
        self._before = read_bytes(path)
        try:
            self._text = (self._before or b"").decode("utf-8-sig")
            bare = json_text.without_comments(self._text) if comments else self._text
            self._original = _parse(bare)
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"is not valid UTF-8 JSON ({error})") from error
        if not isinstance(self._original, dict):
            raise self.refusal("does not contain a JSON object")
        self.data: dict[str, Any] = _parse(bare)

    def section(self, key: str, create: bool = False) -> dict[str, Any]:
        section = self.data.get(key)
        if section is None:
            section = {}
            if create:
                self.data[key] = section
        if not isinstance(section, dict):
            raise self.refusal(f'has a "{key}" that is not an object')
        return section

    def drop_if_empty(self, key: str) -> None:
        if not self.data.get(key):
            self.data.pop(key, None)

    def refusal(self, problem: str) -> LintaiError:
        return LintaiError(f"{self.path} {problem}. Fix it and try again; nothing was changed.")

    def edit(self) -> Edit:
        if self.data == self._original:
            return Edit(self.path, self._before, self._before)
        old, new = (
            Redactor()(json.dumps(side, indent=2, ensure_ascii=False)) if side else ""
            for side in json_text.differing(self._original, self.data)
        )
        return Edit(self.path, self._before, self._encode(self.data), self._private, (old, new))

    def without(self, remove_ours: Callable[["JsonFile"], None]) -> "JsonFile | None":
        """Returns the file as `install` found it: the newest backup without lintai's entries."""
        for path in backups(self.path):
            with suppress(LintaiError):
                remove_ours(backup := JsonFile(path, comments=self._comments))
                if backup.data == backup._original:
                    return backup
        return None

    def removal(self, found: "JsonFile | None") -> Edit:
        """Returns the edit for an uninstall, once lintai's entries are removed from `data`.

        `found` is the file as `install` found it. Its empty sections are restored, and so are its
        exact bytes if nothing else has changed. A file that `install` created is deleted once it is
        empty.
        """
        if self.data == self._original:
            return self.edit()
        if found is None:
            has_comments = json_text.without_comments(self._text) != self._text
            should_delete = not self.data and not has_comments and not self.path.is_symlink()
            return self.edit()._replace(after=None) if should_delete else self.edit()
        _restore_empty_sections(found.data, self._original, self.data)
        is_untouched = found.data == self.data and found._encode(self._original) == self._before
        return self.edit()._replace(after=found._before) if is_untouched else self.edit()

    def _encode(self, data: dict[str, Any]) -> bytes:
        mark = BOM_UTF8 if (self._before or b"").startswith(BOM_UTF8) else b""
        # A lone surrogate, from a path that is not UTF-8, becomes its JSON escape.
        return mark + json_text.rewrite(self._text, data).encode(errors="backslashreplace")


def _parse(text: str) -> Any:
    return json.loads(text if text.strip() else "{}")


def _restore_empty_sections(
    found: dict[str, Any], installed: dict[str, Any], now: dict[str, Any]
) -> None:
    for key in found.keys() & installed.keys():
        if not found[key]:
            now.setdefault(key, found[key])
        elif isinstance(found[key], dict) and isinstance(installed[key], dict):
            inner = now.get(key, {})
            _restore_empty_sections(found[key], installed[key], inner)
            if inner:
                now[key] = inner
