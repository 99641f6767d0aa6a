"""Which folders share a memory, and what the repository sees of it."""

from lintai.base.project import find_project
from tests.support.conversation import Conversation
from tests.support.stores import DECISION


def test_a_project_is_its_repository_and_not_its_folders_name(bare):
    ours, namesake = bare.new_repo("a/app"), bare.new_repo("b/app")
    for folder in (ours / "web", ours / ".lint-ai", namesake / ".lint-ai"):
        folder.mkdir()
    worktree = bare.home / "feature"
    bare.git("worktree", "add", worktree, cwd=ours)
    Conversation(bare, cwd=ours / "web").turn(DECISION, "Understood.")

    assert "integer cents" in Conversation(bare, cwd=ours).start()
    assert "integer cents" in Conversation(bare, cwd=worktree).start()
    assert Conversation(bare, cwd=namesake).start() == ""


def test_memory_outlives_the_worktree_in_which_it_was_made(machine, talk):
    worktree = machine.home / "feature"
    machine.git("worktree", "add", worktree)
    talk(cwd=worktree).turn(DECISION, "Understood.")
    machine.git("worktree", "remove", worktree)

    assert "integer cents" in talk().start()


def test_memory_moves_with_its_repository(machine, talk):
    talk().turn(DECISION, "Understood.")
    moved = machine.repo.rename(machine.home / "renamed")

    assert "integer cents" in talk(cwd=moved).start()


def test_a_nested_repository_is_a_project_of_its_own(machine):
    inner = machine.new_repo("shop/vendor/lib")
    assert find_project(inner).root == inner.resolve()


def test_the_worktrees_of_a_bare_repository_share_a_store(bare):
    shared = bare.home / "shop.git"
    bare.git("clone", "--bare", bare.repo, shared)
    for name in ("one", "two"):
        bare.git("worktree", "add", bare.home / name, cwd=shared)

    assert find_project(bare.home / "one").store == find_project(bare.home / "two").store


def test_outside_git_the_nearest_store_counts(bare):
    folder = bare.home / "notes"
    (folder / "deep").mkdir(parents=True)
    bare.lintai("install", cwd=folder)
    bare.lintai("remember", DECISION, cwd=folder)

    assert "integer cents" in Conversation(bare, cwd=folder / "deep").start()


def test_a_conversation_leaves_no_trace_in_the_working_tree(bare):
    def status(*flags):
        return set(bare.git("status", "--porcelain", "--untracked-files=all", *flags).splitlines())

    def git_files():
        return {p for p in (bare.repo / ".git").rglob("*") if not p.is_relative_to(bare.store)}

    for number in range(20):
        (bare.repo / f"part{number}").mkdir()
    bare.lintai("install")
    before, files_before = status(), git_files()
    talk = Conversation(bare, cwd=bare.repo / "part0")
    talk.start()
    talk.user("Tidy every part.")
    for number in range(20):
        talk.tool("Edit", {"file_path": str(bare.repo / f"part{number}/code.py")})
    talk.hook("post-tool-use", tool_name="Read", tool_input={"file_path": "part7/code.py"})
    talk.stop("All parts are tidy.")
    talk.hook("session-end")

    assert status() == before
    ignored = status("--ignored") - before
    assert ignored and all(row.startswith("!! .lint-ai/") for row in ignored)
    assert git_files() == files_before
