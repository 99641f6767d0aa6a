"""These tests are about what is recalled, so hooks and searches run in the test's own process."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from lintai.base.project import find_project
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from tests.support.hooks import injected, run_hook


@pytest.fixture
def machine(bare):
    with closing(Store(find_project(bare.repo))) as store:
        store.create()

        def hook(event, payload, cwd=bare.repo, **env):
            return injected(run_hook("claude", event, payload, cwd, env, lambda _: store))

        bare.hook = hook
        bare.memory = lambda **env: MemoryService(store, "claude", env)
        yield bare


@pytest.fixture
def said(talk, machine):
    """Captures a turn in a conversation of its own, some days ago. Returns its id."""

    def say(prompt, answer="Understood.", days=0):
        talk(at=(datetime.now(UTC) - timedelta(days)).isoformat()).turn(prompt, answer)
        return next(d.id for d in machine.memory().recent(1000) if prompt[:40] in d.content)

    return say


@pytest.fixture
def worked(talk, machine):
    """Captures a turn that ran commands, on a branch, some days ago. Returns its conversation."""

    def work(prompt, answer, *commands, branch="main", days=0, going_on=None, files=()):
        machine.git("checkout", "-qB", branch)
        conversation = going_on or talk(branch=branch)
        conversation.at = (datetime.now(UTC) - timedelta(days)).isoformat()
        conversation.user(prompt)
        for path in files:
            conversation.tool("Edit", {"file_path": str(machine.repo / path)})
        for command, output in commands:
            conversation.tool("Bash", {"command": command}, output)
        conversation.assistant(answer)
        conversation.stop(answer)
        return conversation

    return work


@pytest.fixture
def found(machine):
    """Searches memory, and returns the ids of the results."""

    def search(query, limit=5, **options):
        env = options.pop("env", {})
        return [r.document.id for r in machine.memory(**env).search(query, limit, **options)]

    return search
