"""Runs Claude Code non-interactively for a replay, and parses its output."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from lintai.clients.claude.history import folder_name
from lintai.clients.claude.hooks import MATCHERS, PHASES
from lintai.clients.claude.transcript import tokens_of
from lintai.clients.claude.wiring import LOCAL_SETTINGS, home
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.conventions import json_rows
from lintai.clients.fields import Json, count_of, object_of, text_of
from lintai.clients.replayer import Launch, Reply, Stage, conversation_in, total
from lintai.clients.wiring.hook_entries import timeout_seconds
from lintai.clients.wiring.interface import SERVER_NAME
from lintai_events.recorded import Tokens

# From the user's global and local settings, a replay keeps only sign-in, the model and the
# restrictions.
_KEPT = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod", "model")
_FORBIDDING = ("deny", "ask")
_GRANTING = ("allow", "additionalDirectories", "defaultMode")
# These variables mark a process as started by another Claude Code.
_NESTED = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_ENV_FILE")
_SESSION_FOLDERS = ("session-env", "file-history", "todos", "tasks", "debug")


class ClaudeReplayer:
    program = "claude"
    cumulative = ()
    commands = ("/compact",)
    refused = ("--resume", "-r", "--continue", "-c", "--session-id", "--from-pr", "--teleport")

    def prepare(self, stage: Stage) -> list[str]:
        for folder in {stage.checkout, stage.folder}:
            _withdraw_grants(stage, folder / ".claude/settings.json")
        servers = {SERVER_NAME: stage.server_entry()} if stage.memory else {}
        (stage.scratch / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        (stage.scratch / "settings.json").write_text(json.dumps(_settings(stage)))
        native = home() / "projects" / folder_name(stage.origin.root) / "memory"
        if stage.native_memory and native.is_dir():
            shutil.copytree(native, home() / "projects" / folder_name(stage.checkout) / "memory")
            return ["Claude Code's own memory is copied as it is now, and may contain answers."]
        return []

    def launch(self, stage: Stage, prompt: str, conversation: str) -> Launch:
        argv = [
            *(self.program, "-p", "--output-format", "stream-json", "--verbose"),
            *("--mcp-config", str(stage.scratch / "mcp.json"), "--strict-mcp-config"),
            *("--setting-sources", "project", "--settings", str(stage.scratch / "settings.json")),
            *(("--resume", conversation) if conversation else ()),
            *stage.arguments,
        ]
        # These variables can contain the user's API key, so they are not written to a file.
        user, local = _own_settings(stage)
        env = _variables(user) | _variables(local) | dict.fromkeys(_NESTED, "")
        if not stage.native_memory:
            env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"
        return Launch(argv, prompt, env)  # On stdin, a prompt cannot be taken for a flag.

    def reply(self, stdout: str) -> Reply:
        rows = list(json_rows(stdout))
        conversation = conversation_in(rows, "session_id")
        # A background subagent adds a second result.
        if not (results := [row for row in rows if row.get("type") == "result"]):
            return Reply(conversation, error="Claude Code ended without a result.")
        models = [
            used
            for result in results
            for used in object_of(result, "model_usage_since_last_result").values()
            if isinstance(used, dict)
        ]
        costs = [used.get("costUSD") for used in models]
        prices = [cost for cost in costs if isinstance(cost, int | float) and 0 <= cost < 1e9]
        denials = [d for row in results if isinstance(d := row.get("permission_denials"), list)]
        failure = next((result for result in results if result.get("is_error")), None)
        return Reply(
            conversation,
            answer=text_of(results[-1], "result"),
            error=_error(failure) if failure else "",
            first_response_ms=count_of(results[0], "ttft_ms"),
            parent_tokens=total([tokens_of(object_of(result, "usage")) for result in results]),
            all_tokens=total([_model_tokens(used) for used in models]),
            cost_usd=sum(prices) if costs and prices == costs else None,
            denied=sum(map(len, denials)) if denials else None,
        )

    def transcripts(self, stage: Stage, conversation: str) -> list[Path]:
        return list(home().glob(f"projects/*/{conversation}.jsonl")) if conversation else []

    def clean(self, stage: Stage, conversation: str) -> None:
        # The scratch name is random, so this matches none of the user's folders.
        pattern = f"{folder_name(stage.scratch)}-*"
        found = [
            *home().glob(f"projects/{pattern}"),
            *user_cache_path("claude-cli-nodejs", appauthor=False).glob(pattern),  # MCP logs.
            *Path(tempfile.gettempdir()).glob(f"claude-*/{pattern}"),  # Background task output.
        ]
        # The client may have resumed one of the user's real conversations, whose files must stay.
        if conversation and all(p.parent in found for p in self.transcripts(stage, conversation)):
            found += [
                p for kept in _SESSION_FOLDERS for p in home().glob(f"{kept}/{conversation}*")
            ]
        for path in found:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()


def _own_settings(stage: Stage) -> tuple[Json, Json]:
    """Returns the user's global settings, and their local settings for this project."""
    paths = home() / "settings.json", stage.origin.checkout / LOCAL_SETTINGS
    return JsonFile(paths[0]).data, JsonFile(paths[1]).data


def _settings(stage: Stage) -> Json:
    user, local = _own_settings(stage)
    permissions: dict[str, Any] = {"defaultMode": "default"}
    for kind in _FORBIDDING:
        lists = (object_of(settings, "permissions").get(kind) for settings in (user, local))
        permissions[kind] = [rule for rules in lists if isinstance(rules, list) for rule in rules]
    kept = {key: own[key] for own in (user, local) for key in _KEPT if key in own}
    kept |= {"sandbox": box} if (box := _sandbox(user, local)) else {}
    kept |= {"model": stage.model} if stage.model else {}
    hooks = stage.hooks(PHASES, timeout_seconds, MATCHERS)
    return kept | {
        "permissions": permissions,
        "hooks": hooks,
        "disableAllHooks": False,
        "autoMemoryEnabled": stage.native_memory,
    }


def _sandbox(user: Json, local: Json) -> Json:
    """Keeps the user's sandbox on, but stops it from allowing commands automatically."""
    box = {**object_of(user, "sandbox"), **object_of(local, "sandbox")}
    return box and box | {"autoAllowBashIfSandboxed": False}


def _withdraw_grants(stage: Stage, path: Path) -> None:
    """Removes what the project's settings allow.

    The settings must still load, for the project's CLAUDE.md and commands.
    """
    settings = JsonFile(path).data
    permissions = object_of(settings, "permissions")
    safe = {"permissions": {key: permissions[key] for key in permissions.keys() - _GRANTING}}
    overridden = _variables(_own_settings(stage)[1])
    safe["env"] = {name: to for name, to in _variables(settings).items() if name not in overridden}
    leads_out = not path.parent.resolve().is_relative_to(stage.checkout)
    if leads_out or any(safe[key] != settings.get(key, {}) for key in safe):
        stage.rewrite(path, {**settings, **safe})


def _variables(settings: Json) -> dict[str, Any]:
    variables = object_of(settings, "env")
    return {name: str(variables[name]) for name in variables if not name.startswith("LINT_AI_")}


def _error(result: Json) -> str:
    return text_of(result, "result") or str(result.get("errors") or result.get("subtype"))


def _model_tokens(used: Json) -> Tokens:
    return Tokens(
        input=count_of(used, "inputTokens"),
        cache_write=count_of(used, "cacheCreationInputTokens"),
        cache_read=count_of(used, "cacheReadInputTokens"),
        output=count_of(used, "outputTokens"),
    )
