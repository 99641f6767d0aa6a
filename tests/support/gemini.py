"""A Gemini CLI conversation: its change log, written as the client does, and its hooks."""

import json
import uuid
from datetime import UTC, datetime

from tests.support.command_line import put
from tests.support.hooks import injected, run_hook
from tests.support.waiting import next_millisecond


def now():
    next_millisecond()
    return datetime.now(UTC).isoformat()


def call(name, args, output="ok", status="success"):
    id = uuid.uuid4().hex
    response = {"output" if status == "success" else "error": output}
    result = [{"functionResponse": {"id": id, "name": name, "response": response}}]
    return {"id": id, "name": name, "args": args, "status": status, "result": result}


class Chat:
    def __init__(self, machine, cwd=None):
        self.cwd, self.session = cwd or machine.repo, str(uuid.uuid4())
        folder = machine.home / ".gemini/tmp" / self.cwd.name
        put(folder / ".project_root", str(self.cwd))
        self.path = put(folder / f"chats/session-2026-{self.session[:8]}.jsonl", "")
        self.row({"sessionId": self.session, "startTime": now(), "kind": "main"})
        self.user("<session_context>\nThis is the Gemini CLI.\n</session_context>")

    # The transcript

    def row(self, row):
        with self.path.open("a") as file:
            print(json.dumps(row, separators=(",", ":")), file=file)
        return row

    def message(self, type, content, **fields):
        common = {"id": str(uuid.uuid4()), "timestamp": now(), "type": type, "content": content}
        message = self.row(common | fields)
        self.row({"$set": {"lastUpdated": now()}})
        return message

    def user(self, *texts, **fields):
        return self.message("user", [{"text": text} for text in texts], **fields)

    def model(self, text, *calls):
        tokens = {"input": 100, "cached": 70, "output": 30, "thoughts": 10, "tool": 0}
        message = self.message("gemini", text, tokens=tokens, model="gemini-2.5-pro")
        if calls:
            waiting = [each | {"status": "scheduled", "result": None} for each in calls]
            self.row(message | {"toolCalls": waiting})
            self.row(message | {"toolCalls": list(calls)})
            self.message("user", [part for each in calls for part in each["result"]])
        return message

    def compress(self, *kept):
        texts = ["The gist, without its tags.", "Got it. Thanks for the additional context!", *kept]
        for number, text in enumerate(texts):
            common = {"id": str(uuid.uuid4()), "timestamp": now()}
            self.row(common | {"type": ("user", "gemini")[number % 2], "content": [{"text": text}]})
        self.row({"$patch": {"removeIds": ["all that came before"]}})
        self.row({"$set": {"lastUpdated": now()}})

    # The hooks. Each returns the text that was injected.

    def hook(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.path)}
        answer = run_hook("gemini", event, common | {"cwd": str(self.cwd)} | fields, self.cwd)
        if answer:
            assert answer.keys() <= {"hookSpecificOutput", "systemMessage"}
            assert answer["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"
        return injected(answer)

    def ask(self, prompt):
        context = self.hook("before-agent", prompt=prompt)
        self.user(prompt, *([as_context(context)] if context else []))
        return context

    def turn(self, prompt, answer="Done."):
        context = self.ask(prompt)
        self.model(answer)
        self.hook("after-agent", prompt=prompt, prompt_response=answer)
        return context


def as_context(text):
    return f"<hook_context>{text.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"
