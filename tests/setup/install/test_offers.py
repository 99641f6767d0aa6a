"""`install` in a terminal."""

import pytest

from lintai.clients.wiring.read_only_tools import READ_ONLY_TOOLS
from lintai.servers.mcp.calls import TOOLS
from tests.cli.terminal import terminal
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation


@pytest.fixture
def clients(bare):
    """They fail if they are run."""
    for name in ("claude", "codex"):
        put(bare.home / "bin" / name, "#!/bin/sh\nexit 1\n").chmod(0o755)
    return {"PATH": f"{bare.home / 'bin'}:{bare.env['PATH']}"}


def answered(bare, env, *answers):
    with terminal(bare, "lintai", "install", **env) as screen:
        shown = ""
        for answer in answers:
            shown += screen.read(until=r"\[Y/n\]: ")
            screen.type(answer)
        return shown + screen.read(), screen.process.wait()


def test_it_offers_everything_and_ends_with_the_briefing(bare, clients, settings):
    Conversation(bare).write(
        "Fix the rounding in shop/cart.py", "I made total_cents round half up."
    )
    shown, status = answered(bare, clients, "y\n", "n\n", "y\n", "y\n")
    assert status == 0 and "Import 1 past conversation" in shown
    assert "round half up" in shown.partition("starts with this briefing")[2]
    assert "mcp__lint-ai__search" in settings.read_text() and not (bare.home / ".codex").exists()
    again, _ = answered(bare, clients, "n\n")
    assert again.count("[Y/n]") == 1 and "Already installed" in again


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_stopping_at_a_question_changes_nothing(bare, clients, key):
    before = snapshot(bare.home)
    shown, status = answered(bare, clients, "y\n", "y\n", key)
    assert status == 130 and "nothing was changed" in shown
    assert snapshot(bare.home) == before and not bare.store.exists()


def test_no_tool_that_writes_is_allowed():
    assert all(TOOLS[name].read_only for name in READ_ONLY_TOOLS)
