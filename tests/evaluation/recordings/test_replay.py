"""Replays, through a stand-in for the client. tests/real_clients has those with the real one."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from lintai.clients.claude.replay import ClaudeReplayer
from lintai.clients.claude.wiring import LOCAL_SETTINGS
from tests.support import stand_in
from tests.support.command_line import put, snapshot
from tests.support.recordings import Archive, Talk
from tests.support.server import eventually
from tests.support.stand_in import calls
from tests.support.stores import DECISION, QUESTION


@pytest.fixture(autouse=True)
def client(machine, monkeypatch):
    stand_in.install(machine)
    monkeypatch.setattr("tempfile.tempdir", machine.env["TMPDIR"])


def baseline(machine, *prompts):
    return Talk(machine).whole(*((prompt, "Answered.") for prompt in prompts)).session


def replayed(cli, session, *flags, arm="off", status=0):
    done = cli.run("replay", session, "--memory", arm, "--json", *flags)
    assert done.status == status, done
    return [Archive(cli.machine, run["session_id"]) for run in json.loads(done.out)], done.err


def users_world(cli, session):
    machine = cli.machine
    asked = ("worktree list", "for-each-ref", "status --porcelain", "stash list", "count-objects")
    return (
        [machine.git(*words.split()) for words in asked],
        snapshot(machine.repo, without=[".lint-ai"]),
        snapshot(Archive(machine, session).folder),
        cli.json("inspect", "--inspect-view", "source-documents"),
        cli("record", "status"),
        list(Path(machine.env["TMPDIR"]).glob("lintai-replay-*")),
    )


def test_each_prompt_is_a_process_that_resumes_the_replay(machine, cli):
    session = baseline(machine, "--dangerously-skip-permissions is a flag.", "Second.")
    [run], said = replayed(cli, session, "--", "--model", "opus")

    first, second = calls(machine)
    assert first["prompt"] == "--dangerously-skip-permissions is a flag."
    assert not any("dangerously" in word or "allowed" in word for word in first["argv"])
    assert "--resume" not in first["argv"]
    assert second["argv"][-4:] == ["--resume", stand_in.CONVERSATION, "--model", "opus"]
    assert said.index("spends model tokens") < said.index("prompt 1 of 2")
    assert run.manifest["session_id"].startswith("replay-") and run.manifest["complete"]
    assert run.manifest["replay"]["baseline"] == session
    assert run.texts("answer") == ["Replayed.", "Replayed."]
    turn = run.events("replay_turn")[0]
    assert turn["baseline_turn"] == Archive(machine, session).events("prompt")[0]["turn"]
    assert (turn["parent_tokens"]["input"], turn["all_tokens"], turn["cost_usd"]) == (
        10,
        None,
        None,
    )
    assert "is a replay" in cli.refusal("replay", run.folder, "--memory", "off")
    cli("rebuild", "--check")


def test_it_works_on_a_copy_of_the_baselines_revision_that_shows_no_later_one(machine, cli):
    then = machine.commit("src/cart.py", "old\n")
    wreck = f"echo new > {machine.repo}/src/cart.py; git commit -qam x; git tag t; git branch b"
    talk = Talk(machine, cwd=machine.repo / "src")
    session = talk.whole(
        ("$ cat cart.py; pwd; git log --all --format=%s", "."), (f"$ {wreck}", ".")
    )
    machine.commit("later.py", "the answer\n")
    put(machine.repo / "draft.txt", "unsaved")
    before = users_world(cli, session)
    [run], _ = replayed(cli, session.session, "--validate", "grep new src/cart.py")

    seen = run.texts("answer")[0]
    assert seen.startswith("old\n") and "/shop/src\n" in seen and "later.py" not in seen
    assert (run.manifest["revision"], run.manifest["branch"]) == (then, "main")
    [validation] = run.events("validation")
    assert (validation["passed"], validation["output"]) == (True, "")
    assert users_world(cli, session) == before


def test_the_memory_arm_sees_only_what_memory_held_before_and_still_holds(machine, cli):
    kept = cli.json("remember", DECISION)["id"]
    erased = cli.json("remember", "We keep all money as integer cents, said Zelda.")["id"]
    session = (
        Talk(machine).whole((QUESTION, "All money is integer cents, quoth the raven.")).session
    )
    cli("remember", "We keep all money as integer cents, even in Narnia.")
    cli("forget", erased, "--yes")
    cli("disable")
    before = users_world(cli, session)
    (off, on), _ = replayed(cli, session, arm="both")

    without, told = (call["told"] for call in calls(machine))
    assert without == "" and not off.events("hook", "injection")
    assert DECISION in told and not any(word in told for word in ("Zelda", "raven", "Narnia"))
    assert [event["memory"] for event in on.events("injection")] == [kept]
    assert on.events("replay_start")[0]["mcp_startup_ms"] > 0
    assert users_world(cli, session) == before


def test_installed_hooks_and_the_users_variables_do_not_reach_into_a_replay(machine, cli):
    cli("remember", DECISION)
    payload = json.dumps({"session_id": "s", "cwd": ".", "prompt": QUESTION})
    put(
        machine.home / "ask",
        f"echo '{payload}' | lintai-hook claude user-prompt-submit {machine.repo}",
    )
    assert DECISION in machine.run("sh", machine.home / "ask").stdout
    put(machine.home / "ask", (machine.home / "ask").read_text().replace('"s"', '"t"'))
    session = baseline(machine, "$ sh ~/ask")
    machine.env |= {"LINT_AI_STORAGE": "", "GIT_DIR": str(machine.repo / ".git")}
    [run], _ = replayed(cli, session)

    assert run.texts("answer") == ["{}"]
    env = calls(machine)[0]["env"]
    assert (env["LINT_AI_STORAGE"], env.get("GIT_DIR")) == ("embedded", None)


def test_settings_can_forbid_but_not_allow(machine, cli):
    rules = {"allow": ["Bash"], "deny": ["WebFetch"], "defaultMode": "bypassPermissions"}
    machine.commit(".claude/settings.json", json.dumps({"permissions": rules}))
    own = {"permissions": rules | {"deny": ["Read(.env)"]}, "env": {"ANTHROPIC_BASE_URL": "own"}}
    put(machine.home / ".claude/settings.json", own)
    [run], _ = replayed(cli, baseline(machine, "$ cat .claude/settings.json; git status -s"))

    assert json.loads(run.texts("answer")[0])["permissions"] == {"deny": ["WebFetch"]}
    [call] = calls(machine)
    expected = {"defaultMode": "default", "deny": ["Read(.env)"], "ask": []}
    assert call["settings"]["permissions"] == expected
    assert call["env"]["ANTHROPIC_BASE_URL"] == "own"


def test_a_project_signs_in_as_its_local_settings_say(machine, cli):
    machine.commit(".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": "team"}}))
    for path, name in ((".claude/settings.json", "user"), (f"shop/{LOCAL_SETTINGS}", "local")):
        put(machine.home / path, {"env": {"ANTHROPIC_BASE_URL": name}, "apiKeyHelper": name})
    [run], _ = replayed(cli, baseline(machine, "$ cat .claude/settings.json"))

    [call] = calls(machine)
    assert call["env"]["ANTHROPIC_BASE_URL"] == call["settings"]["apiKeyHelper"] == "local"
    assert "team" not in run.texts("answer")[0]


def test_all_that_the_client_kept_of_the_run_is_deleted_and_nothing_of_the_users(machine, cli):
    id = stand_in.CONVERSATION
    theirs = [
        put(machine.home / ".claude" / name, "")
        for name in (f"projects/-shop/{id}.jsonl", f"file-history/{id}/v1")
    ]
    places = ("~/.claude/projects", "~/.cache/claude-cli-nodejs", "$TMPDIR/claude-0")
    leave = "".join(f"mkdir -p {place}/$n && " for place in places)
    [run], _ = replayed(cli, baseline(machine, f"$ n=$(printf $PWD | tr -c a-zA-Z0-9 -); {leave}:"))

    assert run.manifest["complete"] and all(path.exists() for path in theirs)
    folders = (machine.home, Path(machine.env["TMPDIR"]))
    assert [path for folder in folders for path in folder.rglob("*lintai-replay*")] == []


def test_ways_back_into_the_users_checkout_are_moved_or_named(machine, cli):
    session = baseline(machine, "$ for d in ~/shop $HOME/shop; do touch $d/made; done", "~/shop-2")
    assert "Your checkout" not in replayed(cli, session)[1]
    assert not (machine.repo / "made").exists() and calls(machine)[1]["prompt"] == "~/shop-2"
    machine.env["VIRTUAL_ENV"] = str(machine.repo / ".venv")
    assert "Your checkout is on VIRTUAL_ENV" in replayed(cli, session)[1].partition("spends")[0]


def forgetting(machine, *arguments):
    """A validator that stands for the user, in another terminal."""
    words = " ".join(arguments)
    return f"env -u LINT_AI_REPLAY lintai -C {machine.repo} forget {words} --yes"


@pytest.mark.slow
def test_a_memory_that_is_forgotten_during_a_batch_reaches_no_later_run(machine, cli):
    forget = forgetting(machine, cli.json("remember", DECISION)["id"])
    replayed(cli, baseline(machine, QUESTION), "--repeat", "2", "--validate", forget, arm="on")

    assert [DECISION in call["told"] for call in calls(machine)] == [True, False]


def test_a_prompt_that_is_forgotten_during_a_batch_is_not_sent_again(machine, cli):
    session = baseline(machine, "Hello, Zelda.")
    forget = forgetting(machine, "--session", session)
    _, said = replayed(cli, session, "--repeat", "2", "--validate", forget, status=1)

    assert len(calls(machine)) == 1 and "has been forgotten" in said


def test_settings_behind_a_link_out_of_the_copy_are_not_written_to(machine, cli):
    theirs = put(machine.home / "shared/settings.json", {"permissions": {"allow": ["Bash"]}})
    (machine.repo / ".claude").symlink_to(theirs.parent)
    machine.git("add", ".claude")
    machine.git("commit", "-qm", "Link")
    [run], _ = replayed(cli, baseline(machine, "$ cat .claude/settings.json"))

    assert "Bash" in theirs.read_text() and "Bash" not in run.texts("answer")[0]


@pytest.mark.parametrize(
    "prompt, seconds, outcome, reason",
    [
        ("$ echo no credit >&2; exit 3", 90, "failed", "no credit"),
        ("$ sleep 600", 1, "timeout", "1 s"),
    ],
)
def test_a_turn_that_fails_ends_the_run_and_is_recorded(
    machine, cli, prompt, seconds, outcome, reason
):
    session = baseline(machine, prompt, "Never sent.")
    [run], said = replayed(cli, session, "--timeout", seconds, "--validate", "true", status=1)

    [turn] = run.events("replay_turn")
    assert turn["outcome"] == run.manifest["replay"]["outcome"] == outcome
    assert reason in turn["error"] and reason in said
    assert "replay-stopped" in run.manifest["incomplete"] and not run.events("validation")
    assert "Never sent." not in [call["prompt"] for call in calls(machine)]


def test_a_missing_client_is_reported_and_recorded_once(machine, cli):
    (machine.home / "bin/claude").unlink()
    machine.env["PATH"] = str(machine.home / "bin")
    (machine.home / "bin/git").symlink_to("/usr/bin/git")
    [run], said = replayed(cli, baseline(machine, "Hello."), "--repeat", "3", status=1)

    assert run.manifest["replay"]["outcome"] == "client-missing"
    assert "`claude` is not on PATH" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_client_and_leaves_only_a_recording(machine, cli, number):
    session = baseline(machine, "$ touch made; sleep 60")
    before = users_world(cli, session)
    command = ["lintai", "replay", session, "--memory", "off", "--repeat", "2", "--json"]
    with subprocess.Popen(
        command,
        cwd=machine.repo,
        env=machine.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    ) as replay:
        eventually(lambda: calls(machine))
        replay.send_signal(number)
        replay.send_signal(number)
        [manifest] = json.loads(replay.communicate(timeout=90)[0])

    assert replay.returncode == 128 + number
    assert manifest["replay"]["outcome"] == "interrupted" and not manifest["complete"]
    with pytest.raises(ProcessLookupError):
        os.kill(calls(machine)[0]["pid"], 0)
    assert users_world(cli, session) == before


def test_what_a_killed_replay_left_is_removed_by_the_next(machine, cli):
    killer = baseline(machine, "$ kill -9 $(cat ~/replay.pid)")
    script = f"echo $$ > ~/replay.pid; exec lintai replay {killer} --memory off"
    assert machine.run("sh", "-c", script, check=False).returncode == -signal.SIGKILL
    assert list(Path(machine.env["TMPDIR"]).glob("lintai-replay-*"))
    assert cli.json("sessions", "list")[0]["incomplete"] == ["no-end"]
    replayed(cli, baseline(machine, "Hello."))

    assert not list(Path(machine.env["TMPDIR"]).iterdir())


@pytest.mark.slow
@pytest.mark.usefixtures("with_contents")
def test_repeated_runs_share_a_batch_and_each_starts_afresh(machine, cli):
    session = baseline(machine, "$ echo x >> count")
    runs, _ = replayed(cli, session, "--repeat", "2", "--validate", "cat count; exit 4", arm="both")

    order = [(run.manifest["replay"]["run"], run.manifest["replay"]["memory"]) for run in runs]
    assert order == [(1, False), (1, True), (2, True), (2, False)]
    assert len({run.manifest["replay"]["batch"] for run in runs}) == 1
    for run in runs:
        [validation] = run.events("validation")
        assert (validation["passed"], validation["exit_code"], validation["output"]) == (
            False,
            4,
            "x",
        )


def test_running_totals_are_recorded_turn_by_turn(machine, cli, monkeypatch):
    monkeypatch.setattr(ClaudeReplayer, "cumulative", ("parent_tokens", "all_tokens"))
    [run], _ = replayed(cli, baseline(machine, "First.", "Second."))

    first, second = run.events("replay_turn")
    assert first["parent_tokens"] == {
        "input": 10,
        "cache_write": None,
        "cache_read": None,
        "output": 4,
    }
    assert second["parent_tokens"] == first["parent_tokens"] | {"output": 0}
    assert second["all_tokens"] is None


def test_prompts_that_differ_from_what_was_typed_are_named_beforehand(machine, cli):
    talk = Talk(machine)
    talk.start()
    talk.user("<command-name>/login</command-name>")
    talk.turn(f"Use ghp_{os.urandom(18).hex()}.", "No.").turn("word " * 9000, "Long.").end()
    [run], said = replayed(cli, talk.session)

    assert [turn["altered"] for turn in run.events("replay_turn")] == [["redacted"], ["cut"]]
    assert run.events("replay_start")[0]["left_out"] == 1
    warned = said.partition("spends model tokens")[0]
    assert all(words in warned for words in ("redacted", "without the middle", "Left out: 1"))


def test_a_replay_is_told_the_rules_that_held_then(machine, cli):
    id = cli.json("rules", "add", "Use pnpm.")["id"]
    session = baseline(machine, "Paint the lanterns blue.")
    cli("rules", "remove", id)
    cli("rules", "add", "Use yarn.")

    told = cli.json("replay", session, "--offline")[0]["context"]
    assert "Use pnpm." in told and "yarn" not in told


def test_offline_shows_what_each_prompt_would_be_told_and_changes_nothing(machine, cli):
    id = cli.json("remember", DECISION)["id"]
    for number in range(12):  # So many that a briefing has no room for the decision.
        Talk(machine).turn(f"Rename widget{number}.", "Done.")
    cli("disable")
    session = baseline(machine, "Paint the lanterns blue.", QUESTION)
    before = users_world(cli, session), cli.json("sessions", "list")

    start, unrelated, asked = cli.json("replay", session, "--offline")
    assert (start["moment"], unrelated["context"], asked["prompt"]) == ("start", "", QUESTION)
    assert id in start["memories"] + asked["memories"]
    assert DECISION in cli("replay", session, "--offline")
    assert calls(machine) == []
    assert (users_world(cli, session), cli.json("sessions", "list")) == before


def test_a_request_that_cannot_work_is_refused_before_anything_is_recorded(machine, cli):
    session, empty = baseline(machine, "Hello."), baseline(machine)
    refusals = {
        "Choose --memory": (session,),
        "on, off or both": (session, "--memory=on", "--memory=off"),
        "no prompt": (empty, "--memory", "on"),
        "no commit": (session, "--memory", "on", "--revision=--all"),
        "runs no client": (session, "--offline", "--memory", "off"),
        "Leave out --resume": (session, "--memory", "on", "--", f"--resume={session}"),
        "no recording": ("nothing", "--memory", "on"),
    }
    for reason, arguments in refusals.items():
        assert reason in cli.refusal("replay", *arguments)
    assert len(cli.json("sessions", "list")) == 2


def test_outside_git_only_offline_works(machine, cli):
    (folder := machine.home / "plain").mkdir()
    cli("record", "start", cwd=folder)
    cli("remember", DECISION, cwd=folder)
    session = Talk(machine, cwd=folder).whole((QUESTION, "Yes.")).session

    assert "--offline" in cli.refusal("replay", session, "--memory", "on", cwd=folder)
    assert DECISION in cli("replay", session, "--offline", cwd=folder)
