"""`lintai replay`."""

import os
import sys
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

from lintai.base.errors import LintaiError
from lintai.base.text import one_row
from lintai.base.wording import counted
from lintai.cli.commands.sessions import AnyProvider, SessionArgument, open_session
from lintai.cli.options import AsJson
from lintai.cli.output import print_json, say, warn
from lintai.evaluation.recordings import recorded_sessions, step_rows
from lintai.evaluation.recordings.recorded_sessions import Session
from lintai.memory.service import MemoryService
from lintai_events.recorded import ReplayEndStep, ReplayTurnStep

TURN_SECONDS, MAX_SECONDS = 900, 86_400
MAX_REPEAT = 100
_ARMS = {"on": (True,), "off": (False,), "both": (False, True)}
_HEADINGS = {"start": "At the start", "compacted": "After a compaction"}


def replay(
    session: SessionArgument,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ARGS", help="Flags for the client, such as its model. Put them after `--`."
        ),
    ] = None,
    arms: Annotated[
        list[str] | None,
        typer.Option(
            "--memory",
            metavar="on|off|both",
            autocompletion=lambda: list(_ARMS),
            help="Whether the client gets memory.",
        ),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Call no model; show what would be injected.")
    ] = False,
    repeat: Annotated[
        int,
        typer.Option(
            min=1, max=MAX_REPEAT, metavar="N", help="How many runs for each --memory setting."
        ),
    ] = 1,
    validate: Annotated[
        str | None, typer.Option(metavar="CMD", help="A shell command that judges the result.")
    ] = None,
    timeout: Annotated[
        int,
        typer.Option(
            min=1,
            max=MAX_SECONDS,
            metavar="SECONDS",
            help="The time limit for each prompt and for --validate.",
        ),
    ] = TURN_SECONDS,
    revision: Annotated[
        str | None, typer.Option(metavar="REV", help="Start from this commit, not the recording's.")
    ] = None,
    native_memory: Annotated[
        bool, typer.Option("--native-memory", help="Leave the client's own memory on.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before starting.")] = False,
    provider: AnyProvider = None,
    as_json: AsJson = False,
) -> None:
    """Run a recording's prompts through the client again, in a throw-away copy. Spends tokens.

    Examples:
      lintai replay 5b1c --offline  # calls no model
      lintai replay 5b1c --memory both -- --permission-mode acceptEdits
    """
    from lintai.base.processes import catching_signals
    from lintai.evaluation.replay.batch import Batch, Options

    arm = ",".join(dict.fromkeys(arms or ()))  # Lint-AI's two flags could both be given.
    if offline and (arm not in ("", "on") or validate or arguments or repeat > 1 or native_memory):
        raise LintaiError("--offline runs no client. Drop the options that are for one.")
    memory, baseline = open_session(session, provider)
    if offline:
        _offline(memory, baseline, revision, as_json)
        return
    if arm not in _ARMS:
        raise LintaiError(
            "Choose --memory on, off or both. Or use --offline, which calls no model."
        )
    options = Options(
        _ARMS[arm], repeat, timeout, validate, revision, native_memory, arguments or ()
    )
    batch = Batch(memory, baseline, options, os.environ)
    for warning in batch.warnings():
        warn(warning)
    prompts = counted(len(batch.script.lines), "prompt")
    warn(
        f"This spends model tokens: {counted(len(options.arms) * repeat, 'run')} of {prompts} "
        f"through {memory.adapter.title}, in a copy of {batch.revision[:12]}."
    )
    if not yes and sys.stdin.isatty():
        typer.confirm("Start?", abort=True, err=True)
    with catching_signals() as stop:
        ids = batch.run(stop, _print_progress)
    runs = [recorded_sessions.find(memory.store, id, memory.provider) for id in ids]
    _report(runs, as_json)
    if stop.signal or any(run.manifest["replay"]["outcome"] != "finished" for run in runs):
        raise typer.Exit(128 + stop.signal if stop.signal else 1)


def _print_progress(text: str) -> None:
    """Ignores write errors, so that a closed terminal does not stop a run from being recorded."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def _report(runs: list[Session], as_json: bool) -> None:
    if as_json:
        print_json([run.manifest for run in runs])
    for run in runs:
        turns, outcome = run.steps(ReplayTurnStep), run.manifest["replay"]["outcome"]
        if not as_json:
            say(f"{run.id}  {outcome}  {run.manifest['folder'] or ''}")
        errors = [end.error for end in run.steps(ReplayEndStep) if end.error]
        if errors := errors + [turn.error for turn in turns if turn.error]:
            warn(f"{run.id}: {one_row(' '.join(errors), 600)}")
        if denied := sum(turn.denied or 0 for turn in turns):
            lacking = counted(denied, "tool call")
            warn(f"{run.id}: {lacking} lacked a permission. Pass the client's flags after `--`.")


def _offline(memory: MemoryService, baseline: Session, revision: str | None, as_json: bool) -> None:
    from lintai.base.processes import Stopped, catching_signals
    from lintai.evaluation.replay import offline
    from lintai.evaluation.replay.script import script_of

    with catching_signals() as stop:
        try:
            injections = offline.play(memory, script_of(baseline), revision, os.environ, stop)
        except Stopped:
            raise typer.Exit(128 + stop.signal) from None
    if as_json:
        print_json(msgspec.to_builtins(injections))
        return
    for each in injections:
        say(f"== {_HEADINGS.get(each.moment) or one_row(each.prompt or '', step_rows.ROW_BYTES)}")
        say(f"{each.context or 'Nothing is injected.'}\n")
