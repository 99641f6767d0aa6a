"""Claude Code: running it headless, and the Messages protocol of its model."""

import json
import uuid

from tests.real_clients import isolated

ENDPOINT = "/messages"
# With this, a headless run does not call itself an SDK's, and so counts as a person's.
AS_PERSON = {"CLAUDE_CODE_ENTRYPOINT": "editor"}


def ask(machine, prompt, *flags, script=None):
    argv = [isolated.program("claude"), "-p", prompt, "--output-format", "json", *flags]
    return isolated.run(machine, __name__, [*argv, "--allowedTools", "mcp__lint-ai"], script or {})


def environment(url):
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    # Otherwise it goes on without a server that a loaded machine takes 2 s to start.
    patient = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000"}
    model = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
    return model | patient | dict.fromkeys(quiet, "1")


def turns(request):
    return [
        ("model" if message["role"] == "assistant" else message["role"], _text(message["content"]))
        for message in request["messages"]
    ]


def events(step, request):
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step["tool"]}
        block["input"] = {}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": 100, "output_tokens": 40}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    ending = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _text(content):
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)
