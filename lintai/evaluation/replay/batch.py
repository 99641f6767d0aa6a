"""Drives all the runs of one replay command. Each run becomes a recording, however it ends."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.processes import Stop, Stopped
from lintai.base.project import find_project
from lintai.clients.replayer import Stage
from lintai.clients.wiring.handshake import verify
from lintai.evaluation.recordings.recorded_sessions import Session
from lintai.evaluation.replay import baseline_store, staging
from lintai.evaluation.replay.journal import Journal
from lintai.evaluation.replay.script import script_of
from lintai.evaluation.replay.single_run import Ending, Run, program_path
from lintai.memory.service import MemoryService
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.event import Event
from lintai_events.recorded import ReplayEndStep, ReplayStartStep

HANDSHAKE_MS = 60_000


class Options(Struct, frozen=True):
    arms: Sequence[bool]  # True for the arm with memory, and False for the arm without.
    repeat: int
    seconds: float
    validator: str | None = None
    revision: str | None = None
    native_memory: bool = False
    arguments: Sequence[str] = ()


class Batch:
    """The runs of one command. The constructor only validates the request, and changes nothing."""

    def __init__(
        self, memory: MemoryService, baseline: Session, options: Options, env: Mapping[str, str]
    ) -> None:
        if memory.adapter.replayer is None:
            raise LintaiError(f"{memory.adapter.title} cannot be replayed. Use --offline.")
        self._memory, self._options, self._env = memory, options, env
        self._replayer = memory.adapter.replayer()
        for flag in (argument.partition("=")[0] for argument in options.arguments):
            if flag in self._replayer.refused:
                raise LintaiError(f"A replay starts its own conversation. Leave out {flag}.")
        self.script = script_of(baseline, self._replayer.commands)
        self.revision = staging.revision_for(memory.project, self.script, options.revision)
        self._built_store: Path | None = None
        self._tombstone: Event | None = None  # The latest tombstone when that store was built.

    def warnings(self) -> list[str]:
        found = self.script.warnings()
        if names := staging.variables_into_checkout(self._memory.project, self._env):
            found.append(
                f"Your checkout is on {' and '.join(names)}, so tests in the copy may run your "
                "checkout's code, and installs may change its environment."
            )
        return found

    @cached_property
    def id(self) -> str:
        return f"replay-{times.to_datetime(times.now()):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"

    def run(self, stop: Stop, progress: Callable[[str], None]) -> list[str]:
        """Runs the batch and returns the new recordings' ids.

        The arms take turns at going first, so that caching favours neither.
        """
        options, sessions = self._options, []
        with staging.scratch_folder() as scratch:
            for run in range(1, options.repeat + 1):
                for arm in options.arms if run % 2 else reversed(options.arms):
                    sessions.append(f"{self.id}-{'on' if arm else 'off'}-{run}")
                    progress(sessions[-1])
                    outcome = self._record(sessions[-1], arm, run, scratch, stop, progress)
                    if stop.signal or outcome == "client-missing":
                        return sessions
        return sessions

    def _record(
        self,
        id: str,
        arm: bool,
        run: int,
        scratch: Path,
        stop: Stop,
        progress: Callable[[str], None],
    ) -> str:
        options, script = self._options, self.script
        journal = Journal(self._memory, id, script.baseline.scope)
        start = ReplayStartStep(
            at=times.now(),
            baseline=script.baseline.id,
            memory=arm,
            native_memory=options.native_memory,
            batch=self.id,
            run=run,
            prompts=len(script.lines),
            left_out=script.left_out,
            client_arguments=journal.text(shlex.join(options.arguments)),
        )
        program = self._replayer.program
        ending: Ending = "client-missing", f"`{program}` is not on PATH. Install it."
        try:
            if program_path(program, self._env.get("PATH")):
                with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
                    stage = self._stage(arm, Path(name), scratch, stop)
                    startup = _startup_ms(stage) if arm else None
                    journal.begin(replace(start, at=times.now(), mcp_startup_ms=startup))
                    journal.enter(stage.folder)
                    played = Run(
                        script, self._replayer, stage, journal, options.seconds, stop, progress
                    )
                    ending = played.play(options.validator)
        except Stopped:
            ending = "interrupted", None
        except (LintaiError, OSError) as error:
            ending = "failed", journal.text(str(error))
        journal.begin(start)  # This does nothing unless the run failed before it began.
        journal.add(ReplayEndStep(at=times.now(), outcome=ending[0], error=ending[1]))
        return ending[0]

    def _stage(self, arm: bool, folder: Path, scratch: Path, stop: Stop) -> Stage:
        memory, script, options = self._memory, self.script, self._options
        prompts = (
            memory.store.log.read(line.turn.event.position - 1, 1)[0] for line in script.lines
        )
        if any(event.body is None for event in prompts):
            raise LintaiError("A prompt of the baseline has been forgotten since the replay began.")
        checkout = folder / "copy" / (memory.project.checkout.name or "project")
        env = staging.environment(memory, self._env, checkout)
        staging.check_out(memory.project, self.revision, script.branch, checkout, env, stop)
        if arm:
            shutil.copytree(
                self._baseline_store(scratch / "past", stop), find_project(checkout).store
            )
        return Stage(
            provider=memory.provider,
            origin=memory.project,
            checkout=checkout,
            folder=staging.working_folder(script, checkout),
            scratch=folder,
            memory=arm,
            native_memory=options.native_memory,
            model=next(iter(script.baseline.manifest["models"]), ""),
            arguments=options.arguments,
            env=env,
        )

    def _baseline_store(self, folder: Path, stop: Stop) -> Path:
        """Returns the store with the baseline's memory, and rebuilds it after any erasure.

        A batch can take hours, and what is forgotten meanwhile must not reach a later run.
        """
        tombstone = self._memory.store.log.last(ERASURE_TYPES)
        if not self._built_store or tombstone != self._tombstone:
            shutil.rmtree(folder, ignore_errors=True)
            self._built_store = baseline_store.build(
                self._memory, self.script.baseline, folder, stop
            )
            self._tombstone = tombstone
        return self._built_store


def _startup_ms(stage: Stage) -> int:
    """Times the MCP server's start-up, which also checks it before any token is spent."""
    report = verify(stage.server_entry(), stage.folder, HANDSHAKE_MS)
    if report["status"] != "healthy":
        raise LintaiError(f"The memory arm's MCP server does not start: {report['error']}")
    return int(report["timings"]["initialize_ms"])
