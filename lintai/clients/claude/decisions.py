"""Reads what the user decided in a dialog, which Claude Code records as a tool's result."""

import re
from collections.abc import Iterator

from lintai.capture.entries import Entry, Interjection, RequestText, ToolCall
from lintai.clients.claude.wrappers import typed_text
from lintai.clients.fields import Json, object_of, objects_in, text_of
from lintai.clients.question_tools import answered
from lintai_projections.language.patterns import lazy_pattern

REJECTED = "The user doesn't want to"
_FEEDBACK = lazy_pattern(
    r"(?:reason for the rejection|the user said):\s*(.+?)(?:\n\nNote: |\Z)", re.S
)
# The client writes this when the user wants to discuss the questions. It lists the answers so far.
_WANTS_TO_TALK = ("The user wants to clarify these questions", "The user has indicated they have")
_LISTED_ANSWER = lazy_pattern(r'^- "(.*)"\n  Answer: (.*)', re.M)
_NO_ANSWERS = ("[No preference]", "(no option selected)", "(notes only)")
_APPROVED = "User has approved"
_APPROVED_PLAN = lazy_pattern(r"^## Approved Plan[^\n]*:\n", re.M)
DIALOGS = ("AskUserQuestion", "ExitPlanMode")


def accepted(call: ToolCall, output: str, result: Json) -> Iterator[Entry]:
    """Yields the approved plan or the user's answers.

    `call` is one of the `DIALOGS`, and `result` is its row's `toolUseResult`.
    """
    if call.name == "ExitPlanMode":
        if output.startswith(_APPROVED) and not result.get("isAgent"):
            echoed = "".join(_APPROVED_PLAN.split(output, maxsplit=1)[1:])
            # The user may have edited the plan, so the call's input is the last resort.
            yield RequestText(
                "plan", text_of(result, "plan") or echoed or text_of(call.input, "plan")
            )
    elif "afkTimeoutMs" not in result:  # With that field, the dialog timed out unanswered.
        answers, annotations = object_of(result, "answers"), object_of(result, "annotations")
        for question in objects_in(call.input.get("questions")):
            asked = text_of(question, "question")
            answer, annotation = text_of(answers, asked), object_of(annotations, asked)
            if answer in _NO_ANSWERS or annotation.get("unanswered"):
                answer = ""
            yield from answered(question, answer, text_of(annotation, "notes"))
        if response := text_of(result, "response"):
            yield Interjection(response)


def rejected(call: ToolCall | None, output: str) -> Iterator[Entry]:
    if not (output.startswith(REJECTED) and (feedback := _FEEDBACK.search(output))):
        return
    if not feedback[1].startswith(_WANTS_TO_TALK):
        yield Interjection(typed_text(feedback[1]))
    elif call:
        answers = dict(_LISTED_ANSWER.findall(output))
        for question in objects_in(call.input.get("questions")):
            yield from answered(question, answers.get(text_of(question, "question"), ""))
