"""Performs one run: starts the client once for each prompt, and then runs the validator."""

import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from lintai.base import processes, times
from lintai.base.processes import Ran, Stop
from lintai.clients.replayer import Replayer, Reply, Stage
from lintai.evaluation.replay.journal import Journal
from lintai.evaluation.replay.script import Line, Script
from lintai_events.recorded import Outcome, ReplayTurnStep, Tokens, ValidationStep

Ending = tuple[Outcome, str | None]  # With the error, if any.
_NO_HOOKS = "The client ran none of lintai's hooks, so this arm had no memory."


class Run(Struct):
    script: Script
    replayer: Replayer
    stage: Stage
    journal: Journal
    seconds: float  # The timeout for each prompt, and for the validator.
    stop: Stop
    progress: Callable[[str], None]
    conversation: str = ""
    previous: Reply = Reply()

    def play(self, validator: str | None) -> Ending:
        try:
            for note in self.replayer.prepare(self.stage):
                self.progress(note)
            for number, line in enumerate(self.script.lines, 1):
                self.stop.check()
                step = self._turn(line)
                self.journal.add(step, line)
                count = len(self.script.lines)
                self.progress(
                    f"  prompt {number} of {count}: {step.outcome}, {step.ms / 1000:.1f} s"
                )
                if step.outcome != "finished":
                    return step.outcome, f"Prompt {number} of {count} was not answered."
            if validator:
                self._validate(validator)
            return "finished", None
        finally:
            self.replayer.clean(self.stage, self.conversation)

    def _turn(self, line: Line) -> ReplayTurnStep:
        stage, journal = self.stage, self.journal
        prompt, began = self.script.prompt(line, stage.origin, stage.checkout), times.now()
        launch = self.replayer.launch(stage, prompt, self.conversation)
        argv = [program_path(launch.argv[0], stage.env.get("PATH")) or "", *launch.argv[1:]]
        env = {**stage.env, **launch.env}
        ran = processes.run(argv, stage.folder, env, self.seconds, self.stop, launch.stdin)
        reply = self._of_this_turn(self.replayer.reply(ran.stdout))
        self.conversation = reply.conversation or self.conversation
        hooks = journal.add_hooks()
        turn = journal.add_transcripts(self.replayer.transcripts(stage, self.conversation), line)
        outcome, error = self._ending(ran, reply, lacks_hooks=stage.memory and not hooks)
        return ReplayTurnStep(
            at=times.now(),
            turn=turn or journal.add_bare_turn(line, prompt, "" if error else reply.answer, began),
            baseline_turn=line.turn.event.subject,
            outcome=outcome,
            ms=ran.ms,
            altered=line.altered,
            first_response_ms=reply.first_response_ms,
            parent_tokens=reply.parent_tokens,
            all_tokens=reply.all_tokens,
            cost_usd=reply.cost_usd,
            denied=reply.denied,
            error=error and journal.text(error),
        )

    def _ending(self, ran: Ran, reply: Reply, lacks_hooks: bool) -> Ending:
        if ran.ending == "timeout":
            return "timeout", f"No answer within {self.seconds:g} s. Raise --timeout."
        if ran.ending == "interrupted":
            return "interrupted", None
        if ran.status:
            exited = f"{self.replayer.program} exited with status {ran.status}."
            return "failed", "\n".join(filter(None, (exited, ran.stderr.strip(), reply.error)))
        error = reply.error or (_NO_HOOKS if lacks_hooks else None)
        return "failed" if error else "finished", error

    def _of_this_turn(self, reply: Reply) -> Reply:
        """Subtracts the earlier turns from the client's running totals."""
        before, self.previous = self.previous, reply
        if not self.conversation:
            return reply
        names = self.replayer.cumulative
        return replace(reply, **{n: _minus(getattr(reply, n), getattr(before, n)) for n in names})

    def _validate(self, command: str) -> None:
        stage, journal = self.stage, self.journal
        ran = processes.run(command, stage.checkout, stage.env, self.seconds, self.stop)
        self.stop.check()
        status = ran.status if ran.ending == "exited" else None
        step = ValidationStep(
            at=times.now(),
            command=journal.text(command),
            passed=status == 0,
            exit_code=status,
            ms=ran.ms,
            output=journal.output(f"{ran.stdout}\n{ran.stderr}", has_failed=status != 0),
        )
        journal.add(step, self.script.lines[-1])
        self.progress(f"  validator: {'passed' if step.passed else 'failed'}")


def program_path(name: str, path: str | None) -> str | None:
    """Returns an absolute path, so that no file in the temporary checkout is run instead."""
    found = shutil.which(name, path=path)
    return found and str(Path(found).absolute())


def _minus(total: Tokens | float | None, before: Tokens | float | None) -> Tokens | float | None:
    if isinstance(total, Tokens) and isinstance(before, Tokens):
        counts = {name: _minus(n, getattr(before, name)) for name, n in asdict(total).items()}
        return replace(total, **counts)
    if isinstance(total, int | float) and isinstance(before, int | float) and total >= before:
        return total - before
    return None
