"""Nothing that a build or git takes from the working tree holds a conversation."""

import json
import os
import shutil
import sys

import pytest

from lintai.store.ignore_files import covers
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation
from tests.support.processes import OBEYING_MODES
from tests.support.stores import DECISION, QUESTION, fill, holders, opened, turn_draft

SECRET = "The merger is called zanzibar."


def test_without_the_ignore_line_nothing_is_written_to_the_working_tree(bare, cli):
    before = snapshot(bare.repo)
    cli("record", "start")
    cli("enable")
    chat = Conversation(bare).turn(DECISION, "Understood.")

    assert snapshot(bare.repo) == before
    assert cli.json("inspect", ".lint-ai/claude-memory")
    assert cli.json("report", f".lint-ai/claude-sessions/{chat.session}")
    assert ".gitignore does not cover" in " ".join(cli.run("doctor").out.split())


@pytest.mark.parametrize("change", ["line removed", "line undone", "Dockerfile added"])
def test_the_files_leave_once_they_would_be_shipped_and_install_brings_them_back(bare, cli, change):
    cli("install")
    cli("remember", DECISION)
    assert holders(bare.views, "integer cents")
    name, text = {
        "line removed": (".gitignore", "*.pyc\n"),
        "line undone": (".gitignore", ".lint-ai/\n!*.md\n"),
        "Dockerfile added": ("Dockerfile", "COPY . .\n"),
    }[change]
    put(bare.repo / name, text)
    Conversation(bare).start()
    assert not holders(bare.views, "integer cents")

    cli("install")
    assert holders(bare.views, "integer cents")
    assert cli.json("rebuild", "--check")["differences"] == []


@pytest.mark.parametrize(
    "content",
    [None, b"", b"*.pyc", b"*.pyc\n", b"*.pyc\r\n", b"\xef\xbb\xbf*.pyc\r\nbuild", b"caf\xe9\n"],
)
def test_uninstall_leaves_the_ignore_file_as_install_found_it(bare, cli, content):
    path = bare.repo / ".gitignore"
    if content is not None:
        put(path, content)
    assert "`.lint-ai/` in .gitignore" in cli("install")
    assert bare.git("check-ignore", "--no-index", "-v", ".lint-ai/").startswith(".gitignore")
    cli("remember", DECISION)
    assert holders(bare.views, "integer cents") and "Already installed" in cli("install")

    cli("uninstall")
    assert (path.read_bytes() if path.exists() else None) == content
    assert not holders(bare.views, "integer cents") and cli.found(QUESTION)


def test_an_ignore_file_that_cannot_take_the_line_is_named_and_stops_nothing(bare, cli):
    put(bare.repo / ".gitignore", content := "*.pyc\n".encode("utf-16"))
    assert "Add `.lint-ai/` to it yourself" in cli("install")
    assert (bare.repo / ".gitignore").read_bytes() == content and not bare.views.exists()


def test_an_image_gets_neither_the_files_nor_the_log(bare, cli):
    bare.commit("services/web/Dockerfile", "COPY . .\n")
    path = bare.repo / ".dockerignore"
    cli("install")
    assert path.read_text().splitlines()[1:] == [".lint-ai/", ".git/lintai/"]
    assert "while the memory stays" in cli("uninstall") and path.exists()
    cli("uninstall", "--purge")
    assert not path.exists()


def test_doctor_finds_an_image_that_would_get_the_log(bare, cli):
    cli("remember", DECISION)
    put(bare.repo / "compose.yaml", "")
    assert "can ship your memory" in cli.run("doctor", "--json").out
    put(bare.repo / ".dockerignore", ".git*\n")
    assert "can ship your memory" not in cli.run("doctor", "--json").out


def test_outside_git_the_lines_are_added_once_something_can_be_built(bare, cli):
    (folder := bare.home / "notes").mkdir()
    cli("remember", DECISION, cwd=folder)
    assert os.listdir(folder) == [".lint-ai"]
    for name in ("pyproject.toml", "Dockerfile"):
        put(folder / name, "")
    cli("list", cwd=folder)
    assert all(".lint-ai/" in (folder / n).read_text() for n in (".gitignore", ".dockerignore"))


def test_install_outside_git_covers_the_log_before_anything_can_be_built(bare, cli):
    (folder := bare.home / "notes").mkdir()
    cli("install", cwd=folder)
    assert (folder / ".gitignore").read_text().splitlines()[1:] == [".lint-ai/"]
    cli("uninstall", "--purge", cwd=folder)
    assert not (folder / ".gitignore").exists()


def test_a_build_in_a_folder_above_does_not_get_the_log(bare, cli):
    (folder := bare.home / "top/pkg/my [tool]").mkdir(parents=True)
    top = bare.home / "top"
    cli("install", cwd=folder)
    bare.git("init", "-q", cwd=top)
    put(top / ".gitignore", "/.lint-ai/\n")
    for name in ("pkg/pyproject.toml", "Dockerfile"):
        put(top / name, "")
    for _ in range(2):
        Conversation(bare, cwd=folder).start()

    assert (top / ".gitignore").read_text().splitlines()[2:] == [".lint-ai/"]
    assert not (top / "pkg/.gitignore").exists()  # hatchling would read it in place of the other.
    assert (top / ".dockerignore").read_text().splitlines()[1:] == ["pkg/my??tool?/.lint-ai/"]


def test_a_superproject_has_to_cover_the_files_of_its_submodule(bare, cli):
    source = bare.new_repo("lib")
    bare.git("commit", "-q", "--allow-empty", "-m", "Start", cwd=source)
    bare.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(source), "lib")
    folder = bare.repo / "lib"
    assert "`.lint-ai/` in ../.gitignore" in cli("install", cwd=folder)
    cli("remember", DECISION, cwd=folder)
    assert holders(folder / ".lint-ai", "integer cents")

    (bare.repo / ".gitignore").unlink()
    cli("list", cwd=folder)
    assert not holders(folder, "integer cents")


@pytest.mark.parametrize(
    ("added", "ignore_file"),
    [("Chart.yaml", ".helmignore"), ("deploy/Dockerfile.dockerignore",) * 2],
)
def test_every_ignore_file_that_a_build_reads_has_to_cover_them(bare, cli, added, ignore_file):
    bare.commit(".dockerignore", ".lint-ai\n.git\n")
    cli("install")
    cli("remember", DECISION)
    bare.commit(added, "# Empty.\n")
    Conversation(bare).start()
    assert not holders(bare.views, "integer cents")

    cli("install")
    assert (bare.repo / ignore_file).read_text().splitlines()[-2:] == [".lint-ai/", ".git/lintai/"]
    assert holders(bare.views, "integer cents")


def test_forget_names_the_files_that_outlived_their_store(bare, cli):
    cli("install")
    cli("remember", SECRET)
    shutil.rmtree(bare.repo / ".git")
    bare.git("init", "-q")
    left = cli.json("forget", "--matching", "Zanzibar", "--yes")["left_in_files"]
    assert left == list(map(str, bare.views.glob("*-memory/*.md"))) != []


@pytest.mark.parametrize(
    ("text", "is_covered"),
    [
        ("/.lint-ai", True),
        ("**/.lint-ai/**  \r\n!README.md", True),
        ("!*.md\n.lint-ai/", True),
        (".lint-ai/\n!**/*.json", False),
        (".lint-ai/\n!.lint-ai/claude-memory/", False),
        ("*\n!src/", True),
        (".*", True),
        ("*\n!*/", False),
        ("\ufeff.lint-ai/", False),
        ("# .lint-ai/", False),
        (" .lint-ai/", False),
        ("docs/.lint-ai/", False),
    ],
)
def test_only_a_line_that_surely_covers_the_folder_counts(text, is_covered):
    assert covers(text.encode(), ".lint-ai") == is_covered


def test_git_clean_costs_nothing(bare, cli):
    bare.commit(".gitignore", ".lint-ai/\n")
    cli("remember", DECISION)
    bare.git("clean", "-xdf")
    assert "integer cents" in Conversation(bare).ask(QUESTION)
    assert holders(bare.views, "integer cents")


def test_a_stash_can_be_popped_and_undoes_no_forget(bare, cli):
    bare.commit(".gitignore", ".lint-ai/\n")
    cli("remember", SECRET)
    bare.git("stash", "--all")
    for word, left in (("lanterns", []), ("zanzibar", ["stash@{0}:.lint-ai"])):
        assert cli.json("forget", "--matching", word, "--yes")["left_in_files"] == left
    cli("remember", DECISION)
    bare.git("stash", "pop")

    assert cli.json("status")["memories"] == 1
    assert not holders(bare.repo, "zanzibar") and holders(bare.views, "integer cents")


def test_memory_is_read_where_the_git_directory_is_read_only(machine):
    fill(machine, 60)
    with opened(machine) as store:
        store.log.append([turn_draft(SECRET)])  # Nobody has folded it.
    machine.run("chmod", "-R", "a-w", ".git")

    def lintai(*arguments):
        return machine.run(*OBEYING_MODES, "lintai", *arguments, check=False)

    for word, text in (("cents", DECISION), ("zanzibar", SECRET)):
        assert text in json.loads(lintai("search", word, "--json").stdout)["results"][0]["content"]
    assert [lintai(command).returncode for command in ("list", "status", "rebuild")] == [0, 0, 1]
    assert "permissions" in lintai("remember", "Lanterns.").stderr
    assert not list(machine.repo.glob(".lint-ai")) and not os.listdir(machine.env["TMPDIR"])


def test_a_store_moves_under_the_git_directory_when_its_folder_gets_one(bare, cli):
    (folder := bare.home / "notes").mkdir()
    cli("remember", DECISION, cwd=folder)
    bare.git("init", "-q", cwd=folder)
    assert cli.found(QUESTION, cwd=folder) and not holders(folder / ".lint-ai", "integer cents")

    shutil.rmtree(folder / ".git")
    cli("remember", SECRET, cwd=folder)
    assert cli.found("zanzibar", cwd=folder) == [SECRET]


def test_the_log_needs_no_shared_memory_and_flushes_the_drive(machine):
    script = """
from lintai.base.project import find_project
from lintai.store.project_store import Store
log = Store(find_project()).local_log
print(*(log.ask(f"PRAGMA {name}")[0][0] for name in ("journal_mode", "synchronous", "fullfsync")))
"""
    # Only a fresh process flushes: see tests/support/adjustments.py.
    assert machine.run(sys.executable, "-c", script, fresh=True).stdout == "truncate 2 1\n"


def test_what_git_said_is_asked_again_once_the_index_has_changed(bare, cli):
    cli("install")
    cli("remember", DECISION)
    hook = "lintai-hook", "claude", "user-prompt-submit"
    payload = json.dumps(Conversation(bare).payload(prompt="Go on."))
    bare.run(*hook, stdin=payload)
    assert holders(bare.views, "integer cents")
    put(bare.repo / "deploy/Dockerfile", "FROM scratch\n")
    bare.git("add", "deploy/Dockerfile")
    bare.run(*hook, stdin=payload)
    assert not holders(bare.views, "integer cents")
