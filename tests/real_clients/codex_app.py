"""Plays a person at Codex's app server, which its terminal and desktop apps talk to.

This is a program: `python codex_app.py CODEX STEP...`. A step is a prompt, sent in plan mode if it
begins with "Plan", or `undo`, which takes the last turn back. Each question gets `ANSWERS`.
It prints the id of the thread.
"""

import json
import os
import subprocess
import sys
from itertools import count

ANSWERS = {"q": {"answers": ["Disk", "user_note: Until March."]}}


class App:
    def __init__(self, process):
        self.process, self.ids = process, count(1)

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def wait(self, **expected):
        for message in map(json.loads, self.process.stdout):
            if message.get("method") == "item/tool/requestUserInput":
                self.send(id=message["id"], result={"answers": ANSWERS})
            elif expected.items() <= message.items():
                return message
        sys.exit("The app server ended early.")

    def call(self, method, **params):
        self.send(id=(id := next(self.ids)), method=method, params=params)
        return self.wait(id=id)["result"]

    def play(self, steps):
        client = {"name": "test", "version": "1"}
        self.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self.send(method="initialized")
        config = {"bypass_hook_trust": True}
        thread = self.call("thread/start", cwd=os.getcwd(), config=config)["thread"]["id"]
        print(thread)
        turns = []
        for step in steps:
            if step == "undo":
                self.call("thread/revert", threadId=thread, beforeTurnId=turns.pop())
                continue
            mode = {"mode": "plan" if step.startswith("Plan") else "default"}
            mode["settings"] = {"model": "gpt-5.5"}
            input = [{"type": "text", "text": step}]
            started = self.call("turn/start", threadId=thread, input=input, collaborationMode=mode)
            turns.append(started["turn"]["id"])
            self.wait(method="turn/completed")


if __name__ == "__main__":
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.argv[1], "app-server"], **pipes) as server:
        App(server).play(sys.argv[2:])
        server.communicate()
