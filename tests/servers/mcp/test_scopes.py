"""Which scope a setting gives, and that nothing crosses from one to another."""

import json

import pytest

from lintai.base import git
from lintai.base.project import find_project
from lintai.base.remotes import canonical
from lintai_events.bodies import DocumentAdded
from lintai_events.event import Draft, event_id
from tests.capture import made_up
from tests.support.stores import opened

URL = "https://github.com/acme/shop.git"
PASSWORD = made_up.token(12)
SPELLINGS = {
    "github.com/acme/shop": [
        URL,
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@github.com:22/acme/shop.git/",
        "ssh://git@ssh.github.com:443/acme/shop",
        "git+ssh://git@github.com/acme/shop",
        "git://github.com/acme/shop.git",
        "HTTPS://www.GitHub.com:443//Acme/Shop.GIT",
        f"https://{PASSWORD}@github.com/acme/shop",
        f"https://bob@example.com:{PASSWORD}@x@github.com/acme/shop",
        f"https://bob:{PASSWORD}/{PASSWORD}@github.com/acme/shop",
        f"https://github.com/acme/shop.git?token={PASSWORD}",
    ],
    "host.example/2024/a@b": ["git@host.example:2024/a@b", "https://host.example:8443/2024/a@b"],
    "[::1]/shop": ["ssh://git@[::1]:2222/shop.git", "git@[::1]:shop"],
    "dev.azure.com/acme/my web/shop": [
        "git@ssh.dev.azure.com:v3/acme/My%20Web/shop",
        "https://acme@dev.azure.com/acme/My%20Web/_git/shop",
        "https://acme.visualstudio.com/DefaultCollection/My%20Web/_git/shop",
        "acme@vs-ssh.visualstudio.com:v3/acme/My%20Web/shop",
    ],
    "git.example/web/shop": [
        "https://git.example/scm/web/shop",
        "ssh://git.example:7999/web/shop",
    ],
    "git.example/scm/shop": ["https://git.example/scm/shop"],
    "/srv/Git/a:b": ["/srv/Git/a:b.git", "file:///srv/Git/a:b/", "/srv/Git/a:b/.git"],
    "C:/Git/shop": ["C:/Git/shop.git"],
}


@pytest.fixture
def scope(start):
    return lambda setting="branch", **options: start(setting, **options)("memory.status")["scope"]


@pytest.mark.parametrize("name", SPELLINGS)
def test_all_spellings_of_a_remote_agree(name):
    assert {url: canonical(url) for url in SPELLINGS[name]} == dict.fromkeys(SPELLINGS[name], name)


@pytest.mark.parametrize(
    "config",
    [
        f'[remote "backup"]\nurl = /srv/x\n[remote "origin"]\nurl = {URL}\nurl = /srv/y',
        f'[remote "upstream"]\nurl = /srv/x\n[remote "my.fork"]\nurl = {URL}',
        '[remote "origin"]\nurl = gh:acme/shop\n[url "git@github.com:"]\ninsteadOf = gh:',
        f'[remote "origin"]\nurl = {URL}\n[url "/srv/mirror/"]\ninsteadOf = https://github.com/',
    ],
)
def test_the_remote_is_origin_or_the_first_with_shorthands_spelt_out_and_no_mirror(bare, config):
    with (bare.repo / ".git/config").open("a") as file:
        file.write(config + "\n")

    assert git.remote(find_project(bare.repo)) == "github.com/acme/shop"


def test_a_branch_has_one_scope_in_every_clone_and_its_credentials_are_not_stored(
    bare, start, scope
):
    clone = bare.new_repo("clone")
    bare.git("remote", "add", "origin", "git@github.com:acme/shop", cwd=clone)
    bare.git("remote", "add", "origin", f"https://bob:{PASSWORD}@github.com/acme/shop.git")
    tools = start("branch")
    tools("memory.record_decision", decision="Use oil.", rationale="It burns.")

    assert scope() == scope(folder=clone)
    assert tools.hits("oil")[0]["source"] == f"decision:{scope()}"
    shown = json.dumps([tools(name) for name in ("info", "memory.status", "memory.list_scopes")])
    assert PASSWORD.encode() not in bare.stored_bytes() + shown.encode()
    bare.git("remote", "set-url", "origin", "git@github.com:other/shop", cwd=clone)
    assert scope() != scope(folder=clone)


def test_without_a_remote_the_scope_is_the_folders_from_its_first_write_and_after_a_move(
    bare, start, scope
):
    other, plain = bare.new_repo("other"), bare.home / "plain"
    plain.mkdir()
    for folder in (bare.repo, other, plain):
        start("branch", folder)("memory.record_decision", decision="Use oil.", rationale="")
    scopes = [scope(folder=folder) for folder in (bare.repo, other, plain)]

    assert len(set(scopes)) == 3
    moved = bare.repo.rename(bare.home / "moved")
    assert start("branch", moved).hits("oil")[0]["source"] == f"decision:{scopes[0]}"


def test_a_worktree_has_the_scope_of_its_own_branch(machine, start, scope):
    worktree = machine.home / "feature"
    machine.git("worktree", "add", worktree)
    start("branch", worktree).ingest("Lanterns burn oil.")

    assert start("branch").hits("lanterns") == []
    machine.git("worktree", "remove", worktree)
    machine.git("switch", "feature")
    assert start("branch").recalled("lanterns") == ["Lanterns burn oil."]


def test_a_branch_keeps_its_scope_when_packed_tagged_rebased_or_bisected(machine, scope):
    own = scope()
    first, *_ = (machine.commit("a", text) for text in "123")
    machine.git("tag", "main")
    machine.git("pack-refs", "--all")
    assert scope() == own
    machine.git("tag", "-d", "main")

    machine.run("git", "rebase", "--exec", "false", first, check=False)
    assert (git.head(find_project(machine.repo)).branch, scope()) == ("", own)
    machine.git("rebase", "--abort")
    machine.git("bisect", "start", "HEAD", first)
    assert (git.head(find_project(machine.repo)).branch, scope()) == ("", own)
    machine.git("bisect", "reset")

    machine.git("switch", "--detach", first)
    detached = scope()
    machine.commit("a", "4")
    assert scope() == detached != own


def test_without_git_a_branch_scope_is_an_error_and_not_another_scope(start, monkeypatch):
    monkeypatch.setenv("PATH", "")

    assert "git remote -v" in start("branch").refusal("memory.status")
    assert start()("memory.status")["scope"] == "project"


def test_a_server_keeps_its_scope_when_the_branch_changes_and_says_so(bare, start, serve):
    server = serve("--scope", "branch").shake_hands()
    bare.git("switch", "-c", "feature")
    stored = server.call("memory.ingest", source="notes", content="Lanterns burn oil.")

    assert "reconnect" in stored["scope_warning"]
    assert start("branch").hits("lanterns") == []
    assert server.call("memory.recall", query="lanterns")["hits"]
    bare.git("switch", "main")
    assert start("branch").recalled("lanterns") == ["Lanterns burn oil."]
    assert "scope_warning" not in server.call("memory.status")


def test_a_server_keeps_its_scope_when_the_setting_changes(bare, start, tools):
    bare.lintai("config", "scope", "trial")

    status = tools("memory.status")
    assert (status["scope"], "scope_warning" in status) == ("project", True)
    assert start()("memory.status")["scope"] == "name:trial"


def test_no_read_crosses_a_scope(start, tools):
    other = start("trial")
    other.ingest("Zeppelins moor at dock nine.")
    other.pad("write", key="zeppelin", value="Zeppelins float.")
    other.pad("read", key="zeppelin")
    id = other.hits("zeppelins")[0]["episode_id"]
    tools.ingest("Lanterns burn oil.")
    tools.pad("write", key="plan", value=1)

    answers = [
        tools.hits("zeppelins dock"),
        tools.hits("zeppelins dock", filters={"source_prefix": "notes"}),
        tools("search", query="zeppelins dock"),
        tools.pad("read", key="zeppelin"),
        tools.pad("grep", pattern=""),
        *map(tools, ("list_memories", "info", "memory.status", "memory.list_scopes")),
    ]
    assert "eppelin" not in json.dumps(answers) and id not in json.dumps(answers)
    assert "not found" in tools.refusal("get_memory", id=id)
    assert tools("info")["memories"] == tools("memory.status")["memories"] == 1
    assert tools.pad("consolidate") == {"status": "ok", "promotions": 0, "archives": 1}
    assert other.pad("read", key="zeppelin")["found"]


def test_each_listed_scope_can_be_opened_by_its_name_and_http_users_are_not_listed(bare, start):
    url = f"https://bob:{PASSWORD}@example.com"
    settings = ("project", "branch", "Trial run", "name:project", url)
    for setting in settings:
        start(setting).pad("write", key="who", value=setting[:12])
    user = "user:0123456789abcdef"
    with opened(bare) as store:
        added = DocumentAdded(at=0, content="Zeppelins float.")
        store.log.append([Draft(added, event_id(), user, subject="ab" * 8)])

    *listed, own = start("new")("memory.list_scopes")["scopes"]
    assert own == {"name": "name:new", "created_at": None, "source": "name"}
    assert [scope["source"] for scope in listed] == ["project", "branch", "name", "name", "name"]
    for scope, setting in zip(listed, settings, strict=True):
        assert scope["created_at"].endswith("Z")
        assert start(scope["name"]).pad("read", key="who")["value"] == setting[:12]
    assert PASSWORD.encode() not in bare.stored_bytes()
    assert start(user).hits("zeppelins") == []
