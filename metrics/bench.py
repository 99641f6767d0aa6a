"""The benchmarks' shared setup: a throw-away project, filled through lintai's own code."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, groupby
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from lintai.base.project import find_project
from lintai.base.times import rfc3339
from lintai.capture.importer import Transcript
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai_events.bodies import DocumentAdded
from metrics.datasets import Message

DATA = Path(__file__).parent / "data"
SCRIPTS = Path(sysconfig.get_path("scripts"))
START = 1_760_000_000_000
MINUTE = 60_000
# People do not send prompts back to back. The server runs its maintenance in between.
PAUSE_SECONDS = 0.1
# The server waits for 3 seconds before it loads what a search needs.
WARM_UP_SECONDS = 5


class Turn(NamedTuple):
    prompt: str
    answer: str
    files: Sequence[str] = ()


class Session(NamedTuple):
    id: str
    turns: Sequence[Turn]
    at: int = START


class Timing(NamedTuple):
    hook: float  # In seconds, for the whole process.
    python: float  # The same for `python -c pass`, run just before or after it.
    answer: bytes

    @property
    def has_injected(self) -> bool:
        return b'"additionalContext"' in self.answer


class Bench:
    """A git repository with its own home folder.

    Each data set to compare is a scope in its store.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.repo = home / "project"
        self.env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "TZ": "UTC"}
        self.repo.mkdir()
        author = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
        self.run("git", "init", "-q")
        self.run("git", *author, "commit", "-q", "--allow-empty", "-m", "Start")
        self.store = Store(find_project(self.repo))
        self.store.create()
        self._is_hook_first = cycle((False, True))

    def run(self, *argv: str | Path, stdin: bytes = b"", **env: str) -> bytes:
        options: dict[str, Any] = {"cwd": self.repo, "env": self.env | env, "check": True}
        return subprocess.run(argv, input=stdin, capture_output=True, **options).stdout

    def memory(self, scope: str = "project", **env: str) -> MemoryService:
        return MemoryService(self.store, "claude", {"LINT_AI_SCOPE": scope, **env})

    def add_messages(self, scope: str, messages: Iterable[Message]) -> dict[str, Message]:
        """Stores the messages, and returns them by document id."""
        memory, added = self.memory(scope), {}
        for session, group in groupby(messages, lambda message: message.session):
            own = [message for message in group if message.text.strip()]
            bodies = (
                DocumentAdded(
                    at=message.at,
                    content=memory.redact(message.text),
                    concept="message",
                    role="user" if message.role == "user" else "assistant",
                    speaker=message.speaker,
                )
                for message in own
            )
            added |= zip((d.id for d in memory.add(bodies, session)), own, strict=True)
        return added

    def import_sessions(self, scope: str, sessions: Iterable[Session]) -> None:
        self.import_files(scope, [self.transcript(session) for session in sessions])

    def import_files(self, scope: str, paths: Iterable[Path]) -> None:
        self.memory(scope).import_transcripts(map(Transcript, paths))

    def transcript(self, session: Session) -> Path:
        """Writes the session's transcript as Claude Code would, and returns its path."""
        path = self.home / "transcripts" / f"{session.id}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(self.rows(session)))
        return path

    def rows(self, session: Session) -> Iterator[str]:
        for number, turn in enumerate(session.turns):
            messages: list[tuple[str, object]] = [("user", turn.prompt)]
            for file in turn.files:
                edit = {"name": "Edit", "input": {"file_path": str(self.repo / file)}}
                messages.append(("assistant", [{"type": "tool_use", "id": file, **edit}]))
                messages.append(("user", [{"type": "tool_result", "tool_use_id": file}]))
            messages.append(("assistant", [{"type": "text", "text": turn.answer}]))
            for place, (role, content) in enumerate(messages):
                at = session.at + number * MINUTE
                row = {
                    "type": role,
                    "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session.id} {at} {place}")),
                    "sessionId": session.id,
                    "cwd": str(self.repo),
                    "timestamp": rfc3339(at),
                    "message": {"role": role, "content": content},
                }
                yield json.dumps(row) + "\n"

    def prompt_payload(self, prompt: str) -> bytes:
        """Returns the hook's input for the first prompt of a new conversation."""
        payload = {"session_id": str(uuid.uuid4()), "cwd": str(self.repo), "prompt": prompt}
        return json.dumps(payload).encode()

    def told(self, scope: str, prompt: str, **env: str) -> str:
        """Returns the text that the installed prompt hook injects."""
        hook = (SCRIPTS / "lintai-hook", "claude", "user-prompt-submit")
        answer = self.run(*hook, stdin=self.prompt_payload(prompt), LINT_AI_SCOPE=scope, **env)
        return str(json.loads(answer).get("hookSpecificOutput", {}).get("additionalContext", ""))

    def time_hook(self, event: str, payload: bytes) -> Timing:
        """Python and the hook take turns to go first, because the first finds the CPU asleep."""
        answers: list[bytes] = []
        hook = (SCRIPTS / "lintai-hook", "claude", event)
        works: list[Callable[[], object]] = [
            lambda: answers.append(self.run(*hook, stdin=payload)),
            lambda: self.run(sys.executable, "-c", "pass"),
        ]
        seconds = {w: timed(w) for w in (works if next(self._is_hook_first) else works[::-1])}
        return Timing(seconds[works[0]], seconds[works[1]], answers[0])

    @contextmanager
    def warm_server(self) -> Iterator[subprocess.Popen[bytes]]:
        with self.server() as server:
            time.sleep(WARM_UP_SECONDS)
            yield server

    @contextmanager
    def server(self) -> Iterator[subprocess.Popen[bytes]]:
        """Runs the MCP server and completes its handshake. While it runs, hooks are warm."""
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [SCRIPTS / "lintai", "mcp"]
        with subprocess.Popen(command, cwd=self.repo, env=self.env, **pipes) as server:
            assert server.stdin and server.stdout
            client = {"name": "bench", "version": "1"}
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
            request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            server.stdout.readline()
            yield server


@contextmanager
def bench() -> Iterator[Bench]:
    """Yields a new `Bench`, and isolates this process from the user's own settings."""
    with tempfile.TemporaryDirectory(prefix="lintai-bench-") as home:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, TZ="UTC")
        yield Bench(Path(home))


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ratios(timings: Sequence[Timing]) -> tuple[str, str, str]:
    """Returns the hook's median and 95th percentile as ratios to Python's median, and that."""
    hooks, python = sorted(t.hook for t in timings), median(t.python for t in timings)
    slow = hooks[len(hooks) * 95 // 100]
    return f"{median(hooks) / python:.2f}x", f"{slow / python:.2f}x", f"{python * 1000:.1f} ms"


def paired(messages: Iterable[Message], prefix: str = "") -> Iterator[Session]:
    """Groups a chat's messages into turns, each a request with its answer."""
    for session, group in groupby(messages, lambda message: message.session):
        own = list(group)
        turns = [
            Turn(asked.text, said.text) for asked, said in zip(own[::2], own[1::2], strict=False)
        ]
        yield Session(prefix + session, turns, own[0].at)


def load(name: str) -> Any:
    return json.loads((DATA / name).read_bytes())


def invented_sessions() -> list[Session]:
    conversations = load("coding-conversations.json")["conversations"]
    return [Session(c["id"], [Turn(**turn) for turn in c["turns"]]) for c in conversations]


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, ready for the docs."""
    for row in (heading, ["---"] * len(heading), *rows):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
