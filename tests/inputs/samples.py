"""For each client, a transcript of three turns that uses most of what its reader knows."""

import json

from tests.clients import test_agy as agy
from tests.support import copilot, gemini
from tests.support.conversation import Conversation
from tests.support.rollout import Rollout

REQUESTS = ["Keep the café's prices in cents.", "为什么测试失败？", "Ship it."]
ANSWER, ERROR = "Done, José.", "Error: no such table"


def claude(machine):
    chat = Conversation(machine)
    for request in REQUESTS:
        chat.user([{"type": "text", "text": request}, {"type": "image"}])
        chat.tool("Bash", {"command": "migrate"}, ERROR, failed=True)
        chat.tool("Edit", {"file_path": "cart.py"}, [{"type": "text", "text": "ok"}])
        queued = {"type": "queued_command", "prompt": "", "commandMode": "prompt"}
        chat.row("attachment", "", attachment=queued)
        chat.assistant(ANSWER, message={"usage": {"input_tokens": 3}, "id": request})
    return chat.path


def codex(machine):
    rollout = Rollout(machine.home / ".codex/sessions/rollout-a.jsonl", machine.repo)
    for request in REQUESTS:
        rollout.ask(request, "data:image/png;base64,AAAA")
        rollout.call(
            "shell", {"command": ["sh", "-c", "migrate"]}, f"Exit code: 1\nOutput:\n{ERROR}"
        )
        rollout.item("FileChange", id=request, changes={"cart.py": {"move_path": "basket.py"}})
        read = [{"type": "read", "path": "a.md"}]
        rollout.item("CommandExecution", id="c", command=["cat"], parsed_cmd=read, cwd="file:///a")
        rollout.item("McpToolCall", id="m", server="s", tool="t", result={"Ok": {"content": []}})
        rollout.event("token_count", info={"total_token_usage": {"total_tokens": 3}})
        rollout.answer(ANSWER)
    return rollout.path


def gemini_cli(machine):
    chat = gemini.Chat(machine)
    for request in REQUESTS:
        chat.user(request)
        failed = gemini.call("run_shell_command", {"command": "migrate"}, f"{ERROR}\nExit Code: 1")
        chat.model("", failed, gemini.call("read_many_files", {"include": ["a.md", "b.md"]}))
        chat.compress("Kept.")
        chat.model(ANSWER)
    return chat.path


def antigravity(machine):
    chat = agy.Conversation(machine)
    for request in REQUESTS:
        chat.user(request)
        calls = [{"name": "run_command", "args": {"CommandLine": '"migrate"'}}]
        chat.step("PLANNER_RESPONSE", tool_calls=calls, output_tokens=3)
        chat.step("RUN_COMMAND", f"The command failed with exit code: 1\n{ERROR}")
        chat.step("PLANNER_RESPONSE", ANSWER)
    return chat.logs / "transcript_full.jsonl"


def copilot_cli(machine):
    chat = copilot.Session(machine)
    for request in REQUESTS:
        chat.user(request, told="Recalled.", attachments=[{"type": "blob"}])
        chat.row("system.message", content=copilot.INTERACTIVE)
        chat.tool(
            "bash", {"command": "migrate"}, f"{ERROR}\n<shellId: 0 completed with exit code 1>"
        )
        chat.tool("grep", {"paths": ["a.md", "b.md"]}, error={"message": ERROR, "code": "failure"})
        chat.row("session.usage_record", usage={"inputTokens": 3, "cacheReadTokens": 1})
        chat.row("session.compaction_complete", success=True)
        chat.say(ANSWER)
    return chat.path


QUESTIONS = {"questions": [{"id": "0", "question": "Where?", "options": [{"label": "Disk"}]}]}
PLAN = "# Move\nCopy the files."


def claude_decisions(machine):
    chat = Conversation(machine)
    for request in REQUESTS:
        chat.user(request, entrypoint="cli", origin={"kind": "human"})
        result = {"answers": {"Where?": "Disk"}, "annotations": {"Where?": {"notes": "Soon."}}}
        chat.tool("AskUserQuestion", QUESTIONS, toolUseResult=result)
        refusal = "The user doesn't want to proceed. To tell you how, the user said:\nLater."
        chat.tool("AskUserQuestion", QUESTIONS, refusal, failed=True)
        chat.approve(PLAN)
        chat.bookkeeping("queue-operation", operation="enqueue", content="No tabs.")
        chat.bookkeeping("queue-operation", operation="remove")
        chat.bookkeeping("relocated", relocatedCwd="/home/dev/other")
        chat.assistant(ANSWER, gitBranch="fix")
        chat.user('<teammate-message teammate_id="a">\n{"type": "idle"}\n</teammate-message>')
        chat.user("Tick.", isMeta=True, turnOrigin="scheduled", cwd="/home/dev/other")
        chat.write(f"Implement the following plan:\n\n{PLAN}", ANSWER)
    return chat.path


def codex_decisions(machine):
    base = {"thread_id": "a", "end_byte_offset": 0}
    path = machine.home / ".codex/sessions/rollout-t_a.jsonl"
    rollout = Rollout(path, machine.repo, id="t", history_base=base)
    reply = json.dumps([{"question": "Where?", "answer": "Disk"}])
    for request in REQUESTS:
        rollout.write("turn_context", cwd="/home/dev/other")
        rollout.ask(f"# Files mentioned by the user:\n\n## My request:\n{request}")
        rollout.call("request_user_input", QUESTIONS, '{"answers": {"0": {"answers": ["Disk"]}}}')
        rollout.call("request_user_input_async", QUESTIONS, "{}")
        rollout.steer(
            f"<send_user_message_question_reply>{reply}</send_user_message_question_reply>"
        )
        rollout.item("Plan", text=PLAN)
        rollout.exchange("Implement the plan.")
        rollout.event("thread_rolled_back", num_turns=1)
        rollout.event("task_started", turn_id="external-import-turn-1")
    return rollout.path


def gemini_decisions(machine):
    chat = gemini.Chat(machine)
    approved = "Plan approved.\n\nThe approved implementation plan is stored at: /plans/a.md"
    edit = {"file_path": "a.md", "old_string": "Copy", "new_string": "Link"}
    for request in REQUESTS:
        chat.row({"$rewindTo": chat.user(request)["id"]})
        chat.user(request)
        chat.model(
            ANSWER,
            gemini.call("ask_user", QUESTIONS, '{"answers": {"0": "Disk"}}'),
            gemini.call("write_file", {"file_path": "a.md", "content": PLAN}),
            gemini.call("replace", edit),
            gemini.call("exit_plan_mode", {}, approved),
        )
    return chat.path


def antigravity_decisions(machine):
    chat = agy.Conversation(machine)
    for request in REQUESTS:
        chat.user(request)
        chat.step("PLANNER_RESPONSE", tool_calls=[{"name": "ask_question", "args": QUESTIONS}])
        chat.step("GENERIC", "A1: Disk")
        chat.step("PLANNER_RESPONSE", ANSWER)
    return chat.logs / "transcript_full.jsonl"


def copilot_decisions(machine):
    chat = copilot.Session(machine)
    form = {"properties": {"a": {"oneOf": [{"const": "d", "title": "Disk"}]}, "b": {"enum": ["x"]}}}
    for request in REQUESTS:
        chat.user(request)
        chat.respond("ask_user", message="Where?", requestedSchema=form, content={"a": "d", "b": 1})
        chat.respond("exit_plan_mode", planContent=PLAN, approved=True, feedback="Soon.")
        chat.user("Count.", agent=request, source="agent-1")
        chat.say("Three.", request)
        chat.row("subagent.completed", request)
        chat.user("Hurry.", delivery="steering")
        chat.row("session.context_changed", **chat.place())
        chat.say(ANSWER)
    return chat.path


# The same for answers, plans, rewinds, moves and what others say in the user's name.
DECISIONS = {
    "claude": claude_decisions,
    "codex": codex_decisions,
    "gemini": gemini_decisions,
    "agy": antigravity_decisions,
    "copilot": copilot_decisions,
}
SAMPLES = {
    "claude": claude,
    "codex": codex,
    "gemini": gemini_cli,
    "agy": antigravity,
    "copilot": copilot_cli,
}
