"""Where a store may come into being, whose store is refused, and whose files are left alone."""

import json
import os
import shutil
import stat

import pytest

from tests.support.conversation import Conversation
from tests.support.machine import store_of
from tests.support.processes import OBEYING_MODES
from tests.support.server import ask_listener
from tests.support.stores import DECISION, QUESTION, captured, files_in, fill


def test_hooks_and_the_server_create_nothing_in_a_project_without_a_store(bare, serve):
    before = files_in(bare.repo)
    talk = Conversation(bare)
    assert talk.start() == ""
    talk.turn(DECISION, "Understood.")

    server = serve().shake_hands()
    assert ask_listener(talk, "stop") == ""
    assert server.call("search", query="cents")["results"] == []
    assert server.call("list_memories") == {"memories": []}
    assert server.call("info")["store"] is None
    assert not server.call("disable_lint_ai")["memory_enabled"]
    assert not server.call("record_session", action="stop")["recording"]

    assert not bare.store.exists()
    assert files_in(bare.repo) == before


def test_everywhere_consents_for_repositories_and_not_for_plain_folders(bare):
    bare.lintai("install", "--everywhere")
    other, plain = bare.new_repo("other"), bare.home / "downloads"
    plain.mkdir()
    for folder in (other, plain):
        Conversation(bare, cwd=folder).turn(DECISION, "Understood.")

    assert "integer cents" in Conversation(bare, cwd=other).start()
    assert list(plain.iterdir()) == []


def test_naming_the_project_consents_and_overrides_the_payload(bare):
    other = bare.new_repo("other")
    talk = Conversation(bare, cwd=other)
    talk.write(DECISION, "Understood.")
    bare.lintai("hook", "claude", "stop", bare.repo, cwd=other, stdin=json.dumps(talk.payload()))

    assert captured(bare) == [DECISION]
    assert not store_of(other).exists()


def test_the_store_is_private_to_its_owner(machine):
    modes = [stat.S_IMODE(p.stat().st_mode) for p in (machine.store, machine.store / "log.db")]
    assert modes == [0o700, 0o600]


def _track(machine):
    machine.git("add", "--force", ".lint-ai/log.db")


def _give_away(machine):
    if os.getuid():
        pytest.skip("Only root can give a folder away.")
    os.chown(machine.views, 54321, 54321)


def _link(name):
    def link(machine):
        target = (machine.repo / name).rename(machine.home / "elsewhere")
        (machine.repo / name).symlink_to(target)

    return link


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        (_track, "tracked by git"),
        (_give_away, "another user"),
        (_link(".lint-ai"), "symbolic link"),
        (_link(".lint-ai/log.db"), "symbolic link"),
        (_link(".lint-ai/projections"), "symbolic link"),
    ],
)
def test_a_store_that_may_be_a_strangers_is_neither_read_nor_written(machine, talk, plant, message):
    fill(machine, 60)
    shutil.move(machine.store, machine.views)
    plant(machine)
    payload = json.dumps(talk().payload(prompt=QUESTION))
    before = files_in(machine.home)

    hook = machine.run("lintai-hook", "claude", "user-prompt-submit", stdin=payload)
    search = machine.lintai("search", "cents", check=False)

    assert (hook.stdout, search.returncode, search.stdout) == ("{}\n", 1, "")
    assert message in hook.stderr
    assert message in search.stderr
    assert files_in(machine.home) == before


def test_a_guard_that_cannot_ask_git_refuses(machine, cli):
    fill(machine, 0)
    shutil.move(machine.store, machine.views)
    if os.getuid():
        pytest.skip("Only root can give a folder away.")
    os.chown(machine.repo, 54321, 54321)  # git now refuses the repository.
    assert "git could not say" in cli.refusal("search", "cents")

    granted = {"COUNT": "1", "KEY_0": "safe.directory", "VALUE_0": "*"}
    assert cli.found("cents", **{f"GIT_CONFIG_{name}": value for name, value in granted.items()})


def test_a_committed_log_is_not_merged_into_a_store(machine, cli):
    other = machine.new_repo("other")
    cli("remember", DECISION, cwd=other)
    shutil.move(store_of(other), machine.views)
    machine.git("add", "--force", ".lint-ai")

    assert cli.found("cents") == [] and machine.git("diff") == ""


def test_a_committed_folder_that_looks_like_a_bare_repository_brings_no_memory(machine, cli):
    machine.git("init", "-q", "--bare", inner := machine.home / "inner")
    cli("remember", DECISION, cwd=inner)
    assert cli.found("cents", cwd=inner)
    assert cli.json("list", cwd=shutil.move(inner, machine.repo))["memories"] == []


def test_a_git_directory_that_a_commit_can_write_to_is_not_trusted(bare, cli):
    cli("remember", DECISION)
    bare.git("init", "-q", "--separate-git-dir", bare.repo / "meta")
    assert (bare.repo / "meta/lintai/log.db").exists() and cli.json("list")["memories"] == []


def test_the_markdown_view_is_not_written_through_a_link(machine, talk):
    (machine.store / "claude-memory").mkdir()
    (machine.store / "claude-memory/.lintai-draft.md").symlink_to(machine.repo / "README.md")
    talk().turn(DECISION, "Understood.")

    assert (machine.repo / "README.md").read_text() == "# Shop\n"
    assert len(list(machine.store.glob("claude-memory/session-*.md"))) == 1


def test_other_programs_files_survive_capture_rebuild_and_purge(bare):
    bare.commit(".gitignore", ".lint-ai/\n")
    theirs = {
        bare.views / "claude-memory/session-taken.md": b"# Written by Lint-AI\n",
        bare.views / "claude-memory/empty.md": b"",
        bare.views / "claude-memory/folder.md/meta.json": b"{}",
        bare.views / "codex-sessions/1/events.jsonl": b"{}\n",
    }
    for path, content in theirs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    dangling = bare.views / "claude-memory/link.md"
    dangling.symlink_to("gone")
    for session in ("taken", "free"):
        Conversation(bare, session=session).turn(DECISION, "Understood.")
    assert (bare.views / "claude-memory/session-free.md").exists()

    bare.lintai("rebuild")
    bare.lintai("uninstall", "--purge")

    left = files_in(bare.views)
    del left[bare.views / ".gitignore"], left[bare.views / "purged-by-lintai"]
    assert left == theirs
    assert dangling.is_symlink()


def test_a_purged_project_stays_without_a_store(machine, talk):
    talk().turn(DECISION, "Understood.")
    machine.hook("stop", [], faulty=True)
    machine.lintai("uninstall", "--purge")
    talk().turn(DECISION, "Understood.")

    assert not machine.store.exists()


def test_a_purge_that_may_not_delete_an_index_says_so_and_can_be_repeated(machine, talk):
    talk().turn(DECISION, "Understood.")
    [locked] = machine.store.glob("projections/*/")
    locked.chmod(0o500)
    done = machine.run(*OBEYING_MODES, "lintai", "uninstall", "--purge", check=False)
    assert done.returncode == 1 and str(locked) in done.stderr and "Deleted" not in done.stdout

    locked.chmod(0o700)
    machine.lintai("uninstall", "--purge")
    assert not machine.store.exists()


def test_a_purge_withdraws_consent_even_where_other_files_keep_the_folder(machine, talk):
    machine.views.mkdir()
    (machine.views / "theirs.json").write_text("{}")
    machine.lintai("uninstall", "--purge")
    talk().turn(DECISION, "Understood.")

    assert not (machine.store / "log.db").exists()
