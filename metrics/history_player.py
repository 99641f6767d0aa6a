"""Plays a project's real Claude Code history through the hooks, in order of time.

A history is a folder of `*.jsonl.xz` transcripts with a `labels.json`; docs/reference/benchmarks.md
has the format. Each hook runs on its conversation's branch, and sees only what had been said by
then.
"""

import json
import lzma
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from metrics.bench import SCRIPTS

Json = dict[str, Any]

NOT_TYPED = (
    *("<local-command", "<bash-", "<task-notification", "<system-reminder", "[Request interrupted"),
    *("This session is being continued", "Caveat:"),
)


class Step(NamedTuple):
    time: str
    branch: str
    turn: str  # The start of its prompt's id.
    hook: str
    rows: list[Json]  # Written to the transcript before the hook runs.
    fields: Json
    session: str


def _blocks(row: Json) -> list[Json]:
    content = (row.get("message") or {}).get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(row: Json) -> str:
    return "\n".join(b.get("text", "") for b in _blocks(row) if b.get("type") == "text")


def _prompt(row: Json) -> str:
    """Returns the prompt that the client would pass to the prompt hook, or ""."""
    is_aside = any(row.get(key) for key in ("isMeta", "isSidechain", "isCompactSummary"))
    if row.get("type") != "user" or is_aside:
        return ""
    said = _text(row).strip()
    if said.startswith(NOT_TYPED) or any(b.get("type") == "tool_result" for b in _blocks(row)):
        return ""
    if command := re.search(r"<command-name>(.*?)</command-name>", said):
        arguments = re.search(r"<command-args>(.*?)</command-args>", said, re.S)
        return f"{command[1]} {arguments[1]}" if arguments and arguments[1].strip() else ""
    return said


def _moved(file: Path, repo: Path) -> str:
    raw = lzma.decompress(file.read_bytes()).decode()
    cwd = re.search(r'"cwd": ?"([^"]+)"', raw)
    return raw.replace(cwd[1], json.dumps(str(repo))[1:-1]) if cwd else raw


def unpack(history: Path, repo: Path, folder: Path) -> list[Path]:
    """Writes the history's transcripts into `folder`, as if they had been held in `repo`."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in history.glob("*.xz"):
        (folder / file.stem).write_text(_moved(file, repo))
    return sorted(folder.glob("*.jsonl"))


def steps(file: Path, repo: Path) -> Iterator[Step]:
    """Yields the hook calls for one transcript, with its paths moved into `repo`."""
    rows = [json.loads(line) for line in _moved(file, repo).split("\n") if line]
    pending: list[Json] = []
    calls: dict[str, Json] = {}
    answer, turn, at = "", "", rows[0]["timestamp"]
    branch = next((row["gitBranch"] for row in rows if row.get("gitBranch")), "main")

    def step(hook: str, **fields: Any) -> Step:
        written = pending.copy()
        pending.clear()
        return Step(at, branch, turn, hook, written, fields, file.name[:36])

    yield step("SessionStart", source="startup")
    for row in rows:
        prompt = _prompt(row)
        if prompt and answer:
            yield step("Stop", stop_hook_active=False, last_assistant_message=answer)
        at, branch = max(at, row["timestamp"]), row.get("gitBranch") or branch
        if prompt:
            turn, answer = row["uuid"][:8], ""
            yield step("UserPromptSubmit", prompt=prompt)
        if is_compaction := row.get("subtype") == "compact_boundary":
            yield step("PreCompact", trigger="auto")
        pending.append(row)
        if is_compaction:
            yield step("SessionStart", source="compact")
        if row.get("isSidechain"):
            continue
        if row["type"] == "assistant":
            answer = _text(row) or answer
        for block in _blocks(row):
            if block.get("type") == "tool_use":
                id = block["id"]
                calls[id] = {"tool_name": block["name"], "tool_input": block["input"]}
                calls[id]["tool_use_id"] = id
                yield step("PreToolUse", **calls[id])
            elif call := calls.pop(block.get("tool_use_id", ""), None):
                if not block.get("is_error"):
                    yield step("PostToolUse", **call, tool_response=row.get("toolUseResult", {}))
                elif str(block["content"]).startswith("Exit code"):
                    yield step("PostToolUseFailure", **call, error=block["content"])
    yield step("Stop", stop_hook_active=False, last_assistant_message=answer)
    yield step("SessionEnd", reason="other")


class Client:
    """Stands in for Claude Code, with a throw-away home, a repository, hooks and the MCP server."""

    def __init__(self, work: Path) -> None:
        home = work.resolve() / "home"
        self.repo = home / "project"
        self.transcripts = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.repo))
        for folder in (self.repo, self.transcripts):
            folder.mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": f"{SCRIPTS}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.env |= {"CLAUDE_PROJECT_DIR": str(self.repo), "LINT_AI_HOOK_TIMEOUT_MS": "20000"}
        self.run("git init -qb main")
        self.run("git -c user.name=Jo -c user.email=jo@example.com commit -qm Start --allow-empty")
        self.run("lintai install")
        self._hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
        self._branch = "main"

    def run(self, command: str, *arguments: str, stdin: str = "") -> str:
        options: Json = {"cwd": self.repo, "env": self.env, "text": True, "capture_output": True}
        argv = ["sh", "-c", command, "sh", *arguments]
        return str(subprocess.run(argv, input=stdin, check=False, **options).stdout)

    @contextmanager
    def serving(self) -> Iterator[None]:
        pipes: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [SCRIPTS / "lintai", "mcp"]
        with subprocess.Popen(command, cwd=self.repo, env=self.env, **pipes) as self._server:
            client = {"name": "player", "version": "1"}
            self._request(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
            self._send({"method": "notifications/initialized"})
            yield

    def search(self, query: str) -> str:
        found = self._request("tools/call", name="search", arguments={"query": query})
        return "".join(part.get("text", "") for part in found.get("content", ()))

    def switch(self, branch: str) -> None:
        if branch != self._branch:
            self.run('git checkout -qB "$1"', branch)
            self._branch = branch

    def write(self, session: str, rows: list[Json]) -> None:
        with (self.transcripts / f"{session}.jsonl").open("a") as out:
            out.writelines(json.dumps(row | {"sessionId": session}) + "\n" for row in rows)

    def command(self, event: str, fields: Json) -> str:
        """Returns the command that the settings register for this event, if any."""
        subject = fields.get("tool_name") or fields.get("source") or fields.get("trigger", "")
        for group in self._hooks.get(event, ()):
            if group.get("matcher", "") in ("", "*") or re.fullmatch(group["matcher"], subject):
                return str(group["hooks"][0].get("command", f"lintai-hook claude {kebab(event)}"))
        return ""

    def hook(self, event: str, session: str, **fields: Any) -> str:
        """Runs a hook, and returns the text that it injects."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.repo)}
        payload["transcript_path"] = str(self.transcripts / f"{session}.jsonl")
        answer = json.loads(self.answer(event, payload | fields) or "{}")
        return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def answer(self, event: str, payload: Json) -> str:
        return self.run(self.command(event, payload), stdin=json.dumps(payload))

    def _send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)

    def _request(self, method: str, **params: Any) -> Json:
        assert self._server.stdout
        self._send({"id": 1, "method": method, "params": params})
        replies = map(json.loads, self._server.stdout)
        return dict(next(reply for reply in replies if reply.get("id") == 1).get("result", {}))


def kebab(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "-", event).lower()


def play(history: Path, client: Client) -> Iterator[Json]:
    """Yields a line for each start, prompt and labelled question, and any other injection."""
    plan = [step for file in sorted(history.glob("*.xz")) for step in steps(file, client.repo)]
    owners: dict[str, str] = {}
    for step in sorted(plan, key=lambda step: step.time):
        client.write(step.session, step.rows)
        # A fork repeats its parent's turns.
        is_copy = step.turn and owners.setdefault(step.turn, step.session) != step.session
        if (is_copy and step.hook != "SessionEnd") or not client.command(step.hook, step.fields):
            continue
        client.switch(step.branch)
        told = client.hook(step.hook, step.session, **step.fields)
        if told or step.hook in ("SessionStart", "UserPromptSubmit"):
            asked = step.fields.get("prompt") or json.dumps(step.fields.get("tool_input", ""))[:300]
            place = {"session": step.session, "id": step.turn, "time": step.time}
            yield {
                "hook": step.fields.get("source", step.hook),
                "prompt": asked,
                "told": told,
            } | place
    client.switch("main")
    yield {"hook": "last-briefing", "told": client.hook("SessionStart", "last", source="startup")}
    suggested = client.run("lintai rules suggest")
    yield {"hook": "rules", "told": client.run("lintai rules --json"), "suggested": suggested}
    for number, question in enumerate(labels_of(history)["questions"]):
        query = question["query"]
        found = client.search(query)
        told = client.hook("UserPromptSubmit", f"question-{number}", prompt=query)
        yield {"hook": "question", "prompt": query, "told": told, "found": found}


def labels_of(history: Path) -> Json:
    return dict(json.loads((history / "labels.json").read_bytes()))
