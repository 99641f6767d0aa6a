"""A Claude Code conversation: its transcript, written as the client does, and its hooks."""

import json
import uuid
from datetime import UTC, datetime


class Conversation:
    def __init__(self, machine, cwd=None, session=None, at=None, branch="main"):
        """With `at`, every row has that time; otherwise it has the current time."""
        self.machine = machine
        self.cwd = cwd or machine.repo
        self.session = session or str(uuid.uuid4())
        self.at = at
        self.branch = branch
        folder = "".join(c if c.isascii() and c.isalnum() else "-" for c in str(self.cwd))
        self.path = machine.home / ".claude/projects" / folder / f"{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.prompt_id = None
        self.parent = None
        self.branch = "main"

    # The transcript

    def row(self, kind, content, **fields):
        row = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "parentUuid": self.parent,
            "sessionId": self.session,
            "cwd": str(self.cwd),
            "gitBranch": self.branch,
            "timestamp": self.at or datetime.now(UTC).isoformat(),
            "message": {"role": kind, "content": content, **fields.pop("message", {})},
            **fields,
        }
        self.parent = row["uuid"]
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)
        return row

    def user(self, content, **fields):
        self.prompt_id, self.branch = str(uuid.uuid4()), fields.get("gitBranch", "main")
        return self.row("user", content, promptId=self.prompt_id, **fields)

    def assistant(self, text, stop_reason="end_turn", **fields):
        message = {"stop_reason": stop_reason, **fields.pop("message", {})}
        return self.row("assistant", [{"type": "text", "text": text}], message=message, **fields)

    def tool(self, name, input, output="ok", failed=False, **fields):
        """With `output=None` the call has no result yet. `fields` go into the result's row."""
        id = f"toolu_{uuid.uuid4().hex}"
        call = {"type": "tool_use", "id": id, "name": name, "input": input}
        self.row("assistant", [call], message={"stop_reason": "tool_use"})
        if output is not None:
            result = {"type": "tool_result", "tool_use_id": id, "content": output}
            self.row("user", [result | {"is_error": failed}], promptId=self.prompt_id, **fields)
        return id

    def bookkeeping(self, kind, **fields):
        """Writes a row that is not a message."""
        with self.path.open("a") as file:
            print(json.dumps({"type": kind, **fields}), file=file)

    def approve(self, plan):
        result = {"plan": plan, "isAgent": False}
        self.tool("ExitPlanMode", {}, "User has approved your plan.", toolUseResult=result)

    def write(self, prompt, answer):
        self.user(prompt)
        self.assistant(answer)

    # The hooks. Each returns the text that was injected.

    def payload(self, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.path)}
        turn = {"prompt_id": self.prompt_id} if self.prompt_id else {}
        return common | {"cwd": str(self.cwd)} | turn | fields

    def hook(self, event, env=None, **fields):
        return self.machine.hook(event, self.payload(**fields), cwd=self.cwd, **env or {})

    def start(self, source="startup"):
        return self.hook("session-start", source=source)

    def ask(self, prompt, env=None):
        return self.hook("user-prompt-submit", env, prompt=prompt, prompt_id=str(uuid.uuid4()))

    def stop(self, answer=""):
        return self.hook("stop", last_assistant_message=answer)

    def turn(self, prompt, answer):
        """Writes a whole turn, and runs the Stop hook that captures it."""
        self.write(prompt, answer)
        self.stop(answer)
        return self
