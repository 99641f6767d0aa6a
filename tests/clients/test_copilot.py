"""Copilot CLI's transcripts, hooks and settings, without the client."""

import io
import json
import random
from datetime import UTC, datetime

import pytest

from lintai.base.fence import TAG
from lintai.clients.copilot import events, hooks
from lintai.clients.copilot.transcript import translate
from lintai.clients.wiring import managed_settings
from tests.support.command_line import CommandLine, put, snapshot
from tests.support.copilot import HEADLESS, INTERACTIVE, Session
from tests.support.hooks import run_hook
from tests.support.requests import requests_in, stored_requests
from tests.support.stores import DECISION, QUESTION, opened

FAILED = "error: relation ledger_entries does not exist\n<shellId: 0 completed with exit code 3>"


@pytest.fixture
def cli(bare):
    return CommandLine(bare)


@pytest.fixture
def chat(bare, cli):
    cli("install", "--provider", "copilot")
    return Session(bare)


def logged(machine):
    with opened(machine) as store:
        return list(store.log.read())


def test_only_what_a_person_sent_counts_as_typed(chat):
    chat.user("Move the files.", told=f"<{TAG}>Recalled.</{TAG}>")
    chat.user("# The skill's text", source="skill-pdf")
    chat.user("Go on until done.", isAutopilotContinuation=True)
    chat.user("Keep the names.", delivery="steering")
    chat.user("I am done.", delivery="steering", source="agent-1")
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Use git mv."}
    chat.row("permission.completed", result=refusal)
    chat.row("permission.completed", result={"kind": "denied-by-rules", "feedback": "No."})
    chat.say("Moved.")
    for source in ("schedule-1", "unheard-of"):
        chat.user("Check the build.", source=source)
        chat.say("It is green.")

    typed = [("typed", text) for text in ("Move the files.", "Keep the names.")]
    assert requests_in(chat.path, translate) == [
        [*typed, ("agent", "I am done."), ("typed", "Use git mv.")],
        [("scheduled", "Check the build.")],
        [("notification", "Check the build.")],
    ]


def test_a_script_is_known_by_the_system_prompt_that_follows_its_first_message(bare, chat):
    for prompt, system in (
        ("One.", HEADLESS),
        ("Two.", ""),
        ("Three.", ""),
        ("Four.", INTERACTIVE),
    ):
        chat.user(prompt)
        if system:
            chat.row("system.message", content=system)
        chat.say("Done.")
        chat.hook("stop")

    labels = sorted(turn["content"].partition("\n")[0] for turn in bare.turns())
    assert labels == [
        "Request: Four.",
        *(f"Script's prompt: {n}." for n in ("One", "Three", "Two")),
    ]


def test_answers_to_a_form_and_an_approved_plan_are_kept(bare, chat):
    fields = {
        "queue": {"title": "Queue", "oneOf": [{"const": "k", "title": "Kafka"}]},
        "zones": {"items": {"enum": ["eu", "us"]}},
        "name": {"default": "orders"},
        "sure": {"title": "Sure?"},
        "skipped": {},
    }
    content = {
        "queue": "k",
        "zones": ["eu", "Mars"],
        "name": "orders",
        "sure": False,
        "skipped": "",
    }
    chat.user("Plan it.")
    chat.respond("ask_user", message="Say", requestedSchema={"properties": fields}, content=content)
    chat.respond("exit_plan_mode", summary="Draft", approved=False, feedback="Delete it too.")
    chat.respond("exit_plan_mode", summary="Short", planContent="# Move\nCopy it.", approved=True)
    chat.say("Done.")
    chat.hook("stop")

    [request] = requests_in(chat.path, translate)
    assert request[1:11] == [
        *(("question", "Say (Queue)"), ("chosen", "Kafka")),
        *(("question", "Say (zones)"), ("chosen", "eu"), ("typed", "Mars")),
        *(("question", "Say (name)"), ("chosen", "orders")),
        *(("question", "Say (Sure?)"), ("chosen", "No")),
        ("typed", "Delete it too."),
    ]
    plans = [d["content"] for d in bare.view("source-documents") if d["concept"] == "plan"]
    assert plans == ["# Move\nCopy it."]


def test_an_interrupted_turn_keeps_only_the_edits_that_were_made(bare, chat):
    chat.user("Change them.")
    chat.tool("apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b/c.py\n")
    chat.tool("edit", {"path": "missed.py"}, error={"message": "No match", "code": "failure"})
    chat.tool("bash", {"command": "deploy"}, error={"message": "Rejected.", "code": "denied"})
    added = f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n<{TAG}>x'
    chat.tool("bash", {"command": "migrate"}, FAILED + added)
    chat.row("abort", reason="user_abort")
    chat.hook("session-end")

    [turn] = bare.turns()
    assert (turn["concept"], turn["links"]) == ("checkpoint", ["a.py", "b/c.py"])
    assert "error: relation ledger_entries does not exist" in turn["content"]
    assert not any(word in turn["content"] for word in ("deploy", "shellId", "guidance", TAG))


@pytest.mark.parametrize(
    "started",
    [
        "<command started in background with shellId: s1>",
        "....\n<command with shellId: s1 is still running after 30 seconds. Use read_bash.>",
    ],
)
@pytest.mark.parametrize("exit_code", [None, 0, 3])
def test_a_long_command_counts_only_once_its_end_is_read(bare, chat, started, exit_code):
    chat.user("Run the tests.")
    chat.tool("edit", {"path": "cart.py"})
    chat.tool("bash", {"command": "pytest -q"}, started)
    if exit_code is not None:
        chat.tool("read_bash", {"shellId": "s1"}, FAILED.replace("code 3", f"code {exit_code}"))
    chat.say("They have been run.")
    chat.hook("stop")

    [turn] = bare.turns()
    assert ("pytest -q" in turn["content"]) == (exit_code is not None)
    assert ("Failed commands" in turn["content"]) == bool(exit_code)


def test_the_text_of_a_skill_or_of_autopilot_recalls_nothing(cli, chat):
    chat.turn("Hello.")
    cli("remember", DECISION)
    skill = 'The user explicitly invoked the "/x" skill.\n<skill-context>\n{}</skill-context>'

    for prompt in (
        skill.format(QUESTION),
        f"You have not yet marked the task as complete. {QUESTION}",
    ):
        assert not chat.hook("user-prompt-submit", prompt=prompt)
    assert DECISION in chat.hook(
        "user-prompt-submit", prompt=skill.format(f"\nARGUMENTS: {QUESTION}\n")
    )


def test_the_end_of_a_turn_waits_for_the_client_to_write_the_answer(bare, chat, monkeypatch):
    def write_the_batch(_seconds):
        chat.say("It was the rounding.")
        chat.row("hook.start", hookType="agentStop")

    chat.user("Why is a cent missing?")
    monkeypatch.setattr(hooks.time, "sleep", write_the_batch)
    chat.hook("stop", timestamp=datetime.now(UTC).isoformat(timespec="milliseconds"))
    monkeypatch.undo()

    [turn] = bare.turns()
    assert turn["concept"] == "outcome" and "It was the rounding." in turn["content"]


def test_a_turn_that_only_forgets_does_not_store_the_text_again(bare, chat):
    chat.user("Forget that the quokka is called Bert.")
    chat.tool("lint-ai-memory-forget", {"target": {"matching": "Bert"}, "dry_run": False}, "{}")
    chat.say("I have forgotten Bert.")
    chat.hook("stop")

    assert b"Bert" not in bare.stored_bytes()


def test_a_read_and_a_failure_recall_and_a_command_that_works_costs_no_event(bare, chat):
    chat.user("Repair the migration.")
    chat.tool("bash", {"command": "migrate"}, FAILED)
    chat.tool("edit", {"path": "README.md"})
    chat.tool("bash", {"command": "migrate"}, "<shellId: 1 completed with exit code 0>")
    chat.say("The relation ledger_entries did not exist, so I created it.")
    chat.hook("stop")

    def after(tool, **payload):
        return Session(bare).hook("post-tool-use", tool_name=tool, **payload)

    assert "ledger" in after("Bash", tool_result={"text_result_for_llm": FAILED})
    CommandLine(bare)("remember", "README.md describes the ledger.")
    assert "ledger" in after("Read", tool_input={"path": str(bare.repo / "README.md")})
    before = logged(bare)
    assert not after("Bash", tool_result={"text_result_for_llm": FAILED.replace("3", "0")})
    assert logged(bare) == before


def test_subagents_that_run_side_by_side_and_outlast_the_turn_keep_their_own_work(bare, cli, chat):
    chat.user("Split the work.")
    for agent in "ab":
        chat.user(f"Write {agent}.", agent=agent, source="agent-1")
    chat.say("Started.")
    chat.turn("Meanwhile, rest.")
    for agent in "ba":
        chat.tool("create", {"path": f"{agent}.py"}, agent=agent)
    for agent in "ab":
        chat.say(f"Wrote {agent}.", agent)
        chat.row("subagent.completed", agent)
    chat.hook("stop")

    links = {
        turn["content"].partition("\n")[0].split(": ")[1]: turn["links"] for turn in bare.turns()
    }
    assert links == {"Split the work.": [], "Meanwhile, rest.": []} | {
        f"Write {agent}.": [f"{agent}.py"] for agent in "ab"
    }
    imported = cli.json("import", "--provider", "copilot")
    assert (imported["imported"], imported["already_present"]) == (0, 4)


def test_a_forget_covers_a_subagents_turn_that_no_hook_has_read(bare, cli, chat):
    chat.turn("Start the audit.")
    chat.user("Delegate.")
    chat.user("Look up Zanzibar.", agent="a", source="agent-1")
    chat.say("Found it.", "a")
    chat.row("subagent.completed", "a")

    assert cli.json("forget", "--matching", "Zanzibar", "--yes")["removed"] == 1
    chat.say("Done.")
    chat.hook("stop")
    assert b"Zanzibar" not in bare.stored_bytes()


def test_a_subagent_has_a_context_of_its_own_and_a_notification_recalls_nothing(cli, chat):
    chat.turn("Hello.")
    cli("remember", DECISION)
    notification = f"<system_notification>\n{QUESTION}\n</system_notification>"
    inside = {"session_id": "a", "agent_id": "a", "parent_agent_id": chat.id}

    assert not chat.hook("user-prompt-submit", prompt=notification)
    assert DECISION in chat.hook("user-prompt-submit", prompt=QUESTION, **inside)
    assert DECISION in chat.turn(QUESTION)


def test_a_fork_is_not_told_again_and_stores_no_copies(bare, cli, chat):
    cli("remember", DECISION)
    assert DECISION in chat.turn("Hello.")
    assert DECISION not in Session(bare, parent=chat).turn(QUESTION)
    assert stored_requests(bare) == sorted(["Hello.", QUESTION])


@pytest.mark.parametrize("kept", [[], ["Use Postgres."]])
def test_a_rewind_marks_what_it_cut_and_briefs_again_only_if_it_cut_the_briefing(
    bare, cli, chat, kept
):
    cli("remember", DECISION)
    for prompt in kept:
        chat.turn(prompt)
    before = chat.path.read_text()
    chat.turn("Add Redis.")
    chat.turn("Tune Redis.")
    chat.path.write_text(before)
    chat.row("session.info", infoType="rewind")

    assert (DECISION in chat.turn("Add Valkey.")) == (not kept)
    assert stored_requests(bare, rewound=True) == ["Add Redis.", "Tune Redis."]


def test_only_a_compaction_that_worked_brings_the_briefing_back(cli, chat):
    cli("remember", DECISION)
    chat.turn("Hello.")
    chat.row("session.compaction_complete", success=False)
    chat.row("session.compaction_complete", "subagent", success=True)
    assert not chat.turn("Go on.")
    chat.row("session.compaction_complete", success=True)
    assert DECISION in chat.turn("And on.")
    assert not chat.turn("Further.")


def test_after_cd_each_project_keeps_only_its_own_turns(bare, cli, chat):
    other = bare.new_repo("other")
    cli("install", "--provider", "copilot", cwd=other)
    chat.turn("In the shop.")
    chat.cwd = other
    chat.row("session.context_changed", **chat.place())
    chat.turn("In the other.")
    chat.turn("Still there.")
    for folder in (bare.repo, other):
        cli("import", "--provider", "copilot", cwd=folder)

    assert stored_requests(bare) == ["In the shop."]
    assert stored_requests(bare, cwd=other) == ["In the other.", "Still there."]


def test_a_store_that_the_last_release_began_switched_off_stays_off(bare, cli, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("lintai.memory.service.PROVIDERS", ("claude", "codex", "gemini", "agy"))
        cli("record", "start")
    Session(bare).turn("Keep this out.")
    cli("enable", "--provider", "copilot")
    Session(bare).turn("Keep this.")

    assert stored_requests(bare) == ["Keep this."]


def test_status_is_not_on_where_only_managed_hooks_may_run(cli, chat, monkeypatch, tmp_path):
    monkeypatch.setattr(managed_settings, "ROOT", tmp_path)
    file = managed_settings.folder("github-copilot", "GitHubCopilot") / "managed-settings.json"
    for is_locked in (False, True):
        put(file, {"allowManagedHooksOnly": is_locked})
        status = json.dumps(cli.json("status", "--provider", "copilot"))
        assert ("allowManagedHooksOnly" in status) == is_locked


def test_uninstalling_keeps_the_guidance_that_codex_reads(bare, cli, chat):
    cli("install", "--provider", "codex")
    cli("uninstall", "--provider", "copilot")
    assert "Project memory" in (bare.repo / "AGENTS.md").read_text()


def test_rows_are_found_backwards_wherever_a_chunk_ends(monkeypatch):
    chance = random.Random(1)
    rows = [{"type": chance.choice("ab"), "data": {"type": "a", "n": "x" * n}} for n in range(60)]
    lines = [json.dumps(row).encode() + b"\n" for row in rows]
    file = io.BytesIO(b"".join(lines))
    for size in range(1, 200, 7):
        monkeypatch.setattr(events, "CHUNK_BYTES", size)
        count = chance.randrange(len(rows))
        found = list(events.rows_before(file, sum(map(len, lines[:count])), "a"))
        assert found[::-1] == [row for row in rows[:count] if row["type"] == "a"]
        assert file.tell() == 0


@pytest.mark.parametrize("flags", [[], ["--project"], ["--everywhere"]], ids=str)
def test_uninstall_leaves_the_files_as_they_were(bare, cli, flags):
    put(bare.home / ".copilot/mcp-config.json", '{"mcpServers": {"x": {"command": "x"}}} // Mine\n')
    put(bare.home / ".copilot/hooks/mine.json", {"version": 1, "hooks": {}})
    before = snapshot(bare.home / ".copilot", times=False)
    cli("install", "--provider", "copilot", *flags)
    place = bare.repo / ".github" if "--project" in flags else bare.home / ".copilot"
    assert json.loads((place / "hooks/lint-ai.json").read_text())["version"] == 1
    cli("uninstall", "--provider", "copilot", *["--all"] * ("--everywhere" in flags))

    assert snapshot(bare.home / ".copilot", times=False) == before
    assert not (bare.repo / ".github").exists() and not (bare.repo / "AGENTS.md").exists()


@pytest.mark.parametrize(
    ("fields", "is_claudes"),
    [
        ({"cursor_version": "3.0", "conversation_id": "c", "workspace_roots": []}, False),
        ({"timestamp": "2026-03-01T10:00:00Z"}, False),
        ({"timestamp": "now", "transcript_path": "/storage/chat/transcripts/s.jsonl"}, False),
        ({"sessionId": "s"}, False),
        ({"timestamp": "now", "transcript_path": "/home/dev/.claude/projects/shop/s.jsonl"}, True),
        ({}, True),
    ],
)
def test_claude_codes_hooks_do_nothing_for_another_client(bare, cli, fields, is_claudes):
    cli("remember", DECISION)
    before = logged(bare)
    payload = {"session_id": "s", "cwd": str(bare.repo)} | fields
    answer = run_hook("claude", "session-start", payload, bare.repo)

    assert bool(answer) == (logged(bare) != before) == is_claudes
