"""Figures from clients whose transcripts tell a call and its result in one row, or not at all."""

import json

import pytest

from lintai.base.times import now, rfc3339
from tests.support.gemini import Chat, call
from tests.support.hooks import run_hook
from tests.support.rollout import Rollout


def efficiency(cli, session):
    return cli.json("report", session)["efficiency"]


class TimedRollout(Rollout):
    at = 0

    def write(self, kind, **payload):
        with self.path.open("a") as file:
            row = {"timestamp": rfc3339(self.at), "type": kind, "payload": payload}
            print(json.dumps(row), file=file)


def test_a_tools_time_is_its_own_and_not_the_first_responses_in_gemini(machine, cli):
    cli("record", "start", "--provider", "gemini")
    chat, at = Chat(machine), now()
    search = call("mcp_lint-ai_search", {"query": "cents"}) | {"timestamp": rfc3339(at + 30)}
    read = call("read_many_files", {"include": ["a.py", "b.py", "c.py"]})
    chat.user("Look.", timestamp=rfc3339(at))
    chat.message("gemini", "", timestamp=rfc3339(at + 10), toolCalls=[search])
    chat.message("gemini", "", timestamp=rfc3339(at + 40), toolCalls=[read])
    chat.message("gemini", "Seen.", timestamp=rfc3339(at + 50))
    chat.hook("after-agent", prompt="Look.", prompt_response="Seen.")

    figures = efficiency(cli, chat.session)
    times = [figures[name] for name in ("first_response_ms", "mcp_call_ms", "duration_ms")]
    assert times == [10, 20, 50]
    assert (figures["exploration_calls"], figures["repeated_exploration"]) == (3, 0)


@pytest.mark.parametrize("is_told, call_ms", [(True, 20), (False, None)])
def test_a_call_from_a_codex_script_has_its_time_or_none(machine, cli, is_told, call_ms):
    cli("record", "start", "--provider", "codex")
    rollout = TimedRollout(machine.home / "rollout.jsonl", machine.repo)
    rollout.at = at = now()
    rollout.ask("Look.")
    rollout.at += 30
    item = {"type": "McpToolCall", "id": "exec-1", "server": "lint-ai", "tool": "search"}
    began = {"started_at_ms": at + 10} if is_told else {}
    rollout.event("item_completed", turn_id=rollout.turn, item=item, **began)
    rollout.answer("Seen.")
    rollout.hook(machine, "stop", last_assistant_message="Seen.")

    figures = efficiency(cli, rollout.id)
    assert (figures["mcp_calls"], figures["mcp_call_ms"]) == (1, call_ms)


def test_without_a_transcript_neither_times_nor_tools_are_known(machine, cli):
    cli("record", "start", "--provider", "codex")
    payload = {"session_id": "ephemeral", "turn_id": "1", "last_assistant_message": "Tests pass."}
    run_hook("codex", "stop", payload, machine.repo)

    figures = efficiency(cli, "ephemeral")
    assert {figures[name] for name in ("duration_ms", "first_response_ms", "tool_calls")} == {None}
