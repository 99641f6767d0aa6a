"""The installed hook: `lintai-hook PROVIDER EVENT [PROJECT]`.

The relay sends the payload to the project's MCP server if that is running (a warm hook). Otherwise
it runs the same handler in a child process (a cold hook). The relay itself only waits, so a timer
can always interrupt it at the time limit. Whatever happens, it prints JSON and exits 0.

Start-up is most of a warm hook's cost, so import only modules that Python has built in.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys
import time

from lintai import WINDOWS_REFUSAL
from lintai.base.hook_protocol import (
    ANSWER,
    FAULT,
    GREETING,
    NEW_LINE,
    NOTHING,
    RESERVE_MS,
    OutOfTime,
    Request,
    budget_ms,
)
from lintai.base.locate import is_private, locate, socket_path, store_of

GREETING_SECONDS = 0.05
MAX_PAYLOAD_BYTES = 32_000_000
DIED = "The hook's process crashed or was killed. The next hook captures what it missed."


def main(arguments: list[str] | None = None) -> None:
    if sys.platform == "win32":  # It has no SIGALRM, fork or Unix sockets.
        _print_error(WINDOWS_REFUSAL)
        print(NOTHING.decode())
        sys.exit(0)
    answer = NOTHING
    try:
        answer = _answer(sys.argv[1:] if arguments is None else arguments)
    except OutOfTime:
        _print_error(f"no answer within {budget_ms()} ms (LINT_AI_HOOK_TIMEOUT_MS)")
    except BaseException as error:
        _print_error(f"the hook failed ({type(error).__name__})")
    _finish(answer)


def _finish(answer: bytes) -> None:
    try:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        answer, _, fault = answer.partition(FAULT)
        if fault:
            _print_error(fault.decode())
        sys.stdout.buffer.write(answer.replace(NEW_LINE, b"\n") + b"\n")
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # Nothing needs Python's own shutdown, which takes 2 ms.


def _answer(arguments: list[str]) -> bytes:
    if len(arguments) not in (2, 3):
        _print_error("usage: lintai-hook PROVIDER EVENT [PROJECT]")
        return NOTHING
    if (replay := os.environ.get("LINT_AI_REPLAY")) and arguments[2:] != [replay]:
        return NOTHING  # During a replay, only the hooks that name its checkout may run.
    seconds = (budget_ms() - RESERVE_MS) / 1000
    deadline = time.monotonic() + seconds
    _signal.signal(_signal.SIGALRM, _raise_out_of_time)
    _signal.setitimer(_signal.ITIMER_REAL, seconds)
    provider, hook, project = (*arguments, "")[:3]
    forwarded = ("LINT_AI_", "CLAUDE_PROJECT_DIR", "COPILOT_HOME", "COPILOT_HOOK_DIR")
    env = {name: os.environ[name] for name in os.environ if name.startswith(forwarded)}
    cwd = _cwd()
    # The project is guessed here without parsing the payload. The handler makes the final choice,
    # and a server declines a request for another project.
    start = os.path.join(cwd, project or env.get("CLAUDE_PROJECT_DIR", ""))
    root, checkout, _, shared = locate(start)
    try:
        request = provider, hook, project, cwd, env, _read_payload(), deadline
        if (answer := _ask_server(root, request)) is not None:
            return answer
        from lintai.hooks import cold

        return cold.run(request)
    except OutOfTime:
        _log_error(store_of(root, checkout, shared), hook, f"Timed out at {budget_ms()} ms.")
        raise
    except ChildProcessError:
        _log_error(store_of(root, checkout, shared), hook, DIED)
        _print_error(DIED)
        return NOTHING


def _log_error(store: str, hook: str, fault: str) -> None:
    from pathlib import Path

    from lintai.store import error_log

    error_log.record(Path(store), hook[:40], fault)


def _ask_server(root: str, request: Request) -> bytes | None:
    """Returns the MCP server's answer, or None if the hook must run cold."""
    server = _socket.socket(_socket.AF_UNIX)
    try:
        path = socket_path(root)
        if not is_private(os.path.dirname(path)):
            return None
        server.settimeout(GREETING_SECONDS)
        server.connect(path)
        if server.recv(len(GREETING)) != GREETING:
            return None
        server.settimeout(None)
        server.sendall(marshal.dumps(request))
        server.shutdown(_socket.SHUT_WR)
        reply = b""
        while not reply.endswith(b"\n") and (chunk := server.recv(65536)):
            reply += chunk
        return reply[1:-1] if reply.startswith(ANSWER) and reply.endswith(b"\n") else None
    except OSError:
        return None
    finally:
        server.close()


def _read_payload() -> bytes:
    """Reads stdin to its end. Returns nothing if the payload is over the size limit."""
    chunks, size = [], 0
    while chunk := os.read(0, 1 << 20):
        if (size := size + len(chunk)) <= MAX_PAYLOAD_BYTES:
            chunks.append(chunk)
    return b"".join(chunks) if size <= MAX_PAYLOAD_BYTES else b""


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:  # The agent has deleted its working directory.
        return os.sep


def _raise_out_of_time(*_: object) -> None:
    raise OutOfTime


def _print_error(message: str) -> None:
    try:  # noqa: SIM105  contextlib is not built in.
        os.write(2, f"lintai: {message}\n".encode())
    except OSError:
        pass
