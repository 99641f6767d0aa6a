"""Which files are searched, and what of them."""

import os
import secrets
import shutil
import sys
from contextlib import closing

import pytest

from lintai.memory.workspace import file_kinds
from lintai.memory.workspace.file_index import Index
from lintai_projections.language.terms import term_id, terms
from tests.support.command_line import put, snapshot
from tests.support.stores import holders


def is_indexed(shop, word):
    """Also among the blocks that are dead."""
    (path,) = shop.indexes()
    with closing(Index(path, 1)) as index:
        return any(len(index.postings(term_id(t), index.alive() | True)) for t in terms(word))


def test_ignore_rules_are_followed_as_they_change(shop):
    shop.sow("new.py", "out/a.py", "sub/b.tmp", "mine.txt", "everywhere.txt", "forced.tmp")
    shop.sow("new.py", "node_modules/x/a.js")
    shop.write({".gitignore": "out/\n*.tmp\n", ".git/info/exclude": "mine.txt\n"})
    put(shop.machine.home / ".config/git/ignore", "everywhere.txt\n")
    shop.machine.git("add", "-f", "forced.tmp")
    assert shop.paths("lantern") == {"new.py", "forced.tmp"}
    shop.write({".gitignore": "new.py\n*.tmp\n"})
    assert shop.paths("lantern") == {"out/a.py", "forced.tmp"}


def test_submodules_and_clones_are_searched_by_their_own_rules_and_inner_worktrees_are_not(shop):
    machine = shop.machine
    library = machine.new_repo("library")
    machine.commit(".gitignore", "*.tmp\n", cwd=library)
    machine.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    machine.git("clone", library, "clone")
    machine.git("worktree", "add", "inner")
    shop.sow("lib/a.py", "lib/b.tmp", "clone/c.py", "clone/d.tmp", "inner/e.py")
    assert shop.paths("lantern") == {"lib/a.py", "clone/c.py"}


def test_a_plain_folder_follows_its_ignore_file(shop):
    shutil.rmtree(shop.machine.repo / ".git")
    shop.sow("docs/a.md", "out/b.py")
    shop.write({".gitignore": "out\n"})
    assert shop.paths("lantern") == {"docs/a.md"}
    assert not (shop.machine.repo / ".git").exists()


def test_without_git_files_are_searched_only_if_no_rule_could_be_broken(shop):
    shutil.rmtree(shop.machine.repo / ".git")
    shop.sow("docs/a.md", ".hidden/b.md")
    shop("remember", "The lantern is red.")
    assert shop.paths("lantern", PATH="") == {"docs/a.md"}
    shop.write({".gitignore": "docs\n"})
    answer = shop.ask("lantern", PATH="")
    assert [result["corpus"] for result in answer["results"]] == ["memory"]
    assert "git is needed" in answer["diagnostics"]["workspace"]["note"]


def test_secret_binary_huge_minified_and_lock_files_are_skipped(shop):
    wanted = {".env.example", "src/secrets.py", "docs/credentials.md", "src/secrets/scan.py"}
    secret = ".env", "a/.env.local", "prod.env", "tls.key", "id_rsa", ".aws/config", "secrets.yml"
    shop.sow(*wanted, *secret, "credentials.json", "uv.lock", "package-lock.json", "a.min.js")
    shop.write(
        {
            "a.bin": b"lantern \0",
            "huge.py": "lantern a\n" * (file_kinds.MAX_FILE_BYTES // 9),
            "dump.json": "lantern b\n" * (file_kinds.MAX_DATA_BYTES // 9),
            "bundle.js": "lantern(c);" * 500,
        }
    )
    assert shop.paths("lantern") == wanted


def test_links_and_pipes_are_not_followed(shop):
    repo, outside = shop.machine.repo, shop.machine.home / "outside"
    put(outside / "a.md", "lantern outside")
    shop.machine.commit("moved/a.md", "x")
    shop.machine.commit("pipe.md", "x")
    shutil.rmtree(repo / "moved")
    (repo / "pipe.md").unlink()
    os.mkfifo(repo / "pipe.md")
    shop.sow(".env", "real.md")
    links = {"moved": outside, "b.md": outside / "a.md", "c.md": ".env", "loop": "loop"}
    for name, target in links.items():
        (repo / name).symlink_to(target)
    assert shop.paths("lantern") == {"real.md"}


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses names that are not UTF-8")
def test_odd_names_are_found(shop):
    names = {" a b.md", "-rf", "new\nline.md", 'q"uote\\.py', "说明.md", ":(glob)*"}
    shop.sow(*names, os.fsdecode(b"caf\xe9.md"), "\x1b[31mred.md")
    assert shop.paths("lantern") == names | {"caf\ufffd.md", "red.md"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them_give_the_same_lines(shop, encoding, newline):
    text = "# Café\nOpen.\n\n# Light\nA lantern.\n"
    shop.write({"a.md": text.replace("\n", newline).encode(encoding)})
    (found,) = shop.results("lantern")
    assert (found["id"], found["content"]) == ("a.md:4-5", "# Light\nA lantern.")


def test_a_secret_is_not_shown_searchable_or_stored_and_the_lines_after_it_hold(shop):
    password, token, aside = f"x{secrets.token_hex(9)}", f"ghp_{secrets.token_hex(18)}", "wombat"
    rows = [f"q{secrets.token_hex(31)}" for _ in range(3)]
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *rows, "-----END " + "PRIVATE KEY-----"])
    text = f'password = "{password}"\nk = """{key}"""\n# <private>\n# {aside}\n# </private>\n'
    shop.write({"a.py": f"{text}\ndef lantern(): ...\n", f"{token}.md": "lantern"})
    assert [result["id"] for result in shop.results("lantern")] == ["a.py:11-11"]
    assert 'password = "[redacted]"' in shop.results("password")[0]["content"]
    assert is_indexed(shop, "lantern")
    for secret in (password, token[4:], aside, *rows):
        assert secret not in str(shop.results("password"))
        assert not shop.paths(secret) and not is_indexed(shop, secret)
        assert not holders(shop.machine.store, secret)


def test_new_exclusions_and_patterns_reach_what_was_indexed(shop):
    shop.write({"hr/pay.md": "lantern wombat", "a.md": "lantern ACME7781"})
    assert shop.paths("lantern") == {"hr/pay.md", "a.md"}
    settings = 'exclude-paths = ["hr"]\nredact-patterns = ["ACME[0-9]+"]\n'
    put(shop.machine.home / ".config/lintai/config.toml", settings)
    assert [result["content"] for result in shop.results("lantern")] == ["lantern [redacted]"]
    assert not is_indexed(shop, "wombat ACME7781")
    assert not holders(shop.machine.store, "pay.md")


def test_a_project_without_a_store_is_searched_and_nothing_is_made(storeless):
    storeless.sow("a.md")
    before = snapshot(storeless.machine.home)
    assert storeless.paths("lantern") == {"a.md"}
    assert snapshot(storeless.machine.home) == before


def test_the_home_folder_is_not_taken_for_a_project(storeless):
    storeless.sow("a.md")
    answer = storeless.ask("lantern", cwd=storeless.machine.home)
    assert (answer["results"], answer["diagnostics"]["workspace"]["state"]) == ([], "unavailable")
