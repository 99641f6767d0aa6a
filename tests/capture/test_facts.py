"""The commits, pull requests, tickets, failures and commands that a turn's record holds."""

import json
import random

import pytest
from msgspec.structs import astuple

from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn_reader import Reader
from lintai.clients import adapter_for
from tests.capture.made_up import HEX, chars
from tests.clients.test_agy import Conversation as AgyConversation
from tests.support.conversation import Conversation
from tests.support.gemini import Chat, call
from tests.support.records import Doing
from tests.support.rollout import Rollout

PULL = "https://github.com/acme/shop/pull/87"
WORK = [
    ("make test", "ModuleNotFoundError: No module named 'ledger'", 2),
    ("PYTHONPATH=src make test", "4 passed", 0),
    ("git commit -am 'Round totals'", "[main 3f2a9c1] Round totals\n 1 file changed", 0),
    ("gh pr create --title 'Round the totals' --body Why", PULL, 0),
]


def rows(values):
    return [astuple(value) for value in values]


def claude(machine):
    chat = Conversation(machine)
    chat.user("Fix SHOP-12.")
    for command, output, code in WORK:
        chat.tool(
            "Bash", {"command": command}, f"Exit code {code}\n" * bool(code) + output, code > 0
        )
    return chat.path


def codex(machine):
    rollout = Rollout(machine.home / "rollout.jsonl", machine.repo)
    rollout.ask("Fix SHOP-12.")
    for command, output, code in WORK:
        printed = f"Process exited with code {code}\nOutput:\n{output}"
        rollout.call("exec_command", {"cmd": command}, printed)
    other = {"command": ["/bin/bash", "-lc", "make lint"], "cwd": "file:///srv/another%20shop"}
    rollout.item("CommandExecution", id="elsewhere", exit_code=0, **other)
    return rollout.path


def gemini(machine):
    chat = Chat(machine)
    chat.user("Fix SHOP-12.")
    for command, output, code in WORK:
        printed = f"Output: {output}" + f"\nExit Code: {code}" * bool(code)
        chat.model("", call("run_shell_command", {"command": command}, printed))
    return chat.path


def agy(machine):
    chat = AgyConversation(machine)
    chat.user("Fix SHOP-12.")
    for command, output, code in WORK:
        run = {"name": "run_command", "args": {"CommandLine": command}}
        chat.step("PLANNER_RESPONSE", tool_calls=[run])
        end = f"failed with exit code: {code}" if code else "completed successfully."
        chat.step("RUN_COMMAND", f"\n\t\tThe command {end}\n\t\tOutput:\n\t\t{output}")
    return chat.logs / "transcript_full.jsonl"


@pytest.mark.parametrize("client", [claude, codex, gemini, agy])
def test_every_client_gives_the_same_facts(bare, client):
    with client(bare).open("rb") as file:
        reader = Reader(file, adapter_for(client.__name__).translate, 0, 0)
        record = make_record([*reader, reader.last][-1], Redactor(), bare.repo)

    assert rows(record.commits) == [("3f2a9c1", "Round totals")]
    assert rows(record.pull_requests) == [(87, "opened", "Round the totals")]
    assert record.tickets == ("SHOP-12", "#87")
    assert rows(record.failures) == [(*WORK[0][:2], True, WORK[1][0])]
    assert record.commands == ("PYTHONPATH=src make test",)


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m 'Round totals' -m Because",
        "git add . && git commit -m \"$(cat <<'E'\nRound totals\n\nIt's why; cd /tmp\nE\n)\"",
        "git commit -qm 'Round totals' && git log --oneline -2",
        "git commit -qm 'Round totals' && git rev-parse HEAD",
        "git commit -m Draft && git commit --amend -m 'Round totals'",
    ],
)
def test_a_commit_has_the_id_that_git_gave_it(bare, line):
    (bare.repo / "README.md").write_text("Rounded.")
    bare.git("add", ".")
    record = Doing(checkout=bare.repo).run(line, bare.run("sh", "-c", line).stdout).record()

    (commit,) = record.commits
    assert bare.git("rev-parse", "HEAD").startswith(commit.id) and commit.subject == "Round totals"


@pytest.mark.parametrize(
    ("line", "output", "state"),
    [
        ("git commit -m A", "nothing to commit, working tree clean", "failed"),
        ("git commit -m A", "[main 3f2a9c1] A", "refused"),
        ("cd /tmp/trial && git commit -m A", "[main 3f2a9c1] A", "done"),
        ("git -C ../other commit -m A", "[main 3f2a9c1] A", "done"),
        ("cat notes.txt", "[main 3f2a9c1] A", "done"),
        ("git log --oneline", "3f2a9c1 A", "done"),
    ],
)
def test_only_commits_that_were_made_in_this_repository_count(line, output, state):
    assert Doing().run(line, output, state).record().commits == ()


@pytest.mark.parametrize(
    ("line", "output", "state", "pulls"),
    [
        ("gh pr merge 87 --squash", "", "done", [(87, "merged", "")]),
        ("gh pr merge", "✓ Merged pull request #87 (Round)", "done", [(87, "merged", "Round")]),
        ("gh pr merge 87 --auto", "", "done", []),
        ("gh pr merge 87", "Pull request #87 is not mergeable", "failed", []),
        ("gh pr create --fill", f"a pull request already exists:\n{PULL}", "failed", []),
        ("gh pr view 87", PULL, "done", []),
        ("cd ../web && gh pr create --fill", PULL.replace("shop", "web"), "done", []),
        (
            "glab mr create -t Round",
            "https://gitlab.com/acme/shop/-/merge_requests/5",
            "done",
            [(5, "opened", "Round")],
        ),
    ],
)
def test_a_pull_request_counts_once_it_is_opened_or_merged(line, output, state, pulls):
    assert rows(Doing().run(line, output, state).record().pull_requests) == pulls


def test_trackers_are_also_read_from_mcp_tools():
    doing = Doing()
    doing.call("other", "", "mcp__github__create_pull_request", '{"number": 87}', title="Round")
    doing.call("other", "", "mcp__linear__create_issue", '{"identifier": "SHOP-3", "x": "SHOP-1"}')
    doing.call("other", "", "mcp__linear__list_issues", '[{"identifier": "SHOP-9"}]')
    record = doing.record()
    assert rows(record.pull_requests) == [(87, "opened", "Round")]
    assert record.tickets == ("#87", "SHOP-3")


def test_another_repositorys_numbers_are_not_this_ones_tickets(bare):
    bare.git("remote", "add", "origin", "git@github.com:me/shop.git")
    doing = Doing(checkout=bare.repo).run("gh pr merge 41 --repo acme/web")
    record = doing.record(f"[PR #40](https://github.com/acme/web/pull/40), acme/web#42 and {PULL}")
    assert (record.tickets, record.pull_requests) == (("#87",), ())


@pytest.mark.parametrize(
    ("line", "output", "worked"),
    [
        ("cd web && npm run build 2>&1 | tail -5", "built in 2s", ["cd web && npm run build"]),
        ("cargo clippy && cargo test", "", ["cargo clippy", "cargo test"]),
        ("uv run pytest /home/dev/shop/tests", "", ["uv run pytest tests"]),
        ("./gradlew :app:test", "", ["./gradlew :app:test"]),
        ("pytest | tail -1", "2 failed, 8 passed", []),
        ("pytest | grep cart", "", []),
        ("go test ./... &", "", []),
        ("cd /srv/other && make", "", []),
        ("pytest $FILE", "", []),
        ("npm install && ls && pytest --version", "", []),
    ],
)
def test_a_check_is_kept_only_if_it_is_known_to_have_worked(line, output, worked):
    assert list(Doing().run(line, output).record().commands) == worked


def test_a_check_that_broke_later_did_not_work():
    record = Doing().run("make test").fail("make test", "--- FAIL: TestTotal (0.01s)").record()
    assert rows(record.failures) == [("make test", "--- FAIL: TestTotal", False, "")]
    assert record.commands == ()


def test_a_failure_is_seen_through_a_pipe_and_resolved_by_the_same_command():
    error = "cart.go:9:2: undefined: Round"
    doing = Doing().run("go build ./... 2>&1 | tail", f"# shop\n/home/dev/shop/{error}")
    record = doing.edit("cart.go").run("go build ./...").record()
    assert rows(record.failures) == [("go build ./...", error, True, "")]


@pytest.mark.parametrize(
    ("wrong", "error", "then", "is_cure"),
    [
        ("python tools/seed.py", "sh: python: command not found", "python3 tools/seed.py", True),
        ("gh pr diff 87 --sum", "unknown flag: --sum", "gh pr diff 87 --name-only", True),
        ("gh pr diff 87 --sum", "unknown flag: --sum", "gh pr diff 88", False),
        ("pytest -x a.py", "FAILED a.py::test_total", "pytest -x b.py", False),
        ("git push", "fatal: no upstream", "git fetch", False),
    ],
)
def test_only_a_corrected_form_counts_as_the_command_that_passed(wrong, error, then, is_cure):
    (failure,) = Doing().fail(wrong, error).run(then).record().failures
    assert (failure.resolved, failure.passed_as) == (is_cure, then * is_cure)


@pytest.mark.parametrize(
    ("line", "output", "state"),
    [
        ("grep -r total src", "", "failed"),
        ("cat build.log", "error: no ledger", "done"),
        ("pytest | tail", "ValueError: expected by the test\n3 passed", "done"),
        ("cd web && npm test", "bash: cd: web: No such file or directory", "failed"),
    ],
)
def test_looking_around_is_no_failure(line, output, state):
    assert Doing().run(line, output, state).record().failures == ()


def test_a_command_that_a_hook_blocked_did_not_fail(machine, talk):
    chat = talk()
    chat.user("Test it.")
    chat.tool("Bash", {"command": "make test"}, "Hook PreToolUse:Bash denied this tool", True)
    chat.stop("A hook stops me.")
    assert "make test" not in machine.turns()[0]["content"]


def test_no_fact_keeps_a_secret_or_a_private_part():
    secret, password = "ghp_" + chars(36), chars(20, HEX)
    doing = Doing("Fix it. <private>It is SHOP-77.</private>")
    doing.fail("./deploy", f"error: bad token {secret}").run(f"TOKEN={secret} ./deploy")
    doing.run(f"export DB_PASSWORD={password} && make test")
    doing.run("git commit -m x", f"[main 3f2a9c1] Drop {secret}")
    doing.run(f"gh pr create -t 'Rotate {secret}'", PULL)
    record = doing.record()

    assert record.failures[0].passed_as and record.commands
    assert record.commits and record.pull_requests
    assert not any(text in repr(record) for text in (secret[4:], password, "SHOP-77"))


def test_a_turn_that_touched_an_excluded_path_has_no_facts():
    doing = Doing().edit("vault/a.txt").run("git commit -m A", "[main 3f2a9c1] A").run("make")
    record = doing.record("See #87.", excluded=["vault/"])
    assert (record.commits, record.commands, record.tickets) == ((), (), ())


@pytest.mark.parametrize("word", ["3f2a9c1", "Round the totals", "PYTHONPATH", "ledger"])
def test_a_turn_can_be_forgotten_by_any_of_its_facts(machine, cli, word):
    claude(machine)
    cli("import")
    assert word in machine.turns()[0]["content"]
    cli("forget", "--matching", word, "--yes")
    assert word.encode() not in machine.stored_bytes()


def test_any_command_line_and_output_give_a_bounded_record():
    chance = random.Random(0)
    pieces = [*"'\"`\\()|&;<>$#\n\0é", "&&", "<<E\n", "\nE\n", "$(", "cd", "-C", "-m", "87", "²"]
    pieces += ["git", "commit", "worktree add", "gh pr", "merge", "create", "make", "head", "X=1"]
    outputs = ["", PULL, "[main 3f2a9c1] A", "error: \ud800", "Shell cwd was reset to \0"]
    for _ in range(300):
        doing = Doing()
        for _ in range(8):
            line = " ".join(chance.choices(pieces, k=chance.randrange(9)))
            doing.run(line, chance.choice(outputs), chance.choice(["done", "failed"]))
        record = doing.record()
        assert len(json.dumps(rows(record.failures), ensure_ascii=False).encode()) <= 2500
