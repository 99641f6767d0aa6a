"""Antigravity. No client was run: these payloads and rows are written from published reports."""

import json
import uuid

import pytest

from lintai.base.fence import TAG
from tests.support.command_line import put, snapshot
from tests.support.gemini import now
from tests.support.hooks import run_hook
from tests.support.stores import captured, opened

AGY = ("--provider", "agy")
DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"


class Conversation:
    def __init__(self, machine, workspace=None):
        self.machine, self.id, self.steps = machine, str(uuid.uuid4()), 0
        self.workspace = str(workspace or machine.repo)
        home = machine.home / ".gemini/antigravity-cli"
        self.logs = home / "brain" / self.id / ".system_generated/logs"
        self.logs.mkdir(parents=True)
        append(home / "history.jsonl", {"conversationId": self.id, "workspace": self.workspace})

    def step(self, type, content="", source="MODEL", **fields):
        row = {"step_index": self.steps, "source": source, "type": type, "status": "DONE"}
        row |= {"created_at": now(), "content": content} | fields
        append(self.logs / "transcript_full.jsonl", row)
        append(self.logs / "transcript.jsonl", row | {"content": content[:30]})
        self.steps += row["status"] != "RUNNING"

    def user(self, text):
        added = "<ADDITIONAL_METADATA>\nThe time is noon.\n</ADDITIONAL_METADATA>"
        self.step(
            "USER_INPUT", f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n{added}", "USER_EXPLICIT"
        )

    def hook(self, event, **fields):
        payload = {"conversationId": self.id, "workspacePaths": [self.workspace]}
        payload["transcriptPath"] = str(self.logs / "transcript.jsonl")
        # A hook does not run in the workspace.
        return run_hook("agy", event, payload | fields, self.machine.home)

    def turn(self, prompt, answer="Done."):
        self.user(prompt)
        injected = self.hook("pre-invocation", invocationNum=0)
        told = injected["injectSteps"][0]["ephemeralMessage"] if injected else ""
        self.step("EPHEMERAL_MESSAGE", told, "SYSTEM")
        self.step("PLANNER_RESPONSE", answer)
        assert self.hook("stop", terminationReason="NO_TOOL_CALL", fullyIdle=True) == {}
        return told


def append(path, row):
    with path.open("a") as file:
        print(json.dumps(row), file=file)


@pytest.fixture
def hooks(bare):
    return bare.home / ".gemini/config/hooks.json"


@pytest.fixture
def talk(cli, bare):
    cli("install", *AGY)
    return lambda *arguments: Conversation(bare, *arguments)


def test_install_says_it_is_unverified_and_hooks_no_tool(cli, bare, hooks):
    assert "unverified" in cli("install", *AGY, LINT_AI_HOOK_TIMEOUT_MS="2000")

    [(name, events)] = json.loads(hooks.read_text()).items()
    assert (name, list(events)) == ("lintai", ["PreInvocation", "Stop"])
    for [entry] in events.values():
        assert entry["timeout"] == 5
        assert bare.run("sh", "-c", entry["command"], stdin="{}").stdout == "{}\n"
    assert json.loads(bare.run("lint-ai", "--agy-verify-mcp").stdout)["status"] == "healthy"


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{\r\n  // mine\r\n  "guard": {"Stop": [{"command": "guard"}]}\r\n}\r\n',
        '{"lintai": {"Stop": [{"command": "theirs"}], "PostToolUse": []}}',
        '{"lintai": {"enabled": false}}',
        "{}",
    ],
)
def test_other_hooks_survive_and_the_file_comes_back(cli, hooks, text):
    put(hooks, text)
    before = snapshot(hooks.parent, times=False)
    cli("install", *AGY, "--dry-run")
    assert snapshot(hooks.parent, times=False) == before
    cli("install", *AGY)

    assert "Already installed" in cli("install", *AGY)
    rest = iter(installed := hooks.read_bytes().decode())
    assert all(character in rest for character in text) and installed.count("lintai-hook") == 2
    cli("uninstall", *AGY)
    assert snapshot(hooks.parent, times=False) == before


@pytest.mark.parametrize("text", ["{", '{"lintai": []}', '{"lintai": {"Stop": {}}}'])
def test_a_file_that_cannot_be_understood_is_left_alone(cli, bare, hooks, text):
    put(hooks, text)
    before = snapshot(bare.home)

    assert str(hooks) in cli.refusal("install", *AGY)
    assert snapshot(bare.home) == before


def test_a_project_install_stays_in_the_project_and_leaves_no_trace(cli, bare):
    cli("install", *AGY, "--project")
    assert (bare.repo / ".agents/hooks.json").exists() and not (bare.home / ".gemini").exists()

    cli("uninstall", *AGY)
    assert not (bare.repo / ".agents").exists()


def test_a_decision_is_told_to_the_next_conversation_and_never_stored_again(talk, bare):
    assert talk().turn(DECISION) == ""
    told = talk().turn("Good morning.")

    assert REASON in told and " agy " in told
    assert captured(bare) == [DECISION, "Good morning."]
    assert TAG.encode() not in bare.captured_bytes() and b"noon" not in bare.stored_bytes()


def test_a_later_prompt_is_read_from_the_transcript_and_told_once(talk):
    later = talk()
    later.turn("Good morning.")
    talk().turn("Why did the totals of the invoices drift?", f"They drifted because {REASON}.")
    assert later.hook("pre-invocation", invocationNum=0) == {}  # Its prompt is not written yet.
    later.user("The totals of the invoices drift again. Why did they drift?")

    assert later.hook("pre-invocation", invocationNum=1) == {}
    assert REASON in json.dumps(later.hook("pre-invocation", invocationNum=0))
    assert later.hook("pre-invocation", invocationNum=0) == {}


@pytest.mark.parametrize("event", ["pre-tool-use", "post-tool-use", "post-invocation", "stop"])
def test_no_answer_holds_a_decision(talk, event):
    talk().turn(DECISION)

    assert talk().hook(event, toolCall={"name": "run_command"}, workspacePaths=7) == {}


def test_tools_are_paired_with_their_results_and_recorded(cli, talk, bare):
    cli("record", "start", *AGY)
    chat = talk()
    chat.user("Fix the cart.")
    chat.hook("pre-invocation", invocationNum=0)
    edit = {"name": "write_to_file", "args": {"TargetFile": json.dumps(f"{bare.repo}/cart.py")}}
    test = {"name": "run_command", "args": {"CommandLine": "make test"}}
    chat.step("PLANNER_RESPONSE", "Trying.", tool_calls=[edit, test])
    chat.step("CODE_ACTION", "Writing", status="RUNNING")
    chat.step("CODE_ACTION", "Written.")
    failure = "\n\t\tThe command failed with exit code: 2\n\t\tOutput:\n\t\terror: no ledger"
    chat.step("RUN_COMMAND", f"Created At: noon\nCompleted At: noon\n{failure}")
    chat.step("PLANNER_RESPONSE", "It lacks a ledger.")
    chat.hook("stop")

    with opened(bare) as store:
        [turn] = (event.body for event in store.log.read(types=["TurnCaptured"]))
    assert (turn.paths, turn.finished) == (("cart.py",), True)
    assert [(f.command, f.error) for f in turn.failures] == [("make test", "error: no ledger")]
    rows = (bare.views / "agy-sessions" / chat.id / "events.jsonl").read_text().splitlines()
    results = [row for row in map(json.loads, rows) if row.get("type") == "tool_result"]
    assert [result["state"] for result in results] == ["done", "failed"]
    assert "Antigravity" in cli.refusal("replay", chat.id, *AGY, "--memory", "on")


def test_import_takes_this_projects_conversations_once(cli, talk, bare):
    ours, theirs = talk(), talk(bare.new_repo("other"))
    for chat, prompt in ((ours, DECISION), (theirs, "Elsewhere.")):
        chat.user(prompt)
        chat.step("PLANNER_RESPONSE", "Done.")
    copy = put(bare.home / "copy.jsonl", (ours.logs / "transcript_full.jsonl").read_bytes())

    assert cli.json("import", *AGY)["imported"] == 1
    for path in (copy, ours.logs, ours.logs / "transcript.jsonl"):
        report = cli.json("import", path, *AGY)
        assert (report["imported"], report["already_present"]) == (0, 1)
    assert captured(bare) == [DECISION]
