"""Writes a Codex rollout, in any of the shapes that its versions have had."""

import json
import uuid

SHAPES = ("user_message", "item_completed", "response_item")


class Rollout:
    def __init__(self, path, cwd, shapes=("response_item", "item_completed"), **header):
        self.path, self.cwd, self.shapes = path, str(cwd), shapes
        self.id, self.turn, self.rows = str(uuid.uuid4()), "", 0
        path.parent.mkdir(parents=True, exist_ok=True)
        usual = {"id": self.id, "cwd": self.cwd, "git": {"branch": "main"}}
        self.write("session_meta", **usual | header)

    def write(self, kind, **payload):
        time = f"2026-03-01T10:{self.rows // 600:02}:00.{self.rows % 600:03}Z"
        row = {"timestamp": time, "ordinal": self.rows, "type": kind, "payload": payload}
        self.rows += 1
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)

    def event(self, type, **fields):
        self.write("event_msg", type=type, **fields)

    def item(self, type, **fields):
        self.event("item_completed", turn_id=self.turn, item={"type": type, **fields})

    def response(self, type, **fields):
        if "item_completed" in self.shapes:
            fields["internal_chat_message_metadata_passthrough"] = {"turn_id": self.turn}
        self.write("response_item", type=type, **fields)

    def message(self, role, text, *more):
        self.response("message", role=role, content=[{"type": "input_text", "text": text}, *more])

    def ask(self, text, image=""):
        self.turn = str(uuid.uuid4())
        if "item_completed" in self.shapes:
            self.event("task_started", turn_id=self.turn)
        self.steer(text, image)

    def steer(self, text, image=""):
        images = [{"type": "input_image", "image_url": image}] if image else []
        if "response_item" in self.shapes:
            self.message("user", text, *images)
        if "user_message" in self.shapes:
            self.event("user_message", message=text, images=[image] if image else [])
        if "item_completed" in self.shapes:
            self.item("UserMessage", content=[{"type": "text", "text": text}, *images])

    def answer(self, text):
        if "user_message" in self.shapes:
            self.event("agent_message", message=text)
        if "item_completed" in self.shapes:
            self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        if "response_item" in self.shapes:
            self.message("assistant", text)

    def call(self, name, input, output, **fields):
        id = uuid.uuid4().hex
        self.response("function_call", name=name, arguments=json.dumps(input), call_id=id, **fields)
        self.response("function_call_output", call_id=id, output=output)

    def exchange(self, text, answer="Done."):
        self.ask(text)
        self.answer(answer)

    def hook(self, machine, event, **fields):
        """Returns the text that is injected."""
        payload = {"session_id": self.id, "cwd": self.cwd, "transcript_path": str(self.path)}
        payload |= {"turn_id": self.turn, **fields}
        return machine.hook(event, payload, provider="codex")
