"""Runs Codex non-interactively for a replay, and parses its output.

Each run gets its own Codex home folder. It contains only lintai's hooks, so skipping the trust
review is safe. The project is not trusted there, so its .codex/ is ignored. And the run leaves
nothing in the user's history.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import tomlkit

from lintai.clients.codex.hooks import MATCHERS, PHASES
from lintai.clients.codex.transcript import tokens_of
from lintai.clients.codex.wiring import home, timeout_of
from lintai.clients.config_files.toml_file import TomlFile
from lintai.clients.conventions import json_rows
from lintai.clients.fields import object_of, text_of
from lintai.clients.replayer import Launch, Reply, Stage, conversation_in, link, total
from lintai.clients.wiring.interface import SERVER_NAME

# From the user's settings, a replay keeps only sign-in, the model and the privacy choices.
_KEPT = re.compile(
    r"model(?:_.+)?|.+_base_url|forced_.+|cli_auth_credentials_store|preferred_auth_method|"
    r"oss_provider|service_tier|personality|project_doc_.+|shell_environment_policy|"
    r"analytics|feedback|history"
)
_SIGN_IN = ("auth.json", ".env")
_FILES = ("model_instructions_file", "model_catalog_json")  # Relative to the settings' folder.
# A file of rules is a Starlark program. An `allow` in it would lift the sandbox for its command.
_RULES = ("prefix_rule", "network_rule")
_FILTER = """\
def forbidding_{0}(*given, **named):
    if named.get("decision", "allow") != "allow":
        {0}(*given, **named)
"""


class CodexReplayer:
    program = "codex"
    cumulative = ("parent_tokens",)
    commands = ()
    refused = ()

    def prepare(self, stage: Stage) -> list[str]:
        own, user, notes = _home(stage), TomlFile(home() / "config.toml").data, []
        own.mkdir(mode=0o700)
        (own / "config.toml").write_text(tomlkit.dumps(_settings(stage, user)), encoding="utf-8")
        hooks = stage.hooks(PHASES, timeout_of, MATCHERS)
        (own / "hooks.json").write_text(json.dumps({"hooks": hooks}))
        link(_SIGN_IN, home(), own)
        for profile in home().glob("*.config.toml"):
            kept = _safe_settings(TomlFile(profile).data)
            (own / profile.name).write_text(tomlkit.dumps(kept), encoding="utf-8")
        _copy_prohibitions([home() / "rules", stage.checkout / ".codex/rules"], own / "rules")
        if user.get("cli_auth_credentials_store") in ("keyring", "auto"):
            notes.append("A replay cannot use a sign-in in the keyring. Set CODEX_API_KEY.")
        if stage.native_memory and (home() / "memories").is_dir():
            shutil.copytree(home() / "memories", own / "memories")
            notes.append("Codex's own memory is copied as it is now, and may contain answers.")
        return notes

    def launch(self, stage: Stage, prompt: str, conversation: str) -> Launch:
        argv = [
            *(self.program, "exec", "--json"),
            *(("--dangerously-bypass-hook-trust",) if stage.memory else ()),
            *stage.arguments,
            *(("resume", conversation) if conversation else ()),
            "-",  # On stdin, a prompt cannot be taken for a flag.
        ]
        own = str(_home(stage))
        return Launch(argv, prompt, {"CODEX_HOME": own, "CODEX_SQLITE_HOME": own})

    def reply(self, stdout: str) -> Reply:
        rows = list(json_rows(stdout))
        last = {text_of(row, "type"): row for row in rows}
        conversation = conversation_in(rows, "thread_id")
        if "turn.completed" not in last:
            failure = object_of(object_of(last, "turn.failed"), "error") or object_of(last, "error")
            error = text_of(failure, "message") or "Codex ended without a result."
            return Reply(conversation, error=error)
        items = [object_of(row, "item") for row in rows if row.get("type") == "item.completed"]
        said = [text_of(item, "text") for item in items if item.get("type") == "agent_message"]
        return Reply(
            conversation,
            answer=said[-1] if said else "",
            parent_tokens=total([tokens_of(object_of(last["turn.completed"], "usage"))]),
        )

    def transcripts(self, stage: Stage, conversation: str) -> list[Path]:
        pattern = f"sessions/**/rollout-*-{conversation}.jsonl"
        return list(_home(stage).glob(pattern)) if conversation else []

    def clean(self, stage: Stage, conversation: str) -> None:
        shutil.rmtree(_home(stage), ignore_errors=True)


def _home(stage: Stage) -> Path:
    return stage.scratch / "codex-home"


def _settings(stage: Stage, user: dict[str, Any]) -> dict[str, Any]:
    kept = _safe_settings(user)
    features = {"hooks": True, "memories": stage.native_memory, "apps": False, "plugins": False}
    kept |= {"model": stage.model} if stage.model else {}
    server = stage.server_entry() | {"required": True}
    return kept | {
        "approval_policy": "never",
        "sandbox_mode": "read-only",
        "check_for_update_on_startup": False,
        "features": {**object_of(user, "features"), **features},
        "mcp_servers": {SERVER_NAME: server} if stage.memory else {},
    }


def _safe_settings(given: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in given.items() if _KEPT.fullmatch(key)}
    kept |= {key: str(home() / Path(str(kept[key])).expanduser()) for key in _FILES if key in kept}
    if given.get("web_search") == "disabled":
        kept["web_search"] = "disabled"
    if off := {tool: False for tool, on in object_of(given, "tools").items() if on is False}:
        kept["tools"] = off
    return kept


def _copy_prohibitions(folders: list[Path], to: Path) -> None:
    to.mkdir()
    filters, calls = "".join(map(_FILTER.format, _RULES)), rf"\b(?:{'|'.join(_RULES)})\b"
    for number, path in enumerate(path for folder in folders for path in folder.glob("*.rules")):
        rules = re.sub(calls, r"forbidding_\g<0>", path.read_text("utf-8-sig", errors="replace"))
        (to / f"{number}.rules").write_text(filters + rules, encoding="utf-8")
