"""Changes the user's settings file, keeping its comments and layout."""

import os
from io import StringIO
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import InlineTable

from lintai.base import settings
from lintai.base.errors import LintaiError, with_remedy
from lintai.base.file_edits import Edit, apply, read_bytes
from lintai.base.locate import SETTINGS_ID
from lintai.base.project import Project
from lintai.base.text import printable
from lintai_projections import atomic

USER_WIDE = ("everywhere",)


def parse_value(key: str, words: list[str]) -> Any:
    """Parses and validates the value that the user typed for a known setting."""
    is_list = isinstance(settings.DEFAULTS[key], tuple)
    if not is_list and len(words) > 1:
        raise LintaiError(f"{key} takes one value. Quote it if it has spaces.")
    try:
        "".join(words).encode()
        typed = {key: words if is_list else words[0]}
        checked = msgspec.convert(typed, settings.Settings, strict=False)
    except ValueError as error:
        problem = str(error).partition(" - at `")[0]
        if isinstance(settings.DEFAULTS[key], bool):
            problem = "it is `true` or `false`"
        raise LintaiError(f"That is not a valid value for {key}: {problem}.") from error
    value = getattr(checked, key.replace("-", "_"))
    return list(value) if is_list else value


def change(key: str, value: Any, project: Project, folder: Path, node: str, old_id: str) -> None:
    """Sets a key for the store in `folder`, and for no copy of it. None unsets it."""
    root = project.root
    projects = settings.stored_settings().get("projects", {})
    new_bytes = os.urandom(settings.CHANGE_BYTES)
    edit = plan(key, value, (root, old_id), node and f"{node}-{new_bytes.hex()}")
    if not edit.changes:
        return
    if key in USER_WIDE or not node:
        apply([edit])
        return
    # Save the old values, then change the table, and only then change the store's id. A kill
    # between two steps then leaves the store with its old settings.
    former = settings.former_file(old_id)
    values = settings.project_values(projects, root, old_id)
    try:
        with atomic.replacing(folder / SETTINGS_ID, f"{SETTINGS_ID}.new") as draft:
            draft.write(new_bytes)
            draft.flush()  # A full disk must fail here, before the table names the new id.
            if values.get("store") == old_id:
                kept = msgspec.json.encode(settings.without_password(values))
                apply([Edit(former, read_bytes(former), kept, private=True)])
            apply([edit])
    except OSError as error:
        raise LintaiError(with_remedy(error)) from error


def plan(key: str, value: Any, project: tuple[Path, str] | None = None, new_id: str = "") -> Edit:
    """Sets a key, for one project (its root and its store's id) or for all. None unsets it."""
    path = settings.settings_file()
    if key == "storage-name" and value and not project:
        raise LintaiError("One storage-name for all projects would mix them. Leave out --user.")
    if project and printable(str(project[0])) != str(project[0]):
        raise LintaiError(f"{path} cannot name this folder's path. Rename it, or pass --user.")
    projects = settings.stored_settings().get("projects", {})
    before = read_bytes(path)
    text = (before or b"").decode("utf-8-sig")
    document = tomlkit.parse(StringIO(text, newline=None).read())
    table: Any = document
    if project and key not in USER_WIDE:
        table = _own_table(document, projects, *project)
        if new_id:
            table["store"] = new_id
    if value is not None:
        table[key] = value
    elif key in table:
        del table[key]
    else:
        return Edit(path, before, before)
    after = document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")
    is_needless = not after.strip() and not path.is_symlink()
    has_password = any(map(settings.has_password, (settings.stored_settings(), *projects.values())))
    content = None if is_needless else after.encode()
    return Edit(path, before, content, private=True, has_password=has_password)


def claim(root: Path, node: str) -> None:
    """Gives a new store the table that was saved for its folder beforehand."""
    apply([plan("store", node, (root, node))])


def _own_table(
    document: tomlkit.TOMLDocument, projects: dict[str, Any], root: Path, store: str
) -> Any:
    tables = document.setdefault("projects", tomlkit.table(is_super_table=True))
    new_table = tomlkit.inline_table if isinstance(tables, InlineTable) else tomlkit.table

    def add(name: str, values: dict[str, Any]) -> None:
        table = new_table()
        table.update(values)
        tables[name] = table

    name = settings.project_key(projects, root, store)
    # Add a table for this path. A table under another path may still belong to the original folder.
    if not settings.is_path_of(name, root):
        values, name = settings.project_values(projects, root, store), str(root)
        if former := projects.get(name):  # Keep it: its store may have moved elsewhere.
            add(f"{name} ({former.get('store', '')})", former)
        add(name, values | {"store": store})
    return tables[name]
