"""Runs Gemini CLI non-interactively for a replay, and parses its output.

The client has no flag to ignore the user's settings, so each run gets its own home folder.
Everything that the client stores about the run is in that folder, which is deleted with the stage.
"""

import json
import shutil
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from lintai.base.errors import LintaiError
from lintai.clients.conventions import json_rows, time_of
from lintai.clients.fields import Json, count_of, object_of, objects_in, text_of
from lintai.clients.gemini import history
from lintai.clients.gemini.hooks import PHASES
from lintai.clients.gemini.transcript import DELEGATING_TOOL, is_refusal
from lintai.clients.gemini.wiring import (
    INSTRUCTIONS,
    SETTINGS,
    TRUSTED_FOLDERS,
    home,
    settings,
    timeout_of,
    trust_in,
)
from lintai.clients.replayer import Launch, Reply, Stage, conversation_in, link
from lintai.clients.wiring.interface import SERVER_NAME
from lintai_events.recorded import Tokens

# From the user's and the project's settings, a replay keeps sign-in, privacy choices, restrictions
# and how the model is prompted. It keeps nothing that allows a tool or starts a program.
_KEPT = ("security", "privacy", "telemetry", "advanced", "model", "modelConfigs", "context")
_KEPT_OF_TOOLS = ("exclude", "confirmationRequired", "sandbox")
_SIGN_IN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
_PROJECT = "project"  # The name of the client's folder for the run.


class GeminiReplayer:
    program = "gemini"
    cumulative = ()
    commands = ()
    refused = ()

    def prepare(self, stage: Stage) -> list[str]:
        own, folder, user = _home(stage), str(stage.folder), settings(home() / "settings.json")
        (own / "tmp" / _PROJECT).mkdir(parents=True)
        (own / "tmp" / _PROJECT / history.ROOT_FILE).write_text(folder, encoding="utf-8")
        (own / "projects.json").write_text(json.dumps({"projects": {folder: _PROJECT}}))
        (own / "settings.json").write_text(json.dumps(_settings(stage, user.data)))
        link((*_SIGN_IN, "commands"), home(), own)
        link([".env"], home().parent, own.parent)
        _copy_prohibitions(own / "policies")
        given = settings(stage.folder / SETTINGS).data
        if (kept := _safe_settings(given)) != given:
            stage.rewrite(stage.folder / SETTINGS, kept)
        notes = []
        if trust_in(stage.origin.checkout / stage.folder.relative_to(stage.checkout), user):
            (own / TRUSTED_FOLDERS).write_text(json.dumps({str(stage.checkout): "TRUST_FOLDER"}))
        else:
            notes.append("You have not trusted this project in Gemini CLI, which may refuse it.")
        if stage.native_memory and _copy_native_memory(stage):
            notes.append("Gemini CLI's own memory is copied as it is now, and may have answers.")
        return notes

    def launch(self, stage: Stage, prompt: str, conversation: str) -> Launch:
        resume = ("--resume", conversation) if conversation else ()
        argv = [self.program, "--output-format", "stream-json", *resume, *stage.arguments]
        env = {"GEMINI_CLI_HOME": str(_home(stage).parent)}
        return Launch(argv, prompt, env)  # On stdin, a prompt cannot be taken for a flag.

    def reply(self, stdout: str) -> Reply:
        rows = list(json_rows(stdout))
        conversation = conversation_in(rows, "session_id")
        if (result := next((row for row in rows if row.get("type") == "result"), None)) is None:
            return Reply(conversation, error="Gemini CLI ended without a result.")
        said: list[str] = []
        for row in rows:
            if row.get("type") == "tool_use":
                said.clear()
            elif row.get("role") == "assistant":
                said.append(text_of(row, "content"))
        tokens = _tokens(object_of(result, "stats"))
        has_delegated = any(row.get("tool_name") == DELEGATING_TOOL for row in rows)
        return Reply(
            conversation,
            answer="".join(said),
            error="" if result.get("status") == "success" else _error(result) or "The turn failed.",
            first_response_ms=_first_response_ms(rows),
            parent_tokens=None if has_delegated else tokens,
            all_tokens=tokens,
            denied=sum(is_refusal(_error(row)) for row in rows if row.get("type") == "tool_result"),
        )

    def transcripts(self, stage: Stage, conversation: str) -> list[Path]:
        pattern = f"tmp/*/chats/session-*{conversation[:8]}.json*"
        return sorted(_home(stage).glob(pattern)) if conversation else []

    def clean(self, stage: Stage, conversation: str) -> None:
        shutil.rmtree(_home(stage).parent, ignore_errors=True)


def _home(stage: Stage) -> Path:
    return stage.scratch / "gemini-home/.gemini"


def _settings(stage: Stage, user: Json) -> Json:
    kept = _safe_settings(user)
    if stage.model:
        kept["model"] = {**object_of(kept, "model"), "name": stage.model}
    if stage.memory:
        kept["mcpServers"] = {SERVER_NAME: stage.server_entry()}
        kept["hooks"] = stage.hooks(PHASES, timeout_of, {})
    return kept | {"general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}}


def _safe_settings(given: Json) -> dict[str, Any]:
    tools = object_of(given, "tools")
    kept = {key: given[key] for key in _KEPT if key in given}
    if forbidding := {key: tools[key] for key in _KEPT_OF_TOOLS if key in tools}:
        kept["tools"] = forbidding
    if directories := object_of(kept, "context"):  # Other folders would be the user's real ones.
        kept["context"] = {k: v for k, v in directories.items() if k != "includeDirectories"}
    return kept


def _copy_prohibitions(to: Path) -> None:
    to.mkdir()
    for path in home().glob("policies/*.toml"):
        try:
            rules = objects_in(tomllib.loads(path.read_text(encoding="utf-8-sig")).get("rule"))
        except ValueError as error:
            raise LintaiError(f"{path} is not valid TOML ({error}). Fix it first.") from error
        if kept := [rule for rule in rules if rule.get("decision") != "allow"]:
            (to / path.name).write_text(tomlkit.dumps({"rule": kept}), encoding="utf-8")


def _copy_native_memory(stage: Stage) -> bool:
    """Copies the user's GEMINI.md, where the client saves facts, and its notes on the project.

    Returns whether there was anything to copy.
    """
    notes = [folder / "memory" for folder in history.client_folders(home(), stage.origin)]
    found = list(filter(Path.is_dir, notes))
    for folder in found:
        shutil.copytree(folder, _home(stage) / "tmp" / _PROJECT / "memory", dirs_exist_ok=True)
    if (facts := home() / INSTRUCTIONS).is_file():
        found.append(shutil.copyfile(facts, _home(stage) / INSTRUCTIONS))
    return bool(found)


def _error(row: Json) -> str:
    return text_of(object_of(row, "error"), "message")


def _first_response_ms(rows: list[Json]) -> int | None:
    asked = next((time_of(row) for row in rows if row.get("role") == "user"), 0)
    replies = (r for r in rows if r.get("role") == "assistant" or r.get("type") == "tool_use")
    answered = next(map(time_of, replies), 0)
    return answered - asked if 0 < asked <= answered else None


def _tokens(stats: Json) -> Tokens | None:
    """Derives output from the total, because `output_tokens` omits the model's thoughts."""
    total, prompt, cached = (count_of(stats, k) for k in ("total_tokens", "input_tokens", "cached"))
    if total is None or prompt is None or cached is None or not cached <= prompt <= total:
        return None
    return Tokens(input=prompt - cached, cache_write=0, cache_read=cached, output=total - prompt)
