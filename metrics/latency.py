"""Hook latency on a real history, as ratios to `python -c pass`.

A sample of the history's conversations is held back, and the rest is imported. The sample is then
played through the hooks twice from the same store: with the MCP server (warm) and without (cold).
Run it from an installed, byte-compiled copy on an otherwise idle machine.
"""

import argparse
import json
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from metrics.bench import PAUSE_SECONDS, SCRIPTS, Bench, Timing, bench, print_table, ratios
from metrics.history_player import Step, kebab, steps, unpack

PROMPTS = 150
# A longer conversation would take up too much of the sample, so only its start is played.
MAX_PROMPTS_EACH = 25
PROMPT = "UserPromptSubmit"
PLAYED = {PROMPT: "Prompt", "SessionStart": "SessionStart", "Stop": "Stop"}


def sample(history: Path, repo: Path, prompts: int) -> list[list[Step]]:
    """Returns the steps of randomly chosen conversations, with about this many prompts in all."""
    files = sorted(history.glob("*.xz"))
    chosen: list[list[Step]] = []
    for file in random.Random(0).sample(files, len(files) // 2):
        own = list(steps(file, repo))
        places = [place for place, step in enumerate(own) if step.hook == PROMPT]
        chosen.append(own[: places[MAX_PROMPTS_EACH]] if places[MAX_PROMPTS_EACH:] else own)
        if (prompts := prompts - len(places[:MAX_PROMPTS_EACH])) <= 0:
            break
    return sorted(chosen, key=lambda own: own[0].time)


def import_the_rest(here: Bench, history: Path, held_back: list[list[Step]]) -> None:
    folder, sessions = here.home / "imported", {own[0].session for own in held_back}
    for path in unpack(history, here.repo, folder):
        if path.stem in sessions:
            path.unlink()
    here.run(SCRIPTS / "lintai", "import", folder)
    here.run(SCRIPTS / "lintai", "search", "settled")  # The first search makes the vectors.
    shutil.rmtree(folder)


def play(here: Bench, conversation: list[Step], pause: float) -> Iterator[tuple[Step, Timing]]:
    """Writes the transcript as the client would, and times the hooks in between."""
    path, branch = here.home / "transcripts" / f"{conversation[0].session}.jsonl", ""
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    for step in conversation:
        if step.rows:
            with path.open("a") as file:
                file.writelines(json.dumps(row) + "\n" for row in step.rows)
        if step.hook in (*PLAYED, "PreCompact", "SessionEnd"):
            if branch != (branch := step.branch):
                here.run("git", "checkout", "-qB", "detached" if branch == "HEAD" else branch)
            payload = {"session_id": step.session, "cwd": str(here.repo), **step.fields}
            payload |= {"transcript_path": str(path)}
            time.sleep(pause)
            yield step, here.time_hook(kebab(step.hook), json.dumps(payload).encode())


def rows(mode: str, played: list[tuple[Step, Timing]]) -> Iterator[list[str]]:
    timings: dict[str, list[Timing]] = defaultdict(list)
    for step, timing in played:
        timings[step.hook].append(timing)
    for hook, name in PLAYED.items():
        told = sum(timing.has_injected for timing in timings[hook])
        yield [f"{name}, {mode}", *ratios(timings[hook]), str(len(timings[hook])), str(told)]


def measure(history: Path, prompts: int) -> Iterator[list[str]]:
    with bench() as here:
        (here.repo / ".gitignore").write_text(".lint-ai/\n")  # As `lintai install` does.
        conversations = sample(history, here.repo, prompts)
        import_the_rest(here, history, conversations)
        here.store.close()
        saved = shutil.copytree(here.repo, here.home / "saved")
        with here.warm_server():
            warm = [each for own in conversations for each in play(here, own, PAUSE_SECONDS)]
        yield from rows("warm", warm)
        shutil.rmtree(here.repo)
        saved.rename(here.repo)
        yield from rows("cold", [each for own in conversations for each in play(here, own, 0)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="see docs/reference/benchmarks.md")
    parser.add_argument("--prompts", type=int, default=PROMPTS, help="the size of the sample")
    given = parser.parse_args()
    heading = ["Hook", "Median", "95th percentile", "`python -c pass`", "Calls", "Injected"]
    print_table(heading, measure(given.history, given.prompts))


if __name__ == "__main__":
    main()
