"""The two switches, and the status that shows them."""

import os
from typing import Annotated, Literal

import typer

from lintai.base.settings import OFF
from lintai.base.times import parse_time
from lintai.base.wording import counted, local_time
from lintai.cli.common import HERE, AsJson, ProjectArgument, Provider, SettingsFile, open_memory
from lintai.cli.forgetting import finish_pending
from lintai.cli.output import print_json, print_table, say, warn
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS
from lintai.memory.service import MemoryService
from lintai.memory.status import full_status, switch_status
from lintai.setup.client import hook_status
from lintai_projections.folds import cursors


def status(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
    settings_file: SettingsFile = None,
) -> None:
    """Show whether memory is at work, the store, and recent faults.

    Examples:
      lintai status
    """
    memory = open_memory(provider, project)
    finish_pending(memory)
    found = full_status(memory) | hook_status(memory, settings_file)
    if as_json:
        print_json(found)
        return
    say(found["status_line"])
    if found["store"] or found["memory_enabled"]:
        for cause in found["hook_problems"]:
            say(f"No hook runs. {cause}")
    if not found["store"]:
        will_start = found["memory_enabled"] and found["hooks_run"]
        remedy = "The next conversation starts it." if will_start else "Run `lintai install` there."
        say(f"{found['root']} has no memory yet. {remedy}")
        return
    memories = counted(found["memories"], "memory", "memories")
    kept, recordings_kept = _kept(found["retention"]), _kept(found["recording_retention"])
    rows = [
        ("Client", memory.adapter.title),
        ("Store", f"{found['store']} ({found['disk_bytes'] / 1e6:.1f} MB)"),
        (
            "Disk",
            ", ".join(f"{part} {n / 1e6:.1f} MB" for part, n in found["disk"].items() if n >= 5e4),
        ),
        ("Keeps", f"memories {kept}, recordings {recordings_kept}"),
        ("Scope", found["scope"]),
        ("Holds", f"{memories}, {counted(found['sessions'], 'conversation')}"),
        ("Log", f"{counted(found['events'], 'event')}, {found['projection_lag']} not folded"),
        ("Faults", f"{found['fault_count'] or 'none'} in the last day"),
    ]
    if (backup := found["backup"])["error"] or backup["path"]:
        rows.append(("Copy", f"behind. {backup['error']}" if backup["error"] else backup["path"]))
    if (storage := found["storage"])["url"]:
        rows.append(("Shared", f"{storage['name']} in {storage['url']}"))
        rows.append(("Database", storage["error"] or "answers"))
    if storage["unsent"]:
        rows.append(("Unsent", f"{counted(storage['unsent'], 'event')}, kept until it answers"))
    if storage["unshared"]:
        own = counted(storage["unshared"], "memory", "memories")
        rows.append(("Only here", f"{own}; `lintai export | lintai restore` shares them"))
    if found["purge_pending"]:
        rows.append(("Purge", "still due: forgotten text may be left in files, though in no read"))
    print_table(rows)
    for fault in found["faults"]:
        say(f"  {local_time(parse_time(fault['time']))}  {fault['where']}: {fault['message']}")
    if found["faults"]:
        say("`lintai doctor` looks for the cause.")


def enable(
    project: ProjectArgument = HERE, provider: Provider = DEFAULT_PROVIDER, as_json: AsJson = False
) -> None:
    """Turn memory on for one client in this project. Recording stays as it was.

    Examples:
      lintai enable
    """
    memory = open_memory(provider, project)
    memory.enable()
    _report(memory, as_json)
    _warn_if_no_hook_runs(memory)


def disable(
    project: ProjectArgument = HERE, provider: Provider = DEFAULT_PROVIDER, as_json: AsJson = False
) -> None:
    """Stop capturing and injecting for one client in this project.

    Turns made meanwhile never become memory. What is stored stays, and so does the recording
    switch.

    Examples:
      lintai disable
      lintai disable --provider codex
    """
    memory = open_memory(provider, project)
    memory.disable()
    _report(memory, as_json)
    for other in _still_capturing(memory):
        remedy = f"lintai disable --provider {other.provider}"
        warn(f"Memory is still on for {other.adapter.title}. `{remedy}` turns that off.")


def record(
    action: Annotated[Literal["start", "stop", "status"], typer.Argument()],
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Set or show the recording switch of one client in this project. A recording is a
    conversation's redacted trace, to replay and measure.

    Examples:
      lintai record start
      lintai record stop
    """
    memory = open_memory(provider, project)
    if action != "status":
        memory.set_recording(action == "start")
    _report(memory, as_json)
    if memory.switches().recording:
        _warn_if_no_hook_runs(memory)


def _still_capturing(memory: MemoryService) -> list[MemoryService]:
    """The clients that have had conversations here, and have memory on."""
    store = memory.store
    if not store.exists():
        return []
    seen = store.projections.read(
        lambda read_model: [
            each for each in PROVIDERS if cursors.latest(read_model.db, store.node, each, 1)
        ]
    )
    services = (MemoryService(store, provider, os.environ) for provider in seen)
    return [service for service in services if service.switches().memory]


def _warn_if_no_hook_runs(memory: MemoryService) -> None:
    for cause in hook_status(memory)["hook_problems"]:
        warn(f"The switch is on, but no hook runs. {cause}")


def _kept(limit: str) -> str:
    return "for ever" if limit == OFF else f"for {limit}"


def _report(memory: MemoryService, as_json: bool) -> None:
    found = switch_status(memory)
    if as_json:
        print_json(found)
    else:
        say(found["status_line"])
