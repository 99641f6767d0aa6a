"""Hooks that are missed or killed, and text that is awkward to carry."""

import json

import pytest

from tests.support.command_line import put
from tests.support.server import eventually, processes_of
from tests.support.stores import DECISION, captured, needs_proc


@needs_proc
@pytest.mark.parametrize("ending", ["omitted", "killed"])
def test_the_next_conversation_picks_up_what_a_session_end_missed(machine, talk, ending):
    first = talk()
    first.start()
    first.turn("Polish the lantern.", "Polished.")
    first.write(DECISION, "Understood.")
    if ending == "killed":
        # With this scope the hook's child runs git before it captures. This git kills them both.
        git = put(machine.home / "bin/git", "#!/bin/sh\nkill -9 $(cat ~/hook.pid) $PPID\n")
        git.chmod(0o755)
        env = {"PATH": f"{git.parent}:{machine.env['PATH']}", "LINT_AI_SCOPE": "branch"}
        with machine.start("lintai-hook", "claude", "session-end", **env) as hook:
            put(machine.home / "hook.pid", str(hook.pid))
            hook.communicate(json.dumps(first.payload()).encode())
        assert hook.returncode == -9
        eventually(lambda: not processes_of(machine))

    assert "integer cents" in talk().start()
    assert captured(machine) == ["Polish the lantern.", DECISION]


def test_the_installed_session_end_hook_has_time_for_its_budget(bare):
    bare.lintai("install")
    settings = json.loads((bare.home / ".claude/settings.json").read_text())

    assert settings["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] >= 2


def test_text_is_utf_8_whatever_the_code_page(machine, talk):
    def hook(event, payload):
        stdin = json.dumps(payload, ensure_ascii=False)
        done = machine.run("lintai-hook", "claude", event, stdin=stdin, PYTHONIOENCODING="cp1252")
        return str(json.loads(done.stdout))

    first, answer = talk(), "Деньги храним в копейках."
    first.user("Как хранить деньги?")
    hook("stop", first.payload(prompt_id=first.prompt_id, last_assistant_message=answer))

    assert answer in hook("user-prompt-submit", talk().payload(prompt=answer))


def test_lone_surrogates_are_replaced_and_later_turns_flow(machine, talk):
    cut = talk()
    cut.turn("The lantern \udc88 flickers \ud83d", "Replaced the wick \ud83d of the lantern.")
    cut.turn(DECISION, "Understood.")

    assert "wick" in talk().ask("The lantern \ud83d flickers, was the wick replaced?")
    first, second = captured(machine)
    assert first.replace("\ufffd", "?") == "The lantern ? flickers ?"
    assert second == DECISION
