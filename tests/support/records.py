"""The record of a turn, made in this process from entries that belong to no client."""

from pathlib import PurePath

from lintai.capture.entries import Prompt, Prose, ToolCall, ToolResult
from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn

SHOP = PurePath("/home/dev/shop")


class Doing:
    def __init__(self, request="Go on.", checkout=SHOP, cwd=None):
        self.checkout = checkout
        self.turn = Turn(Prompt("p", request, cwd=str(cwd or checkout)), 0, 0, 0)

    def call(self, kind, target, name, output="", state="done", **input):
        id = str(len(self.turn.calls))
        self.turn.add(ToolCall(id, kind, target, name, input))
        self.turn.add(ToolResult(id, state, output))
        return self

    def run(self, command, output="", state="done", **input):
        return self.call("command", command, "Bash", output, state, **input)

    def fail(self, command, output):
        return self.run(command, f"Exit code 1\n{output}", "failed")

    def edit(self, path):
        return self.call("edit", str(path), "Edit")

    def say(self, text):
        self.turn.add(Prose(text))
        return self

    def record(self, answer="Done.", **settings):
        return make_record(self.say(answer).turn, Redactor(**settings), self.checkout)
