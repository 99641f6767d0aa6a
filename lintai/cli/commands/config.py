"""`lintai config`."""

import json
import os
from typing import Annotated

import typer

from lintai.base import file_edits, settings, times
from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import budget_ms
from lintai.base.wording import counted
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson
from lintai.cli.output import print_json, print_table, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.forgetting.retention import overdue
from lintai.memory.service import MemoryService

HOOK_TIMEOUT, HOOK_TIMEOUT_VARIABLE = "hook-timeout-ms", "LINT_AI_HOOK_TIMEOUT_MS"
KEYS = (*settings.DEFAULTS, HOOK_TIMEOUT)
_USUAL_VALUES = {
    "scope": ("project", "branch"),
    "embedder": ("static", settings.OFF),
    "retention": (settings.OFF, "90d", "1y"),
    "recording-retention": (settings.OFF, "14d", "90d"),
}


def _usual_values(context: typer.Context) -> tuple[str, ...]:
    key = "" if context.params["value"] else context.params["key"]
    is_switch = isinstance(settings.DEFAULTS.get(key), bool)
    return ("true", "false") if is_switch else _USUAL_VALUES.get(key, ())


def config(
    key: Annotated[
        str | None,
        typer.Argument(autocompletion=lambda: KEYS, help="A setting's name. Default: all."),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Argument(
            autocompletion=_usual_values, help="The new value. A list setting takes several."
        ),
    ] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Remove the setting.")] = False,
    user_wide: Annotated[bool, typer.Option("--user", help="Set it for all projects.")] = False,
    as_json: AsJson = False,
) -> None:
    r"""Show or set this project's settings, and where each comes from.

    Examples:
      lintai config  # all, and where each comes from
      lintai config scope branch
      lintai config --user redact-patterns 'ACME-\d+'
      lintai config scope --unset
    """
    from lintai.store import settings_writer

    key = key and key.replace("_", "-")
    _check_arguments(key, value, unset)
    memory = open_memory(DEFAULT_PROVIDER)
    if key and (value or unset):
        parsed = settings_writer.parse_value(key, value) if value else None
        if not user_wide:
            store = memory.store
            settings_writer.change(
                key, parsed, store.project, store.folder, store.node, store.settings_id
            )
        elif (edit := settings_writer.plan(key, parsed)).changes:
            file_edits.apply([edit])
    here = memory.project.root, memory.store.settings_id
    found = settings.sources(*here, os.environ)
    source = HOOK_TIMEOUT_VARIABLE if os.environ.get(HOOK_TIMEOUT_VARIABLE) else "default"
    found[HOOK_TIMEOUT] = settings.Value(budget_ms(), source)
    shown = {name: setting for name, setting in found.items() if key in (None, name)}
    settings.load(*here, os.environ)  # A value that hooks would refuse is an error here too.
    if as_json:
        print_json({name: setting._asdict() for name, setting in shown.items()})
    else:
        print_table(
            [
                (n, f"({s.source})", json.dumps(s.value, ensure_ascii=False))
                for n, s in shown.items()
            ],
            () if key else ("KEY", "FROM", "VALUE"),
        )
        if not key:
            say(f"\nFile: {settings.settings_file()}")
    if key == "retention" and value:
        _warn_of_loss(memory)
    if key and value and found[key].source.startswith("LINT_AI_"):
        warn(f"Saved, but {found[key].source} overrides it while that is set.")


def _warn_of_loss(memory: MemoryService) -> None:
    limit = settings.age_limit(memory.settings.retention)
    if limit and memory.store.exists() and (count := overdue(memory, times.now() - limit).count):
        warn(
            f"lintai's next run will erase {counted(count, 'memory', 'memories')} permanently. "
            "To keep any, pin them or run `lintai config retention off` now."
        )


def _check_arguments(key: str | None, value: list[str] | None, unset: bool) -> None:
    if key is not None and key not in KEYS:
        raise LintaiError(f"There is no setting {key!r}. Known: {', '.join(KEYS)}.")
    if unset and (value or not key):
        raise LintaiError("--unset takes a setting's name and no value.")
    if key == HOOK_TIMEOUT and (value or unset):
        raise LintaiError(
            f"Set {HOOK_TIMEOUT_VARIABLE} instead: a hook sets its timer before reading files."
        )
