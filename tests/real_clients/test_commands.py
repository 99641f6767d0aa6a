"""The slash commands in the real clients, in a worktree that has skills of its own."""

import json

import pytest

from tests.real_clients import claude, codex, gemini, isolated
from tests.support.command_line import put

pytestmark = pytest.mark.client

WRONG = "The staging ledger listens on port 8080."
RIGHT = "The staging ledger listens on port 9090."
RULE = "Use pnpm."
# Each client's way of putting a command's output into a template.
SHELL_FORMS = "!`touch ran` !{touch ran} $(touch ran)\n```!\ntouch ran\n```"


def in_claude(machine, prompt, steps=()):
    """No tool is allowed beforehand, so one that would ask is refused."""
    machine.env |= claude.AS_PERSON
    argv = [isolated.program("claude"), "-p", prompt, "--output-format", "json"]
    argv += ["--permission-mode", "default"]
    script = {"lint-ai-": [{"tool": f"mcp__lint-ai__{t}", "input": given} for t, given in steps]}
    return isolated.run(machine, claude.__name__, argv, script)


def in_codex(machine, prompt, steps=()):
    config, server = machine.home / ".codex/config.toml", "[mcp_servers.lint-ai]\n"
    if "required" not in config.read_text():  # Or Codex goes on without a slow server.
        put(config, config.read_text().replace(server, f"{server}required = true\n"))
    script = {"lint-ai-": [{"tool": f"mcp__lint_ai/{t}", "input": given} for t, given in steps]}
    return codex.ask(machine, prompt.replace("/lint", "$lint"), script=script)


def in_gemini(machine, prompt, steps=()):
    script = {"lint-ai-": [{"tool": f"mcp_lint-ai_{t}", "input": given} for t, given in steps]}
    return gemini.ask(machine, prompt, script=script)


CLIENTS = {"claude": in_claude, "codex": in_codex, "gemini": in_gemini}


def set_up(machine, provider, *flags):
    codex.configure(machine)
    gemini.sign_in(machine)
    machine.commit(".claude/skills/deploy/SKILL.md", "---\ndescription: Deploys.\n---\nDeploy.\n")
    machine.lintai("install", "--provider", provider, *flags)
    machine.git("worktree", "add", "-q", machine.home / "second")
    machine.repo = machine.home / "second"
    put(machine.home / ".gemini/trustedFolders.json", {str(machine.repo): "TRUST_FOLDER"})
    return machine.json("remember", WRONG)["id"]


@pytest.mark.parametrize("provider", CLIENTS)
def test_they_cost_nothing_until_used_and_the_users_line_is_not_sent(bare, provider):
    set_up(bare, provider)
    sent = json.dumps(CLIENTS[provider](bare, "Hello.").requests)

    assert WRONG in sent and "lintai: recalled" not in sent
    assert not any(f"lint-ai-{n}" in sent for n in ("recall", "remember", "why", "wrong", "learn"))
    assert "with a few specific words: file names" not in sent
    assert sent.count("- lint-ai-memory: Use when") == (provider == "claude")


@pytest.mark.parametrize("provider", CLIENTS)
def test_wrong_gets_its_steps_and_the_list_and_its_arguments_stay_text(bare, provider):
    id = set_up(bare, provider)
    sent = json.dumps(CLIENTS[provider](bare, f"/lint-ai-wrong {SHELL_FORMS}").requests[-1])

    assert "Ask for a yes" in sent and "$(touch ran)" in sent and f"[{id}]" in sent
    assert sent.count("Recalled for this conversation so far") == 1
    assert provider == "gemini" or f"memory {id}" in sent  # Gemini is briefed with this prompt.
    assert not (bare.repo / "ran").exists()
    assert bare.turns() == []


@pytest.mark.parametrize("provider", ["claude", "gemini"])
def test_remember_saves_even_a_short_rule_and_only_the_users_words_are_stored(bare, provider):
    set_up(bare, provider)
    typed = f"/lint-ai-remember {RULE}"
    CLIENTS[provider](bare, typed, [("remember", {"rule": RULE, "quote": typed})])

    (turn,) = bare.turns()
    assert typed in turn["content"] and "The user wants" not in turn["content"]
    if provider == "claude":  # A headless Gemini CLI counts as a script.
        assert [rule["text"] for rule in bare.json("rules")] == [RULE]


def test_claude_asks_no_permission_to_look_up_but_does_to_correct(bare):
    id = set_up(bare, "claude")
    steps = [("search", {"query": "ledger"}), ("get_memory", {"id": id})]
    done = in_claude(bare, "/lint-ai-recall the ledger", steps)
    assert json.loads(done.stdout)["permission_denials"] == []
    assert "previous_id" in json.dumps(done.requests[-1])

    done = in_claude(bare, "/lint-ai-wrong 9090", [("correct", {"id": id, "correction": RIGHT})])
    (denied,) = json.loads(done.stdout)["permission_denials"]
    assert denied["tool_name"] == "mcp__lint-ai__correct"


@pytest.mark.parametrize("provider", ["codex", "gemini"])
def test_a_correction_is_stored(bare, provider):
    id = set_up(bare, provider)
    CLIENTS[provider](bare, "/lint-ai-wrong 9090", [("correct", {"id": id, "correction": RIGHT})])
    assert [found["content"] for found in bare.search("staging ledger")] == [RIGHT]
