"""A conversation in Copilot CLI, written in the forms that version 1.0.102 was seen to write."""

import json
import uuid
from datetime import UTC, datetime

from tests.support.hooks import run_hook

INTERACTIVE = "You are the GitHub Copilot CLI. You are an interactive tool."
HEADLESS = "You are the GitHub Copilot CLI. You are running in non-interactive mode."


class Session:
    def __init__(self, machine, parent=None):
        self.id, self.cwd = str(uuid.uuid4()), machine.repo
        self.env = {"COPILOT_HOME": str(machine.home / ".copilot")}
        self.path = machine.home / ".copilot/session-state" / self.id / "events.jsonl"
        self.path.parent.mkdir(parents=True)
        self.row("session.start", sessionId=self.id, copilotVersion="1.0.102", context=self.place())
        if parent:
            with self.path.open("a") as file:
                file.write(parent.path.read_text().partition("\n")[2])

    def place(self):
        return {"cwd": str(self.cwd), "branch": "main"}

    def row(self, type, agent=None, **data):
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        row = {"type": type, "data": data, "id": str(uuid.uuid4()), "timestamp": now}
        with self.path.open("a") as file:
            file.write(json.dumps(row | ({"agentId": agent} if agent else {})) + "\n")

    def user(self, text, told="", **more):
        sent = f"<current_datetime>now</current_datetime>\n\n{text}"
        sent += f"\n\n<system_reminder>\n{told}\n</system_reminder>" if told else ""
        self.row("user.message", content=text, transformedContent=sent, **more)

    def say(self, text, agent=None):
        self.row("assistant.message", agent, content=text, toolRequests=[])

    def tool(self, name, arguments, output="", error=None, agent=None):
        id = str(uuid.uuid4())
        self.row("assistant.message", agent, content="", toolRequests=[{"toolCallId": id}])
        self.row("tool.execution_start", agent, toolCallId=id, toolName=name, arguments=arguments)
        outcome = {"error": error} if error else {"result": {"content": output}}
        self.row("tool.execution_complete", agent, toolCallId=id, success=not error, **outcome)

    def respond(self, kind, **response):
        self.row("human_response.recorded", response={"responseKind": kind, **response})

    def hook(self, event, **payload):
        """Returns the text that is injected."""
        payload = {"session_id": self.id, "cwd": str(self.cwd), "timestamp": "now"} | payload
        return run_hook("copilot", event, payload, self.cwd, self.env).get("additionalContext", "")

    def turn(self, prompt, answer="Done."):
        context = self.hook("user-prompt-submit", prompt=prompt)
        self.user(prompt, context)
        self.say(answer)
        self.hook("stop", transcript_path=str(self.path))
        return context
