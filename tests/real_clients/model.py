"""A scripted model server.

A script maps a trigger text to steps: `{"text": ...}` or `{"tool": ..., "input": ...}`. The newest
user message that holds a trigger chooses the steps, and the model's turns since then the step.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UNSCRIPTED = {"text": "Done."}


def next_step(script, turns):
    """`turns` are (role, text) pairs, with the roles `user` and `model`."""
    played = 0
    for role, text in reversed(turns):
        played += role == "model"
        if role == "user" and (triggers := [trigger for trigger in script if trigger in text]):
            steps = script[max(triggers, key=text.rfind)]
            return steps[played] if played < len(steps) else UNSCRIPTED
    return UNSCRIPTED


class Model(ThreadingHTTPServer):
    def __init__(self, client, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.client, self.script, self.requests = client, script, []
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.partition("?")[0].endswith(model.client.ENDPOINT):
            self.send_error(404)
            return
        request = json.loads(body)
        model.requests.append(request)
        step = next_step(model.script, model.client.turns(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in model.client.events(step, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
