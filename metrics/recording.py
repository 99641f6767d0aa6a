"""Measures what recording adds to the Stop hook's time and to the store's size.

Two projects, one of them recording, take the same turns in alternation. The time is the handler's
CPU time as in a warm hook, with the maintenance that follows its answer.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import lintai
from lintai.base.times import now, rfc3339
from lintai.hooks.handler import handle
from lintai.store.disk_usage import disk_bytes
from metrics.bench import Bench, bench, print_table

RESULT_CHARS = 4000
# Real source code stands in for tool output.
SOURCE = "".join(path.read_text() for path in sorted(Path(lintai.__file__).parent.rglob("*.py")))


def rows(turn: int, calls: int) -> Iterator[str]:
    messages: list[tuple[str, object]] = [("user", f"Look into problem {turn}.")]
    for call in range(calls):
        id, at = f"{turn}-{call}", (turn * calls + call) * RESULT_CHARS % (len(SOURCE) // 2)
        use = {"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": f"m{call}.py"}}
        output = SOURCE[at : at + RESULT_CHARS]
        result = {"type": "tool_result", "tool_use_id": id, "content": output}
        messages += [("assistant", [use]), ("user", [result])]
    messages.append(("assistant", f"Problem {turn} was a float."))
    for number, (role, content) in enumerate(messages):
        message = {"content": content, "usage": {"input_tokens": 9, "output_tokens": 9}}
        row = {"type": role, "uuid": f"{turn} {number}", "timestamp": rfc3339(now())}
        yield json.dumps(row | {"message": message}) + "\n"


def stop_hook(here: Bench, turn: int, calls: int) -> float:
    path = here.home / "transcript.jsonl"
    with path.open("a") as file:
        file.writelines(rows(turn, calls))
    payload = json.dumps({"session_id": "s", "transcript_path": str(path)}).encode()
    request = ("claude", "stop", "", str(here.repo), {}, payload, time.monotonic() + 2)
    started = time.process_time()
    assert not handle(request, lambda _project: here.store, lambda _answer: None)
    return (time.process_time() - started) * 1000


def measure(turns: int, calls: int) -> list[str]:
    with bench() as plain, bench() as recording:
        recording.memory().set_recording(True)
        pairs = [[stop_hook(b, turn, calls) for b in (plain, recording)] for turn in range(turns)]
        off, on = (median(column) for column in zip(*pairs[-turns // 4 :], strict=True))
        for here in (plain, recording):
            here.memory().flush()
            here.store.close()
        added = (disk_bytes(recording.store) - disk_bytes(plain.store)) / turns
        return [str(calls), str(turns), f"{off:.0f} ms", f"{on:.0f} ms", f"{added / 1000:.0f} kB"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    heading = ["Tool calls a turn", "Turns", "Not recording", "Recording", "On disk, a turn"]
    print_table(heading, [measure(*size) for size in ((40, 0), (40, 10), (400, 10), (8, 300))])


if __name__ == "__main__":
    main()
