"""Reads the settings.

A `LINT_AI_*` variable overrides the project's table in the user's `config.toml`, which overrides
that file's top level. Settings are never read from a repository, which may be somebody else's.

A project's table names its store by an id. `lintai config` gives the table and the store a new id
at each change. A folder that was moved has the current id, and so finds its table. A copy of the
folder keeps the id that it was copied with, and finds the settings of that time in `for-copies/`.
"""

import os
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lintai.base.errors import LintaiError, with_remedy
from lintai.base.git import signature
from lintai.base.locate import SETTINGS_ID, holds_log
from lintai.base.project import Project
from lintai.base.times import parse_age
from lintai.base.user_folders import user_folder
from lintai_events import address

MAX_SCOPE_CHARS = 100
MAX_NAME_CHARS = 300
CHANGE_BYTES = 6
OFF = "off"
EMBEDDED = "embedded"
_FUNCTION = r"\w+(\.\w+)*:\w+"
_PRIVACY_FILTERS = ("redact-patterns", "exclude-paths")


def age_limit(setting: str) -> int:
    """In milliseconds; 0 for none."""
    return 0 if setting == OFF else parse_age(setting)


class Settings(msgspec.Struct, frozen=True, rename="kebab"):
    scope: str = "project"
    redact_patterns: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    everywhere: bool = False
    embedder: str = "static"
    graph: bool = False
    show_recalls: bool = True
    retention: str = OFF
    recording_retention: str = OFF
    recording_contents: bool = False
    storage: str = EMBEDDED  # Without its password. The function `storage` returns the full URL.
    storage_name: str = ""

    def __post_init__(self) -> None:
        if not (0 < len(self.scope) <= MAX_SCOPE_CHARS and self.scope.isprintable()):
            raise ValueError(f"scope must be 1 to {MAX_SCOPE_CHARS} printable characters")
        if self.embedder not in ("static", OFF) and not re.fullmatch(_FUNCTION, self.embedder):
            raise ValueError("embedder must be `static`, `off` or `package.module:function`")
        if self.storage != EMBEDDED and not address.is_url(self.storage):
            raise ValueError(
                f"storage is `{EMBEDDED}`, or like postgresql://user:password@host/database "
                "with any @, / or ? in the user and password percent-encoded"
            )
        if len(self.storage_name) > MAX_NAME_CHARS or not self.storage_name.isprintable():
            raise ValueError(f"storage-name must be up to {MAX_NAME_CHARS} printable characters")
        for age in (self.retention, self.recording_retention):
            try:
                age_limit(age)
            except LintaiError as error:
                raise ValueError(
                    "an age limit is `off`, or like 12h, 90d, 6w, 3mo or 1y"
                ) from error
        for pattern in self.redact_patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(
                    f"a redact pattern is not a regular expression: {error}"
                ) from error


class Value(NamedTuple):
    value: Any
    source: str


VARIABLES = {
    "scope": "LINT_AI_SCOPE",
    "embedder": "LINT_AI_EMBEDDER",
    "graph": "LINT_AI_GRAPH",
    "storage": "LINT_AI_STORAGE",
    "storage-name": "LINT_AI_STORAGE_NAME",
}
_UNSET = Settings()
DEFAULTS = dict(
    zip(Settings.__struct_encode_fields__, msgspec.structs.astuple(_UNSET), strict=True)
)


@cache
def settings_file() -> Path:
    return user_folder("config") / "config.toml"


def load(root: Path, store: str, env: Mapping[str, str]) -> Settings:
    chosen = _for_display(_chosen(root, store, env))
    return validate({key: found.value for key, found in chosen.items()})


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return msgspec.convert(values, Settings, strict=False) if values else _UNSET
    except msgspec.ValidationError as error:
        raise LintaiError(
            f"Bad setting: {error}. See {settings_file()} and the LINT_AI_* variables."
        ) from error


def sources(root: Path, store: str, env: Mapping[str, str]) -> dict[str, Value]:
    """Returns every setting with its source. Passwords are removed, so the result can be shown."""
    defaults = {key: Value(default, "default") for key, default in DEFAULTS.items()}
    return defaults | _for_display(_chosen(root, store, env))


def storage(root: Path, store: str, env: Mapping[str, str]) -> tuple[str, str]:
    """Returns the URL with its password, or `embedded`, and the `storage-name` setting."""
    found = _chosen(root, store, env)
    chosen = validate({k: found[k].value for k in ("storage", "storage-name") if k in found})
    return chosen.storage, chosen.storage_name


def _for_display(found: dict[str, Value]) -> dict[str, Value]:
    if (url := found.get("storage")) and url.value != EMBEDDED:
        return found | {"storage": url._replace(value=address.shown(str(url.value)))}
    return found


def _chosen(root: Path, store: str, env: Mapping[str, str]) -> dict[str, Value]:
    """Returns the settings that the user has given a value."""
    stored = stored_settings()
    table = project_values(stored.get("projects", {}), root, store)
    found = {}
    for source, values in (("user", stored), ("project", table)):
        for key in DEFAULTS.keys() & values.keys():
            value = values[key]
            # A project's list extends the user-wide list, so that it cannot disable a redaction.
            if (
                source == "project"
                and isinstance(value, list)
                and isinstance(stored.get(key), list)
            ):
                value = [*stored[key], *value]
            found[key] = Value(value, source)
    return found | {key: Value(env[name], name) for key, name in VARIABLES.items() if env.get(name)}


def store_id(project: Project, node: str) -> str:
    """Returns the id by which a table names this store. It is empty if there is no store.

    The node id alone is not enough, because copies of a folder share it.
    """
    for folder in (project.store, project.views) if node else ():
        if holds_log(str(folder)):
            try:
                with open(f"{folder}/{SETTINGS_ID}", "rb", buffering=0) as file:
                    return f"{node}-{file.read(CHANGE_BYTES).hex()}"
            except FileNotFoundError:
                break
            except OSError as error:
                raise LintaiError(with_remedy(error)) from error
    return node


def former_file(store: str) -> Path:
    """The file with a table's values under an earlier id, for the copies that have that id."""
    return settings_file().parent / "for-copies" / (re.sub(r"[^\w-]", "_", store) + ".json")


def project_values(projects: Mapping[str, Any], root: Path, store: str) -> dict[str, Any]:
    if key := project_key(projects, root, store):
        return dict(projects[key])
    has_settings = os.path.isdir(os.path.dirname(settings_file()))
    if not (store and has_settings and (path := former_file(store)).exists()):
        return inherited(projects, root)
    try:
        values = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except (OSError, ValueError) as error:
        raise LintaiError(f"Cannot read {path}: {error}. Fix or delete it.") from error
    # The file has no password. Use the current one, if a project still has the same database.
    for table in projects.values():
        if has_password(table) and without_password(table)["storage"] == values.get("storage"):
            return values | {"storage": table["storage"]}
    return values


def without_password(table: Mapping[str, Any]) -> dict[str, Any]:
    url = table.get("storage", EMBEDDED)
    return (
        dict(table) if url == EMBEDDED else {**table, "storage": address.without_secrets(str(url))}
    )


def has_password(table: Mapping[str, Any]) -> bool:
    return without_password(table) != table


def project_key(projects: Mapping[str, Any], root: Path, store: str) -> str:
    """The name of the project's table; empty if it has none.

    A table that names a store belongs to that store, wherever it is. A table that names no store
    was written by hand, or before there was one.
    """
    own = [key for key, table in projects.items() if store and table.get("store") == store]
    unowned = (key for key, table in projects.items() if not table.get("store"))
    at_root = (key for key in (*own, *unowned) if is_path_of(key, root))
    if own and not any(is_path_of(key, root) for key in own):
        return own[0]
    return next(at_root, "")


def inherited(projects: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """Returns what a new store inherits from the last one at its path: the privacy filters."""
    former = projects.get(str(root), {})
    return {key: former[key] for key in _PRIVACY_FILTERS if key in former}


def is_unclaimed(root: Path) -> bool:
    """Whether `lintai config` saved a table for this folder before it had a store."""
    return bool(stored_settings().get("projects", {}).get(str(root), {}).get("store") == "")


def is_path_of(written: str, root: Path) -> bool:
    """Whether `written` names `root`. It may use `~`, a trailing slash or a link."""
    path = os.path.expanduser(written)
    return os.path.isabs(path) and path.isprintable() and os.path.realpath(path) == str(root)


def stored_settings() -> dict[str, Any]:
    path = settings_file()
    if state := signature(path):
        return _parse(path, state)
    # Unreadable settings must not count as empty, because that would switch off a redaction.
    if os.path.islink(path):
        raise LintaiError(f"{path} is a link that leads to no readable file. Fix or remove it.")
    if os.path.isdir(path.parent) and not os.access(path.parent, os.X_OK):
        raise LintaiError(f"You may not enter {path.parent}. Check its owner and permissions.")
    return {}


@lru_cache(maxsize=1)
def _parse(path: Path, _state: object) -> dict[str, Any]:
    import tomllib  # Most users have no file, and their hooks are spared the import.

    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        projects = msgspec.convert(stored.get("projects", {}), dict[str, dict[str, Any]])
    except OSError as error:
        raise LintaiError(with_remedy(error)) from error
    except ValueError as error:
        raise LintaiError(f"{path} is not valid UTF-8 TOML settings: {error}. Fix it.") from error
    # A misspelt key would silently switch off a redaction.
    for table, own in ((stored, "projects"), *((table, "store") for table in projects.values())):
        if unknown := sorted(table.keys() - DEFAULTS.keys() - {own}):
            raise LintaiError(
                f"{path} has the unknown setting {unknown[0]!r}. Known: {', '.join(DEFAULTS)}."
            )
    return stored
