"""Checks that the time to process hostile text is proportional to its size.

Each piece is repeated to two sizes, and the worst pieces are then tried at two larger sizes. Linear
work grows with the size, and quadratic work with its square.
"""

import argparse
import io
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn_reader import Reader
from lintai.clients import adapter_for
from lintai.recall.ranking.dates import named_spans
from metrics.bench import START, print_table
from metrics.hostile import DATE_PIECES, TEXT_PIECES

FACTOR = 8
# Sizes in characters. Below `CONFIRMED`, a text just over a truncation limit can look superlinear.
SCREENED, CONFIRMED = 2500, 48_000
SUSPECTS = 3
# Shorter times are mostly noise.
LEAST_SECONDS = 0.002
OPENINGS = ("", 'password="')
Row = dict[str, object]


def claude(text: str) -> Iterator[Row]:
    yield {"type": "user", "uuid": "1", "message": {"content": text}}
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": text}}
    yield {"type": "assistant", "message": {"content": [{"type": "text", "text": text}, call]}}
    result = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": text}
    yield {"type": "user", "message": {"content": [result]}}


def codex(text: str) -> Iterator[Row]:
    yield {"type": "message", "role": "user", "content": text}
    for name in ("shell", "apply_patch"):
        given = {"command": text}
        yield {"type": "function_call", "call_id": name, "name": name, "arguments": given}
        yield {"type": "function_call_output", "call_id": name, "output": text}
    yield {"type": "message", "role": "assistant", "content": text}


def gemini(text: str) -> Iterator[Row]:
    yield {"type": "user", "id": "1", "content": text}
    result = [{"functionResponse": {"response": {"output": text}}}]
    call = {"name": "run_shell_command", "args": {"command": text}, "result": result}
    calls = [call | {"id": status, "status": status} for status in ("success", "error")]
    yield {"type": "gemini", "id": "2", "content": text, "toolCalls": calls}


def agy(text: str) -> Iterator[Row]:
    yield {"type": "USER_INPUT", "content": text}
    calls = [{"name": "run_command", "args": {"CommandLine": text}}]
    yield {"type": "PLANNER_RESPONSE", "content": text, "tool_calls": calls}
    yield {"type": "RUN_COMMAND", "source": "MODEL", "status": "ERROR", "content": text}


def copilot(text: str) -> Iterator[Row]:
    yield {"type": "user.message", "data": {"content": text, "transformedContent": text}}
    for name, given in (("bash", {"command": text}), ("apply_patch", text)):
        yield {"type": "tool.execution_start", "data": {"toolName": name, "arguments": given}}
        done = {"success": True, "result": {"content": text}}
        yield {"type": "tool.execution_complete", "data": done}
    yield {"type": "assistant.message", "data": {"content": text}}


class _File(io.BytesIO):
    name = "transcript.jsonl"


def capture(rows: Callable[[str], Iterator[Row]], text: str) -> None:
    """Captures a turn that uses the text as its prompt, answer, command and error output."""
    file = _File("".join(json.dumps(row) + "\n" for row in rows(text)).encode())
    reader = Reader(file, adapter_for(rows.__name__).translate, 0, START)
    for turn in filter(None, [*reader, reader.last]):
        make_record(turn, Redactor(excluded=["*.pem"]), PurePath("/project"))


def parse_times(text: str) -> None:
    for parse in (times.parse_time, times.parse_age):
        with suppress(LintaiError):
            parse(text)


def seconds(work: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    work(text)
    return time.process_time() - started


def growth(work: Callable[[str], object], opening: str, piece: str, size: int) -> float:
    small, large = (opening + piece * (size // len(piece) * n) for n in (1, FACTOR))
    return seconds(work, large) / max(seconds(work, small), LEAST_SECONDS)


def worst(name: str, work: Callable[[str], object], pieces: Sequence[str]) -> list[str]:
    texts = [(opening, piece) for opening in OPENINGS for piece in pieces]
    suspects = sorted(texts, key=lambda text: -growth(work, *text, SCREENED))[:SUSPECTS]
    ratio = max(growth(work, *text, CONFIRMED) for text in suspects)
    return [name, str(len(texts)), f"{ratio:.1f}x"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    readers = (claude, codex, gemini, agy, copilot)
    works = [
        ("Redaction", Redactor(excluded=["*.pem"]), TEXT_PIECES),
        *((f"Transcripts: {r.__name__}", partial(capture, r), TEXT_PIECES) for r in readers),
        ("Dates in a query", lambda text: named_spans(text, START), DATE_PIECES),
        ("Times and ages", parse_times, DATE_PIECES),
    ]
    heading = ["Of", "Texts", f"Worst growth for {FACTOR}x the text"]
    print_table(heading, (worst(*work) for work in works))


if __name__ == "__main__":
    main()
