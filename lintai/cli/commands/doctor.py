"""`lintai doctor`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

import typer

from lintai import __version__
from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli import completers
from lintai.cli.opening import find_memory
from lintai.cli.options import CLIENTS, HERE, AsJson, ConfigFile, ProjectArgument, SettingsFile
from lintai.cli.output import paint, print_json, say, wrapped
from lintai.clients import DEFAULT_PROVIDER, adapter_for
from lintai.clients.wiring.interface import Options
from lintai.memory.error_reporting import USER_ERRORS
from lintai.memory.json_views import Json
from lintai.setup.doctor import examine
from lintai.setup.doctor.activity import Activity
from lintai.setup.doctor.checks import CheckContext, Finding

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
_STATUS_WIDTH, _CHECK_WIDTH = 9, 13


def doctor(
    project: ProjectArgument = HERE,
    provider: Annotated[
        str | None,
        typer.Option(
            metavar="P", autocompletion=completers.providers, help=f"Only this client: {CLIENTS}."
        ),
    ] = None,
    config_file: ConfigFile = None,
    settings_file: SettingsFile = None,
    as_json: AsJson = False,
) -> None:
    """Check the store and each installed client, and say how to fix what is wrong.

    It runs the installed hook in a scratch project, and starts the MCP server. It stores no memory.
    Exits 1 if there is a problem.

    Examples:
      lintai doctor
      lintai doctor --provider codex --json
    """
    if (config_file or settings_file) and not provider:
        raise LintaiError("Add --provider to say which client the file belongs to.")
    options = Options(config_file=config_file, settings_file=settings_file)
    context = CheckContext(find_memory(provider or DEFAULT_PROVIDER, project), provider, options)
    findings = list(examine(context) if as_json else _print_each(context, examine(context)))
    problems = sum(finding.status == "problem" for finding in findings)
    if as_json:
        print_json(_json_report(context, findings, is_healthy=not problems))
    else:
        examined = {finding.provider for finding in findings}
        if absent := [
            adapter_for(each).title for each in context.providers if each not in examined
        ]:
            say(f"\nNot installed for {', '.join(absent)}.")
        verdict = f"{counted(problems, 'problem')}." if problems else "No problems."
        print(f"\n{paint(verdict, 'red' if problems else 'green')}")
    if problems:
        raise typer.Exit(1)


def _print_each(context: CheckContext, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Prints and yields each finding as soon as it is known, since some checks take seconds."""
    print(paint(f"lintai {__version__} in {context.memory.project.root}", "bold"))
    provider, indent = "", 2 + _STATUS_WIDTH + _CHECK_WIDTH
    for finding in findings:
        if finding.provider != provider:
            provider = finding.provider
            print(f"\n{paint(adapter_for(provider).title, 'bold')}")
        status = paint(finding.status.ljust(_STATUS_WIDTH), _COLOURS[finding.status])
        message = wrapped(finding.message, indent).lstrip()
        print(f"  {status}{finding.check:{_CHECK_WIDTH}}{message}", flush=True)
        if finding.remedy:  # Not wrapped, so that its command can be copied.
            print(" " * indent + paint(finding.remedy, "cyan"))
        yield finding


def _json_report(context: CheckContext, findings: list[Finding], is_healthy: bool) -> Json:
    done: dict[str, Activity] = {}
    with suppress(*USER_ERRORS, OSError):  # The findings already report such an error.
        done = context.history.clients
    return {
        "healthy": is_healthy,
        "version": __version__,
        "root": str(context.memory.project.root),
        "findings": [
            {
                "provider": finding.provider or None,
                "check": finding.check,
                "status": finding.status,
                "message": finding.message,
                "remedy": finding.remedy or None,
            }
            for finding in findings
        ],
        "clients": {name: _times(done.get(name, Activity())) for name in context.providers},
    }


def _times(done: Activity) -> Json:
    named = {"last_hook": done.hook, "last_captured": done.captured, "last_recalled": done.recalled}
    return {name: times.rfc3339(at) if at else None for name, at in named.items()}
