"""What open windows cost on a real history: the MCP servers' memory, and ten prompts at once.

Run it from an installed, byte-compiled copy on an otherwise idle Linux machine.
"""

import argparse
import json
import resource
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from metrics.bench import SCRIPTS, WARM_UP_SECONDS, Bench, bench, print_table
from metrics.history_player import labels_of
from metrics.latency import import_the_rest

WINDOWS, BURSTS = 10, 3
HOOK = SCRIPTS / "lintai-hook", "claude", "user-prompt-submit"


def megabytes(server: subprocess.Popen[bytes], measure: str) -> float:
    rows = Path(f"/proc/{server.pid}/smaps_rollup").read_text().splitlines()
    return next(int(row.split()[1]) for row in rows if row.startswith(f"{measure}:")) * 1024 / 1e6


def is_warm(here: Bench, prompt: str) -> bool:
    """Sends a prompt. The hook's imports show whether it had to run the handler by itself."""
    options = {"cwd": here.repo, "env": here.env | {"PYTHONPROFILEIMPORTTIME": "1"}}
    done = subprocess.run(HOOK, input=here.prompt_payload(prompt), capture_output=True, **options)
    json.loads(done.stdout)
    return b"lintai.hooks.cold" not in done.stderr


def hooks_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(history: Path) -> Iterator[tuple[str, str]]:
    questions = [question["query"] for question in labels_of(history)["questions"]]
    with bench() as here, ExitStack() as windows:
        import_the_rest(here, history, [])
        servers = [windows.enter_context(here.warm_server())]
        for question in questions:
            is_warm(here, question)
        resident = megabytes(servers[0], "Rss")
        yield f"One server after {len(questions)} questions, resident", f"{resident:.0f} MB"
        servers += [windows.enter_context(here.server()) for _ in range(WINDOWS - 1)]
        time.sleep(WARM_UP_SECONDS)
        together = sum(megabytes(server, "Pss") for server in servers)
        yield f"{WINDOWS} idle windows together (PSS)", f"{together:.0f} MB"
        asked = questions[: WINDOWS * BURSTS]
        for name, at_once in (("one by one", 1), (f"{WINDOWS} at once", WINDOWS)):
            before = hooks_cpu_seconds()
            with ThreadPoolExecutor(at_once) as pool:
                warm = sum(pool.map(lambda prompt: is_warm(here, prompt), asked))
            spent = hooks_cpu_seconds() - before
            yield (
                f"{len(asked)} prompts, {name}",
                f"{warm} warm; the hooks used {spent:.2f} s of CPU",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="see docs/reference/benchmarks.md")
    print_table(["", "Measured"], measure(parser.parse_args().history))


if __name__ == "__main__":
    main()
