"""Play scenarios through a real client, with memory and without, and report. Spends model tokens.

Each scenario gets a new repository, its earlier conversations, a recorded baseline, and replays of
that baseline. Arguments after `--` go to the client, such as `-- --permission-mode acceptEdits`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from lintai.base import processes
from lintai.base.errors import LintaiError
from lintai.base.locate import STORE
from lintai.base.project import find_project
from lintai.base.wording import counted
from lintai.cli.commands.replay import MAX_REPEAT, TURN_SECONDS
from lintai.clients import DEFAULT_PROVIDER, adapter_for
from lintai.clients.replayer import Stage
from lintai.clients.wiring.command_lines import script
from lintai.evaluation.replay import staging
from lintai.evaluation.replay.single_run import program_path
from lintai.evaluation.report import quality, saving, terminal
from lintai.evaluation.report.build import all_runs, build
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.phrases import one_line
from lintai.evaluation.report.scenario import Scenario, read_scenario

SCENARIOS = Path(__file__).with_name("scenarios")
REPEAT = 5
# The user's own git settings could sign, run hooks or ignore the scenario's files.
GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false")
AUTHOR = ("-c", "user.name=Scenario", "-c", "user.email=scenario@example.com")
# These variables would point git, the hooks or the client at another project.
ELSEWHERE = re.compile(r"LINT_AI_(?!HOOK_TIMEOUT_MS|EMBEDDER|GRAPH).*|GIT_.*|CLAUDE_PROJECT_DIR")


class Play:
    """One scenario, in a throw-away project."""

    def __init__(self, scenario: Scenario, folder: Path, options: argparse.Namespace) -> None:
        self.scenario, self.options, self.folder = scenario, options, folder
        self.project = folder / "copy" / "project"
        self.replayer = adapter_for(options.provider).replayer()
        self.env = {k: v for k, v in os.environ.items() if not ELSEWHERE.fullmatch(k)}

    def run(self, path: Path, output: Path) -> Json:
        self.set_up()
        for prompts in self.scenario.history:
            self.converse(prompts)
            # Files that the agent wrote would leak the answer to the run without memory.
            self.call(*GIT, "reset", "--hard", "--quiet", self.revision)
            self.call(*GIT, "clean", "-ffdxq", "--exclude", STORE)
        self.lintai("record", "start")
        self.converse(self.scenario.prompts)
        recordings = json.loads(self.lintai("sessions", "list", "--json"))
        if not recordings:
            raise LintaiError("The client ran none of lintai's hooks, so nothing was recorded.")
        baseline = Path(recordings[0]["folder"])
        try:
            self.replay(recordings[0]["session_id"])
        finally:  # The results cost tokens, so they are kept even after Ctrl-C.
            shutil.copytree(baseline.parent, output / "sessions")
        validate_in = self.project if self.scenario.validator else None
        report = build(output / "sessions" / baseline.name, (), path, validate_in)
        saving.write(report, output / "report.json", output / "report.html")
        return report

    def set_up(self) -> None:
        self.project.mkdir(parents=True)
        for name, text in self.scenario.files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text, "utf-8", "replace")
        self.call(*GIT, "init", "--quiet", "--initial-branch=main")
        self.call(*GIT, "add", "--force", ".")
        self.call(*GIT, *AUTHOR, "commit", "--quiet", "--allow-empty", "--message=Start")
        self.revision = self.call(*GIT, "rev-parse", "HEAD").strip()
        (self.project / STORE).mkdir()
        self.lintai("enable")

    def converse(self, prompts: Sequence[str]) -> None:
        """Runs the client as a replay with memory does, but with capture on."""
        stage = Stage(
            provider=self.options.provider,
            origin=find_project(self.project),
            checkout=self.project,
            folder=self.project,
            scratch=self.folder,
            memory=True,
            native_memory=False,
            model="",
            arguments=self.options.client_arguments,
            env=self.env,
        )
        self.replayer.prepare(stage)
        conversation = ""
        with processes.catching_signals() as stop:
            try:
                for prompt in prompts:
                    tell(f"  {prompt[:90]}")
                    launch = self.replayer.launch(stage, prompt, conversation)
                    env, seconds = {**self.env, **launch.env}, self.options.timeout
                    ran = processes.run(launch.argv, self.project, env, seconds, stop, launch.stdin)
                    reply = self.replayer.reply(ran.stdout)
                    conversation = reply.conversation or conversation
                    if stop.signal:
                        raise KeyboardInterrupt
                    if ran.ending == "timeout":
                        raise LintaiError(f"No answer within {seconds} s. Raise --timeout.")
                    if ran.status or reply.error:
                        raise LintaiError(f"The client failed. {reply.error} {ran.stderr[-300:]}")
            finally:
                self.replayer.clean(stage, conversation)

    def replay(self, baseline: str) -> None:
        """A run that fails is recorded, and the report says so."""
        options, validator = self.options, self.scenario.validator
        command = [
            *(script("lintai"), "replay", baseline, "--memory", "both", "--yes"),
            *("--repeat", str(options.repeat), "--timeout", str(options.timeout)),
            *(("--validate", validator) if validator else ()),
            *("--", *options.client_arguments),
        ]
        with (
            processes.catching_signals() as stop,
            subprocess.Popen(command, cwd=self.project, env=self.env, stdout=sys.stderr) as child,
        ):
            while child.poll() is None and not stop.signal:
                time.sleep(processes.POLL_SECONDS)
            child.terminate()  # It then records the run as interrupted, and cleans up.
        if stop.signal:
            raise KeyboardInterrupt

    def lintai(self, *arguments: str) -> str:
        return self.call(script("lintai"), *arguments, "--provider", self.options.provider)

    def call(self, *argv: str) -> str:
        done = subprocess.run(
            argv, cwd=self.project, env=self.env, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise LintaiError(f"{Path(argv[0]).name} failed: {done.stderr}")
        return done.stdout


def tell(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="a name or a file; by default, all")
    add("--output", type=Path, required=True, metavar="DIR", help="for reports and recordings")
    add("--repeat", type=int, default=REPEAT, metavar="N", help=f"runs of each arm ({REPEAT})")
    add("--timeout", type=int, default=TURN_SECONDS, metavar="SECONDS", help="for each prompt")
    add("--provider", default=DEFAULT_PROVIDER, metavar="P", help="the agent client")
    add("--yes", action="store_true", help="do not ask before starting")
    cut = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:cut], argparse.Namespace(client_arguments=words[cut + 1 :]))
    if not 1 <= options.repeat <= MAX_REPEAT or options.timeout < 1:
        parser.error(f"--repeat takes 1 to {MAX_REPEAT}, and --timeout at least 1")
    return options


def chosen(options: argparse.Namespace) -> dict[Path, Scenario]:
    """Loads the chosen scenarios, and reports any errors before tokens are spent."""
    bundled = {path.stem: path for path in sorted(SCENARIOS.glob("*.json"))}
    paths = [bundled.get(name, Path(name)) for name in options.scenarios or bundled]
    scenarios = {path: read_scenario(path) for path in paths}
    for path, scenario in scenarios.items():
        if not scenario.prompts:
            raise LintaiError(f"{path} has no `prompts` to run. Add them.")
        if (options.output / path.stem).exists():
            raise LintaiError(f"{options.output / path.stem} exists. Choose a new --output.")
    if len({path.stem for path in scenarios}) < len(scenarios):
        raise LintaiError("Two scenario files have the same name. Rename one.")
    adapter = adapter_for(options.provider)
    if adapter.replayer is None:
        raise LintaiError(f"{adapter.title} cannot be replayed. Choose another --provider.")
    if not program_path(program := adapter.replayer().program, os.environ.get("PATH")):
        raise LintaiError(f"`{program}` is not on PATH. Install it.")
    options.output.mkdir(parents=True, exist_ok=True)
    return scenarios


def run_all(options: argparse.Namespace) -> bool:
    """Returns whether every run finished. A wrong answer is a result, not an error."""
    scenarios, is_whole = chosen(options), True
    prompts = sum(
        sum(map(len, each.history)) + len(each.prompts) * (1 + 2 * options.repeat)
        for each in scenarios.values()
    )
    spent = f"{counted(prompts, 'prompt')} in {counted(len(scenarios), 'scenario')}"
    tell(f"This spends model tokens: {spent}.")
    for scenario in scenarios.values():
        if scenario.validator:
            tell(f"{scenario.name} runs this validator: {scenario.validator}")
    if not options.yes and sys.stdin.isatty() and input("Start? [y/N] ").lower()[:1] != "y":
        return False
    for path, scenario in scenarios.items():
        tell(f"== {scenario.name}")
        output = options.output / path.stem
        with staging.scratch_folder() as folder:
            report = Play(scenario, folder, options).run(path, output)
        print(f"== {one_line(scenario.name)}: {output / 'report.html'}\n")
        print(f"{terminal.text(report)}\n", flush=True)
        statuses = {run["quality"]["status"] for run in all_runs(report)}
        is_whole &= bool(report["deltas"]) and statuses <= {*quality.COUNTED, "wrong"}
    return is_whole


def main() -> None:
    try:
        sys.exit(0 if run_all(parse(sys.argv[1:])) else 1)
    except (LintaiError, OSError) as error:
        sys.exit(f"lintai: {one_line(error)}")
    except (KeyboardInterrupt, EOFError):
        sys.exit(130)


if __name__ == "__main__":
    main()
