"""`lintai demo`, which plays a few conversations through the real hooks in a temporary project."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from lintai.base import git, times
from lintai.base.project import find_project
from lintai.cli.output import say
from lintai.clients.claude.playback import Playback
from lintai.store.project_store import Store
from lintai.store.storage import ONLY_EMBEDDED

# Each is a branch, a prompt, the commands that the agent ran with their output, and its answer.
EARLIER = (
    (
        "main",
        "Why do we keep money as integer cents?",
        (),
        "Floats broke the invoices last spring: 0.1 + 0.2 was billed as 0.30000000000000004.",
    ),
    (
        "fix/totals",
        "The cart total is one cent short when a discount is applied. Fix it and open a PR.",
        (
            ("make test", "42 passed"),
            ("git commit -am 'Round totals half up'", "[fix/totals 3f2a9c1] Round totals half up"),
            ("gh pr create --title 'Round cart totals'", "https://example.com/o/shop/pull/186"),
        ),
        "total_cents truncated a float, so it now rounds half up. Refunds still need the same fix.",
    ),
)
LATER_PROMPTS = ("Didn't we have trouble with floats in invoices?", "How do I exit vim?")


def demo() -> None:
    """Play a few conversations in a temporary project, and show what lintai injects.

    Examples:
      lintai demo
    """
    with tempfile.TemporaryDirectory(prefix="lintai-demo-") as temporary:
        shop = Path(temporary, "shop")
        shop.mkdir()
        git.run(shop, "init", "--quiet")
        author = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
        unsigned = ("-c", "commit.gpgsign=false", "-c", f"core.hooksPath={os.devnull}")
        git.run(shop, *author, *unsigned, "commit", "--quiet", "--allow-empty", "-m", "Start")
        store = Store(find_project(shop), ONLY_EMBEDDED)
        store.create()
        store.close()

        for number, (branch, prompt, commands, answer) in enumerate(EARLIER, 1):
            say(f"Conversation {number}, on {branch}\n  you:    {prompt}\n  agent:  {answer}\n")
            earlier = _conversation(shop, branch)
            _hook(shop, *earlier.ask(prompt, times.now()))
            for command, output in commands:
                earlier.run(command, output, times.now())
            _hook(shop, *earlier.answer(answer, times.now()))

        say(f"Conversation {len(EARLIER) + 1}, on {branch}")
        last = _conversation(shop, branch)
        _print_injection("at the start", _hook(shop, *last.start()))
        for prompt in LATER_PROMPTS:
            say(f"\n  you:    {prompt}")
            _print_injection("with this prompt", _hook(shop, *last.ask(prompt, times.now())))
    say("\nTo use it in your own project, run `lintai install` there.")


def _conversation(shop: Path, branch: str) -> Playback:
    git.run(shop, "checkout", "--quiet", "-B", branch)
    session = str(uuid.uuid4())
    return Playback(session, shop, shop.parent / f"{session}.jsonl", branch)


def _hook(shop: Path, hook: str, payload: dict[str, str]) -> str:
    env = {k: v for k, v in os.environ.items() if not k.startswith(("LINT_AI_", "CLAUDE_"))}
    done = subprocess.run(
        [sys.executable, "-c", "from lintai.relay import main; main()", "claude", hook],
        input=json.dumps(payload).encode(),
        stdout=subprocess.PIPE,
        cwd=shop,
        # The user's own settings must not affect the demo.
        env=env
        | ONLY_EMBEDDED
        | {"LINT_AI_HOOK_TIMEOUT_MS": "30000", "XDG_CONFIG_HOME": str(shop.parent)}
        | {"XDG_STATE_HOME": str(shop.parent)},
    )
    return Playback.injected(json.loads(done.stdout))


def _print_injection(when: str, injected: str) -> None:
    say(f"  lintai tells the agent {when}:" + ("" if injected else " nothing."))
    for row in injected.splitlines():
        say(f"    {row}")
