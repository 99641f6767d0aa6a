"""Lint-AI's flags, through the scripts that take them."""

import json

import pytest

from lintai.cli.lint_ai_flags import translate
from tests.support.command_line import put
from tests.support.conversation import Conversation


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("--claude-code-serve", "mcp --provider claude"),
        ("shop --claude-code-serve", "mcp --provider claude shop"),
        ("--claude-code-hook=stop shop", "hook claude stop shop"),
        ("shop --gemini-cli-hook after-agent", "hook gemini after-agent shop"),
        ("--codex-config=f --codex-install", "install --provider codex --config-file=f"),
        ("--inspect-view records --inspect-index s", "inspect s --inspect-view records"),
        (
            "--session-provider claude-code --replay-session s --replay-enable-lint-ai -- -x",
            "replay s --memory=on --provider claude -- -x",
        ),
        ("--replay-disable-lint-ai --replay-session=s", "replay s --memory=off"),
        (
            "--promote-session s --session-provider=gemini-cli",
            "sessions promote s --provider=gemini",
        ),
        ("remember -- --claude-code-install", "remember -- --claude-code-install"),
    ],
)
def test_flags_translate_in_any_order(given, meant):
    assert translate(given.split()) == meant.split()


def test_every_claude_code_flag_does_its_job(bare):
    config, settings = bare.home / "c.json", bare.home / "s.json"
    skill = put(bare.repo / ".claude/skills/lint-ai-memory/SKILL.md", "Lint-AI's own.")

    def run(*words, script="lint-ai", **options):
        return bare.run(script, *words, cwd=bare.home, **options).stdout

    files = ("--claude-code-config", config, "--claude-code-settings", settings)
    run("--claude-code-install", "shop", "--claude-code-force-skill", *files)
    assert "lintai-hook" in settings.read_text() and "mcp__lint-ai__search" in skill.read_text()

    talk = Conversation(bare)
    talk.write("How do we store money?", "As integer cents.")
    payload = json.dumps(talk.payload(last_assistant_message="As integer cents."))
    assert run("--claude-code-hook", "stop", "shop", stdin=payload) == "{}\n"
    view = ("--inspect-index", "shop/.lint-ai/claude-memory", "--inspect-view", "records")
    assert "integer cents" in run(*view, script="lintai-memory")
    line = run("--claude-code-statusline", *files[2:], stdin=json.dumps({"cwd": str(bare.repo)}))
    assert line == "Lint-AI:ON | Record:OFF\n"

    served = {"command": "lintai-memory", "args": ["--claude-code-serve", str(bare.repo)]}
    put(config, {"mcpServers": {"lint-ai": served}})
    report = run("--claude-code-verify-mcp", "shop", "--mcp-timeout-ms", "60000", *files[:2])
    assert json.loads(report)["diagnostics"]["sessions"] == 1
    assert "integer cents" in run("-C", "shop", "list")


@pytest.mark.parametrize(
    "words",
    [
        "lint-ai --claude-code-hook",
        "lint-ai --claude-code-hook stop . --bogus",
        "lint-ai --claude-code-statusline --claude-code-hook stop missing",
        "lintai-memory --codex-hook Stop",
        "lintai hook",
        "lintai hook clod stop",
    ],
)
def test_a_hook_that_is_called_wrongly_still_exits_0_with_json(bare, words):
    done = bare.run(*words.split(), stdin="{}")
    assert done.stdout == "{}\n" and done.stderr.startswith("lintai: ")
