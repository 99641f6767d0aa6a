"""Odd homes, folders and checkouts: install, capture, recall, import and diagnose in each."""

import json
import shutil
import tempfile

import pytest

from tests.support.command_line import CommandLine
from tests.support.conversation import Conversation
from tests.support.machine import SCRIPTS, Machine
from tests.support.stores import DECISION, QUESTION

NAMES = ["José O'Neil (work)", 'a "b" $HOME `id` 100% #1?', "项目 e\u0301 [x]*", "-tab\tand\\slash"]


def installed_hook(machine, chat, event, **fields):
    """Runs the command that the installer wrote, in a shell as the client does."""
    hooks = json.loads((machine.home / ".claude/settings.json").read_bytes())["hooks"]
    command = hooks[event][0]["hooks"][0]["command"]
    payload = json.dumps(chat.payload(**fields))
    done = machine.run("/bin/sh", "-c", command, cwd=chat.cwd, stdin=payload)
    assert not done.stderr
    return done.stdout


def live_in(machine, folder):
    """Returns the block that a second conversation is told."""
    cli = CommandLine(machine)
    (folder / "cart é.py").write_text("total = 1\n")
    Conversation(machine, folder).write("Where do invoices go?", "To the ledger.")
    cli("install", cwd=folder)
    cli("config", "exclude-paths", "payroll/", cwd=folder)
    first = Conversation(machine, folder)
    first.user(DECISION)
    first.tool("Edit", {"file_path": str(folder / "cart é.py")})
    first.assistant("Done.")
    installed_hook(machine, first, "Stop", last_assistant_message="Done.")
    told = installed_hook(
        machine, Conversation(machine, folder), "UserPromptSubmit", prompt=QUESTION
    )

    assert "integer cents" in told
    assert cli.json("import", cwd=folder)["imported"] == 1
    found = cli.json("search", "integer cents", "--corpus", "memory", cwd=folder)["results"]
    assert found[0]["links"] == ["cart é.py"]
    assert cli.json("config", cwd=folder)["exclude-paths"]["value"] == ["payroll/"]
    assert cli.json("status", cwd=folder)["faults"] == []
    assert cli.json("forget", "--matching", "cents", "--yes", cwd=folder)["purged"]
    cli("rebuild", "--check", cwd=folder)
    cli("uninstall", "--purge", "--yes", cwd=folder)
    assert not (folder / ".lint-ai").exists()
    return told


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_home_and_a_project_may_have_any_name(tmp_path, name):
    with tempfile.TemporaryDirectory(prefix="t") as tmp:
        machine = Machine(tmp_path / name, tmp)
        assert "(exact)" in live_in(machine, machine.new_repo(name))


def empty(machine):
    machine.git("init", "-q", "new", cwd=machine.home)
    return machine.home / "new"


def shallow(machine):
    machine.commit("more.md", "More.\n")
    machine.git("clone", "-q", "--depth=1", machine.repo.as_uri(), "thin", cwd=machine.home)
    return machine.home / "thin"


def detached(machine):
    machine.git("switch", "-q", "--detach")
    return machine.repo


def submodule(machine):
    library = machine.new_repo("library")
    machine.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    return machine.repo / "lib"


def plain_folder(machine):
    shutil.rmtree(machine.repo / ".git")
    return machine.repo


def without_the_program(machine):
    machine.env["PATH"] = str(SCRIPTS)
    return machine.repo


@pytest.mark.parametrize(
    ("checkout", "has_revision"),
    [
        (empty, False),
        (shallow, True),
        (detached, True),
        (submodule, True),
        (plain_folder, False),
        (without_the_program, True),
    ],
)
def test_any_checkout_will_do(bare, checkout, has_revision):
    assert ("(exact)" in live_in(bare, checkout(bare))) == has_revision


def test_a_revision_that_a_shallow_clone_lacks_is_unknown_and_not_diverged(bare, cli):
    cli("remember", DECISION)
    cli("export", "-o", export := bare.home / "memory.jsonl")
    thin = shallow(bare)
    cli("restore", export, cwd=thin)

    (found,) = cli.json("search", "cents", "--corpus", "memory", cwd=thin)["results"]
    assert found["revision_status"] == "unknown"


def test_scopes_by_branch_name_the_missing_program(bare, cli):
    bare.lintai("remember", DECISION)

    assert "git" in cli.refusal("list", LINT_AI_SCOPE="branch", PATH=str(SCRIPTS))
