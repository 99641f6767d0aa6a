"""Measures `import` and the Stop hook on a Codex transcript that is full of inline images.

Each old turn has one 12 MB image, and new turns have none. The hook is timed warm. At its first run
the file is unread, and it must capture the new turn within its time budget while it catches up.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from lintai.hooks.handler import handle
from lintai.store.disk_usage import disk_bytes
from metrics.bench import SCRIPTS, Bench, bench, print_table

IMAGE_BYTES = 9_000_000
STOPS, LAST_STOPS = 20, 5
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def add_turn(path: Path, number: int, has_image: bool) -> None:
    asked = [{"type": "text", "text": f"What is wrong with screen {number}?"}]
    if has_image:
        image = base64.b64encode(os.urandom(IMAGE_BYTES)).decode()
        asked.append({"type": "image", "image_url": f"data:image/png;base64,{image}"})
    said = [{"type": "Text", "text": "The margin."}]
    events: list[dict[str, object]] = [
        {"type": "task_started"},
        {"type": "item_completed", "item": {"type": "UserMessage", "content": asked}},
        {"type": "item_completed", "item": {"type": "AgentMessage", "content": said}},
    ]
    with path.open("a") as file:
        for event in events:
            row = {"type": "event_msg", "payload": event | {"turn_id": str(number)}}
            print(json.dumps(row), file=file)


def stop_hook(here: Bench, path: Path) -> float:
    payload = json.dumps({"session_id": "s", "transcript_path": str(path)}).encode()
    request = ("codex", "stop", "", str(here.repo), {}, payload, time.monotonic() + 2)
    started = time.perf_counter()
    assert not handle(request, lambda _project: here.store, lambda _answer: None)
    return (time.perf_counter() - started) * 1000


def imported(here: Bench, path: Path) -> tuple[float, int]:
    """Imports the file. Returns the seconds taken and the peak resident memory in bytes."""
    started = time.perf_counter()
    argv = [SCRIPTS / "lintai", "import", "--provider", "codex", path]
    with subprocess.Popen(argv, cwd=here.repo, env=here.env, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * MAXRSS_UNIT


def measure(images: int) -> list[str]:
    with bench() as here:
        path, stops = here.home / "rollout.jsonl", []
        for number in range(images + 1):
            add_turn(path, number, number < images)
        seconds, peak = imported(here, path)
        for number in range(images + 1, images + 1 + STOPS):
            add_turn(path, number, False)
            stops.append(stop_hook(here, path))
        assert len(here.store.log.read(types=["TurnCaptured"])) == images + 1 + STOPS
        sizes = (path.stat().st_size, peak, disk_bytes(here.store))
        rollout, memory, store = (f"{size / 1e6:,.1f} MB" for size in sizes)
        hooks = (f"{ms:.0f} ms" for ms in (max(stops), median(stops[-LAST_STOPS:])))
        return [rollout, f"{seconds:.1f} s", memory, store, *hooks]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    heading = ["Rollout", "Import", "Its peak memory", "Store", "Slowest Stop", "Stop, caught up"]
    print_table(heading, map(measure, (2, 84)))


if __name__ == "__main__":
    main()
