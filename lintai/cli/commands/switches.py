"""`lintai enable`, `disable` and `record`, which set the memory and recording switches."""

from typing import Annotated, Literal

import typer

from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, AsJson, ProjectArgument, Provider
from lintai.cli.output import print_json, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.memory.status import clients_still_capturing, switch_status
from lintai.setup.client import hook_status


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

    Turns made while it is off are never stored. Stored memory and the recording switch stay as
    they are.

    Examples:
      lintai disable
      lintai disable --provider codex
    """
    memory = open_memory(provider, project)
    memory.disable()
    _report(memory, as_json)
    for other in clients_still_capturing(memory):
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


def _warn_if_no_hook_runs(memory: MemoryService) -> None:
    for cause in hook_status(memory)["hook_problems"]:
        warn(f"The switch is on, but no hook runs. {cause}")


def _report(memory: MemoryService, as_json: bool) -> None:
    found = switch_status(memory)
    if as_json:
        print_json(found)
    else:
        say(found["status_line"])
