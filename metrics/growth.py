"""Measures how cost grows with the store, a transcript's size, and a server's conversations.

Times are CPU times, so other work on the machine matters little. Linux only.
"""

import argparse
import base64
import json
import marshal
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lintai.base.hook_protocol import ANSWER, GREETING
from lintai.base.locate import socket_path
from lintai.store.disk_usage import disk_bytes
from metrics import filler
from metrics.bench import SCRIPTS, Bench, bench, print_table

SIZES = (10_000, 100_000)
ROW_BYTES, ROWS = 12_000_000, 84
WIDE = "🚀\n"  # One emoji makes Python keep four bytes for each character.
CONVERSATIONS = (100, 500, 1000, 1500)
TURNS_A_CONVERSATION = 2
_QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory.


def cost(here: Bench, *arguments: str | Path) -> Cost:
    argv = [SCRIPTS / "lintai", *arguments]
    with subprocess.Popen(argv, cwd=here.repo, env=here.env, **_QUIET) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def store_of(turns: int) -> dict[str, float]:
    with bench() as here:
        folder = [here.transcript(session) for session in filler.sessions(turns)][-1].parent
        imported = cost(here, "import", folder)
        assert len(here.store.log.read(types=["TurnCaptured"])) == turns
        here.store.close()
        disk = disk_bytes(here.store) / 1e6
        return {
            "Import, s": imported.seconds,
            "Rebuild, s": cost(here, "rebuild").seconds,
            "Disk, MB": disk,
        }


def store() -> None:
    small, large = map(store_of, SIZES)
    rows = ([name, small[name], large[name], f"{large[name] / small[name]:.1f}x"] for name in small)
    print_table(["", *(f"{turns:,} turns" for turns in SIZES), "Growth"], rows)


Rows = Iterator[tuple[str, object]]


def pasted_images(number: int) -> Rows:
    data = base64.b64encode(os.urandom(ROW_BYTES * 3 // 4)).decode()
    image = {"type": "image", "source": {"type": "base64", "data": data}}
    yield "user", [image, {"type": "text", "text": f"What is wrong with screen {number}?"}]
    yield "assistant", "The margin is too wide."


def tool_output(number: int) -> Rows:
    yield from [("user", "Read all the logs.")] * (number == 0)
    output = WIDE + _log(number)
    call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": "cat log"}}
    yield "assistant", [call]
    yield "user", [{"type": "tool_result", "tool_use_id": str(number), "content": output}]


def written_files(number: int) -> Rows:
    yield from [("user", "Write all the fixtures.")] * (number == 0)
    given = {"file_path": f"{number}.log", "content": _log(number)}
    yield "assistant", [{"type": "tool_use", "id": str(number), "name": "Write", "input": given}]


def pasted_logs(number: int) -> Rows:
    yield "user", WIDE + _log(number)
    yield "assistant", "The worker restarts too often."


def _log(number: int) -> str:
    row = f"worker {number} served /cart in 12 ms\n"
    return row * (ROW_BYTES // (len(row) + 1))


SHAPES: dict[str, Callable[[int], Rows]] = {
    "An image in each prompt": pasted_images,
    "A pasted log in each prompt": pasted_logs,
    "Tool output, all in one turn": tool_output,
    "Written files, all in one turn": written_files,
}


def transcript_of(shape: str) -> list[str]:
    with bench() as here:
        path = here.home / "large.jsonl"
        with path.open("w") as file:
            rows = (row for number in range(ROWS) for row in SHAPES[shape](number))
            for number, (role, content) in enumerate(rows):
                row = {"type": role, "uuid": str(number), "message": {"content": content}}
                print(json.dumps(row), file=file)
        spent = cost(here, "import", path)
        assert here.store.log.last(["TurnCaptured"])
        sizes = (path.stat().st_size / 1e6, spent.megabytes, disk_bytes(here.store) / 1e6)
        return [shape, *(f"{size:,.0f} MB" for size in sizes), f"{spent.seconds:.1f} s"]


def transcript() -> None:
    heading = ["Each 12 MB row is", "Transcript", "Peak memory", "Store", "Import"]
    print_table(heading, map(transcript_of, SHAPES))


def warm_hook(here: Bench, event: str, session: str, **fields: str) -> None:
    """Calls the server as the installed hook does. On a busy machine, that hook might time out."""
    path = here.home / "transcripts" / f"{session}.jsonl"
    payload = json.dumps({"session_id": session, "transcript_path": str(path), **fields}).encode()
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(socket_path(str(here.repo.resolve())))
        assert server.recv(len(GREETING)) == GREETING
        request = ("claude", event, "", str(here.repo), {}, payload, time.monotonic() + 30)
        server.sendall(marshal.dumps(request))
        server.shutdown(socket.SHUT_WR)
        assert b"".join(iter(lambda: server.recv(65536), b"")).startswith(ANSWER)


def footprints() -> Iterator[list[object]]:
    with bench() as here:
        here.env["TMPDIR"] = os.environ.get("TMPDIR", "")
        with here.server() as server:
            yield from _conversations(here, Path(f"/proc/{server.pid}"))


def _conversations(here: Bench, process: Path) -> Iterator[list[object]]:
    while not os.path.exists(socket_path(str(here.repo.resolve()))):
        time.sleep(0.1)
    for count, session in enumerate(
        filler.sessions(CONVERSATIONS[-1] * filler.TURNS_PER_SESSION), 1
    ):
        warm_hook(here, "session-start", session.id)
        for done, turn in enumerate(session.turns[:TURNS_A_CONVERSATION], 1):
            warm_hook(here, "user-prompt-submit", session.id, prompt=turn.prompt)
            here.transcript(session._replace(turns=session.turns[:done]))
            warm_hook(here, "stop", session.id, last_assistant_message=turn.answer)
        warm_hook(here, "session-end", session.id)
        if count in CONVERSATIONS:
            time.sleep(2)  # The server runs its maintenance.
            assert len(here.store.log.read(types=["TurnCaptured"])) == count * TURNS_A_CONVERSATION
            pages = int((process / "statm").read_text().split()[1])
            files, threads = (len(os.listdir(process / name)) for name in ("fd", "task"))
            yield [count, f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB", files, threads]


def server() -> None:
    print_table(["Conversations", "Resident", "Open files", "Threads"], footprints())


def main() -> None:
    parts = {part.__name__: part for part in (store, transcript, server)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="Default: all.")
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        parts[name]()


if __name__ == "__main__":
    main()
