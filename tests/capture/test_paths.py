"""A file has one name in every checkout, and every checkout has the project's memory."""

import pytest

from lintai.base.project import find_project
from tests.support.conversation import Conversation
from tests.support.records import Doing
from tests.support.stores import DECISION, QUESTION

FILE = "web/src/cart.py"


@pytest.mark.parametrize("is_gone", [False, True])
@pytest.mark.parametrize("start", ["main checkout", "", "web"])
@pytest.mark.parametrize(
    "place", ["../shop-fix", ".worktrees/team/fix", ".claude/worktrees/fix", "../trees/1a/shop"]
)
def test_a_file_has_one_name_in_every_worktree(bare, place, start, is_gone):
    bare.commit(FILE, "total = 1\n")
    tree = (bare.repo / place).resolve()
    bare.git("worktree", "add", "-q", "--detach", tree)
    if is_gone:
        bare.git("worktree", "remove", tree)
    doing = Doing(checkout=bare.repo, cwd=bare.repo if start == "main checkout" else tree / start)
    record = doing.edit(tree / FILE).run(f"cd {tree}/web && npm test").record()

    assert (record.paths, record.commands) == ((FILE,), ("cd web && npm test",))


def test_a_file_outside_the_project_keeps_its_whole_path(bare):
    other = bare.new_repo("shop-web")
    doing = Doing(checkout=bare.repo).edit(other / "README.md").edit("./docs/../README.md")
    record = doing.edit(bare.home / ".claude/plans/quiet-fox.md").record()
    assert record.paths == ("README.md", str(other / "README.md"))


def test_a_transcript_from_windows_gives_the_same_names(bare):
    bare.commit(FILE, "total = 1\n")
    doing = Doing(checkout=bare.repo, cwd=r"C:\code\shop\web").edit(r"C:\code\shop\web\src\cart.py")
    assert doing.record().paths == (FILE,)


def test_an_excluded_path_is_excluded_in_a_worktree_that_is_gone(bare):
    doing = Doing(checkout=bare.repo).edit(bare.repo / ".worktrees/fix/web/vault/a.txt")
    assert "JUNK" not in doing.record("It says JUNK.", excluded=["web/vault/*.txt"]).result


def decide(machine, cwd, file):
    chat = Conversation(machine, cwd)
    chat.user(DECISION)
    chat.tool("Edit", {"file_path": str(file)})
    chat.assistant("Done.")
    chat.stop("Done.")


def bare_layout(machine, name=".bare"):
    top = machine.home / "layout"
    machine.git("clone", "-q", "--bare", machine.repo, top / name)
    if name == ".bare":
        (top / ".git").write_text("gitdir: ./.bare\n")
    for tree in ("one", "two"):
        machine.git("worktree", "add", "-q", top / tree, cwd=top / name)
    return top


@pytest.mark.parametrize(
    ("name", "installed_in"), [(".bare", ""), (".bare", "one"), (".git", ""), ("a.git", "a.git")]
)
def test_a_bare_repository_has_one_memory(bare, cli, name, installed_in):
    top = bare_layout(bare, name)
    cli("install", cwd=top / installed_in)
    decide(bare, top / "one", top / "one/README.md")

    for folder in (top / "two", top / name, top / installed_in):
        assert "integer cents" in Conversation(bare, folder).ask(QUESTION)
    (found,) = bare.search("integer cents", cwd=top / "two")
    assert found["links"] == ["README.md"]
    cli("remember", "Lanterns burn oil.", cwd=top / "two")
    assert list((top / name).glob("lintai*/*.db"))
    cli("forget", "--matching", "lanterns", "--yes", cwd=top / installed_in)
    assert not any(b"anterns" in path.read_bytes() for path in top.rglob("*") if path.is_file())


def test_a_store_inside_the_bare_repository_stays_in_use(bare):
    top = bare_layout(bare)
    (top / ".bare/.lint-ai").mkdir()
    assert {find_project(folder).root for folder in (top, top / "one")} == {top / ".bare"}
    (top / ".lint-ai").mkdir()
    assert [find_project(folder).root for folder in (top, top / "one")] == [top, top / ".bare"]


def add_submodule(machine, parent, path):
    library = machine.new_repo(path.replace("/", "-"))
    add = ("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, path)
    machine.git(*add, cwd=parent)
    return parent / path


def test_a_submodule_shares_the_memory_of_its_installed_project(machine, cli):
    pay = add_submodule(machine, machine.repo, "libs/pay")
    cards = add_submodule(machine, pay, "cards")
    decide(machine, cards, cards / "README.md")
    Conversation(machine, pay).write("Where do invoices go?", "To the ledger.")

    assert "integer cents" in Conversation(machine, pay).ask(QUESTION)
    assert machine.search("integer cents")[0]["links"] == ["libs/pay/cards/README.md"]
    assert cli.json("import")["imported"] == 1


def test_a_submodule_with_a_memory_of_its_own_keeps_it(bare, cli):
    pay = add_submodule(bare, bare.repo, "pay")
    cli("remember", DECISION, cwd=pay)
    cli("install")
    assert find_project(pay).root == pay
    assert bare.search("integer cents", cwd=pay) and not bare.search("integer cents")


def test_a_clone_inside_a_project_is_a_project_of_its_own(machine):
    add_submodule(machine, machine.repo, "pay")
    clone = machine.new_repo("shop/vendor")
    assert find_project(clone).root == clone
