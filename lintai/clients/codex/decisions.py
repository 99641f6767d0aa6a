"""The user's answers to Codex's questions."""

from collections.abc import Iterator, Mapping

from lintai.capture.entries import RequestText
from lintai.clients.conventions import json_object, json_objects
from lintai.clients.fields import Json, object_of, objects_in, strings_in, text_of
from lintai.clients.question_tools import answered

# The first tool waits for the answers. Answers to the second arrive later, as a user message.
ASKS, ASKS_ASYNC = "request_user_input", "request_user_input_async"
REPLY_TAG = "send_user_message_question_reply"
APPROVAL = "Implement the plan."  # What the client sends when the user accepts a proposed plan.
_NOTE = "user_note: "
_OTHER = "None of the above"


def answers(input: Json, output: str) -> Iterator[RequestText]:
    given = object_of(json_object(output), "answers")
    for question in objects_in(input.get("questions")):
        said = strings_in(object_of(given, text_of(question, "id")).get("answers"))
        if len(said) > 1 and said[0] == _OTHER:
            del said[0]
        if not (question.get("isSecret") or question.get("is_secret")):
            yield from answered(question, *(text.removeprefix(_NOTE) for text in said))


def replies(message: str, asked: Mapping[str, Json]) -> list[RequestText]:
    """Returns the answers in a message. `asked` has the known questions, by their text."""
    _, is_reply, body = message.partition(f"<{REPLY_TAG}>")
    parts: list[RequestText] = []
    for reply in json_objects(body.rpartition(f"</{REPLY_TAG}>")[0]) if is_reply else ():
        question = text_of(reply, "question")
        parts += answered(asked.get(question, reply), text_of(reply, "answer"))
    return parts
