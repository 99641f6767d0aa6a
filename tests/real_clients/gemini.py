"""Gemini CLI: running it headless, and the protocol of its model."""

from tests.real_clients import isolated
from tests.support.command_line import put

ENDPOINT = ":streamGenerateContent"
MODEL = "gemini-2.5-pro"
SETTINGS = """\
// Nothing here may reach the network.
{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false} // The last one.
}
"""
USAGE = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 70,
    "candidatesTokenCount": 30,
    "thoughtsTokenCount": 10,
    "totalTokenCount": 140,
}


def sign_in(machine):
    put(machine.home / ".gemini/settings.json", SETTINGS)
    put(machine.home / ".gemini/trustedFolders.json", {str(machine.repo): "TRUST_FOLDER"})


def ask(machine, prompt, *flags, script=None, approval="yolo"):
    argv = [isolated.program("gemini"), f"--prompt={prompt}", "--model", MODEL, *flags]
    return isolated.run(machine, __name__, [*argv, "--approval-mode", approval], script or {})


def environment(url):
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}


def turns(request):
    return [
        (content["role"], "\n".join(part.get("text", "") for part in content["parts"]))
        for content in request["contents"]
    ]


def results(request):
    """What the tools gave the model."""
    parts = (part for content in request["contents"] for part in content["parts"])
    return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]


def events(step, _request):
    parts = [{"text": step["text"]}] if "text" in step else []
    if "tool" in step:
        parts.append({"functionCall": {"name": step["tool"], "args": step["input"]}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": USAGE}]
