"""Reads what the user decided in a dialog, which Gemini CLI records as a tool's result."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lintai.capture.entries import Entry, Interjection, RequestText
from lintai.clients.conventions import json_object
from lintai.clients.fields import Json, object_of, objects_in, text_of
from lintai.clients.question_tools import answered
from lintai_projections.language.patterns import lazy_pattern

MAX_PLAN_BYTES = 1_000_000
MAX_DRAFTS = 8
_APPROVED = lazy_pattern(
    r"Plan approved\..*\n\nThe approved implementation plan is stored at: (.+)"
)
_FEEDBACK = lazy_pattern(r"Plan rejected\. User feedback: (.+)\n\nThe plan is stored at: ", re.S)


class Decisions:
    """Tracks the Markdown files that the agent writes, as a plan's approval only names its file."""

    def __init__(self, transcript: Path) -> None:
        self._own_folder = transcript.parent.parent
        self._drafts: dict[str, str] = {}  # The latest Markdown files, by name.

    def of(self, tool: str, input: Json, output: str) -> Iterator[Entry]:
        """Yields the decisions in a tool call. Call this for each successful call, in order."""
        name = _file_name(text_of(input, "file_path"))
        if tool == "write_file" and name.endswith(".md"):
            self._drafts = dict(list(self._drafts.items())[-MAX_DRAFTS:])
            self._drafts[name] = text_of(input, "content")
        elif tool == "replace" and name in self._drafts:
            old, draft = text_of(input, "old_string"), self._drafts.pop(name)
            if old and draft.count(old) == 1:  # Otherwise the plan must be read from disk.
                self._drafts[name] = draft.replace(old, text_of(input, "new_string"))
        elif tool == "ask_user":
            answers = object_of(json_object(output), "answers")
            for number, question in enumerate(objects_in(input.get("questions"))):
                yield from answered(question, text_of(answers, str(number)))
        elif tool == "exit_plan_mode":
            if feedback := _FEEDBACK.match(output):
                yield Interjection(feedback[1])
            elif approved := _APPROVED.match(output):
                plan = self._drafts.get(_file_name(approved[1])) or self._read(Path(approved[1]))
                yield RequestText("plan", plan)

    def _read(self, path: Path) -> str:
        """A transcript may name any file, so only a plan in the client's own folder is read."""
        with suppress(OSError, ValueError, RuntimeError):
            path = path.resolve()
            is_plan = path.parent.name == "plans" and path.suffix == ".md"
            if is_plan and path.is_relative_to(self._own_folder.resolve()) and path.is_file():
                with path.open("rb") as file:
                    return file.read(MAX_PLAN_BYTES).decode(errors="replace")
        return ""


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
