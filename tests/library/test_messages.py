"""Messages as OpenAI's and Anthropic's APIs have them."""

import pydantic
import pytest

from lintai import LintaiError, Message, RequestConflict
from tests.support.serving import stored_bytes

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,UNKEPT"}}
CHAT_COMPLETIONS = [
    {"role": "system", "content": "UNKEPT"},
    {"role": "developer", "content": [{"type": "text", "text": "UNKEPT"}]},
    {"role": "user", "content": [{"type": "text", "text": "Is it warm?"}, IMAGE]},
    {"role": "assistant", "content": None, "tool_calls": [CALL], "refusal": None, "new": None},
    {"role": "tool", "tool_call_id": "c1", "content": "UNKEPT" * 200_000},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "assistant", "content": "It is.", "annotations": [], "reasoning_content": "UNKEPT"},
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Is it warm?"}]},
    {"type": "reasoning", "id": "r1", "summary": [{"type": "summary_text", "text": "UNKEPT"}]},
    {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c1", "output": "UNKEPT"},
    {
        "type": "message",
        "id": "m1",
        "status": "completed",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "It is.", "annotations": []}],
    },
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Is it warm?", "cache_control": {}}]},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "input": {"a": "UNKEPT"}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "UNKEPT"}]},
    {
        "id": "m1",
        "type": "message",
        "model": "m",
        "stop_reason": "end_turn",
        "usage": {},
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "UNKEPT"}, {"type": "text", "text": "It is."}],
    },
]


@pytest.mark.parametrize(
    ("messages", "places", "parts"),
    [(CHAT_COMPLETIONS, [2, 6], 1), (RESPONSES, [0, 4], 0), (ANTHROPIC, [0, 3], 1)],
    ids=["chat completions", "responses", "anthropic"],
)
def test_what_was_said_is_kept_and_the_rest_is_counted(either, user, messages, places, parts):
    added = either.add(messages, user_id=user, request_id="r")
    assert (len(added.ids), added.skipped) == (len(messages), len(messages) - 2)
    assert added.skipped_parts == parts
    texts = {at: either.get(id, user_id=user).content for at, id in enumerate(added.ids) if id}
    assert texts == dict(zip(places, ["Is it warm?", "It is."], strict=True))
    assert either.add(messages, user_id=user, request_id="r") == added
    assert len(either.list(user_id=user)) == 2


def test_nothing_that_was_skipped_reaches_the_disk(memory, folder):
    memory.add([*CHAT_COMPLETIONS, *RESPONSES, *ANTHROPIC])
    assert b"Is it warm?" in stored_bytes(folder) and b"UNKEPT" not in stored_bytes(folder)


def test_a_request_of_only_skipped_messages_succeeds_unless_its_id_was_used(memory):
    skipped = [Message("system", "Be brief."), Message("user", " \n")]
    assert memory.add(skipped, request_id="r").ids == (None, None)
    memory.add("Hello.", request_id="r")
    with pytest.raises(RequestConflict):
        memory.add(skipped, request_id="r")


@pytest.mark.parametrize("other", [{"agent_id": "b"}, {"metadata": {"a": 2}}, {"metadata": None}])
def test_a_retry_with_other_labels_is_a_conflict(memory, other):
    first = {"request_id": "r", "agent_id": "a", "metadata": {"a": 1, "b": 2}}
    added = memory.add("Hello.", **first)
    assert memory.add("Hello.", **first | {"metadata": {"b": 2, "a": 1}}) == added
    with pytest.raises(RequestConflict):
        memory.add("Hello.", **first | other)


def test_an_sdks_object_is_read_and_one_without_a_role_is_refused(memory):
    reply = pydantic.create_model("Reply", role=str, content=list, refusal=(str | None, None))
    parts = ["One.", {"type": "text", "text": "Two."}]
    (id,) = memory.add([reply(role="assistant", content=parts)]).ids
    assert memory.get(id).content == "One.\n\nTwo."
    with pytest.raises(LintaiError, match=r"messages\[0\]\.role: Required"):
        memory.add([{"type": "human", "content": "Hello."}])
