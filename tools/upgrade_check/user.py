"""A user who knows only the last release's docs, and the settings that its `install` wrote."""

import http.client
import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.conversation import Conversation
from tests.support.gemini import Chat
from tests.support.rollout import Rollout
from tests.support.server import HANDSHAKE, rpc

Answers = Iterator[tuple[str, Any]]

# The examples come last, because they uninstall.
PARTS = ["stored", "hooks", "tools", "team", "programs", "examples"]
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
# The hooks at a prompt and at the end of a turn.
TURN_HOOKS = ("UserPromptSubmit", "BeforeAgent"), ("Stop", "AfterAgent")
FACT, QUESTION = "Invoices are numbered by the ledger.", "Remind me, how are invoices numbered?"
FORGOTTEN = "Zanzibar"
# These examples serve until they are stopped, or would start an agent.
NOT_RUN = re.compile(r"lintai (ui|http|mcp|replay)\b")
ADDED = {"user_id": "cy", "session_id": "monday", "request_id": "monday-1"} | {
    "messages": [{"role": "user", "content": "My locker is number 77."}]
}
HAS_JSON = re.compile(r"lintai (?!demo|install|uninstall|completion|export|hook|statusline)")
TOOL_CALLS = {
    "search": {"query": "invoices"},
    "memory.recall": {"query": "invoices", "k": 3},
    "memory.ingest": {"source": "src:notes", "content": "Ingest is atomic."},
    "memory.record_decision": {"decision": "Use UTC.", "rationale": "So.", "dedupe_key": "utc"},
    "memory.record_edit": {"path": "a.py", "after": "x = 1"},
    "memory.forget": {"target": {"matching": "ledger"}},
    "memory.scratchpad_write": {"key": "plan", "value": "Ship."},
    "memory.scratchpad_read": {"key": "plan"},
    "memory.scratchpad_grep": {"pattern": ""},
    "record_session": {"action": "status"},
    **{name: {} for name in ("list_memories", "info", "lint_ai_status", "memory.status")},
    **{name: {} for name in ("memory.list_scopes", "memory.scratchpad_consolidate")},
}


@dataclass
class Shape:
    """An answer with new ids or times. Only its fields and their types are compared."""

    value: Any


class User:
    def __init__(self, home: Path, programs: Path, docs: Path, database: str) -> None:
        self.home, self.repo, self._docs, self._database = home, home / "shop", docs, database
        # PATH has nothing but lintai and these, so no real client can be started.
        for name in ("git", "sh"):
            (programs / name).symlink_to(shutil.which(name) or name)
        self._env = {"HOME": str(home), "PATH": str(programs), "ANTHROPIC_API_KEY": "dummy"}
        self._env |= {"TMPDIR": str(home.parent), "LINT_AI_HOOK_TIMEOUT_MS": "30000"}

    def fill(self) -> None:
        self.repo.mkdir(parents=True)
        self._sh("git init -q -b main; lintai config --user redact-patterns 'ACME-\\d+'")
        self._sh("".join(f"lintai install --provider {name};" for name in HOOK_FILES))
        self._sh("lintai config retention 3650d; lintai config exclude-paths 'private/*'")
        self._sh("lintai record start")
        self._session = self._talk("claude", "Keep money as integer cents.")[0]
        self._talk("codex", "Round refunds down.")
        self._talk("gemini", "Ship on Tuesdays.")
        self._talk("claude", f"The merger is called {FORGOTTEN}.")
        notes = FACT, "The timeout is 10 seconds.", "The timeout is 30 seconds.", "Logs are JSON."
        self._ids = ids = [self._json(f"lintai remember '{note}' --json")["id"] for note in notes]
        self._sh(f"lintai pin {ids[0]}; lintai supersede {ids[1]} {ids[2]}")
        self._sh(f"lintai forget --matching {FORGOTTEN} --yes; lintai disable --provider agy")
        turns = self._json("lintai search --corpus memory refunds")["results"]
        self._sh(f"lintai pin {next(t['id'] for t in turns if t['concept'] == 'outcome')}")
        self._sh("lintai export --with-recordings -o ../export.jsonl")
        for name in ("ada", "bo"):
            self._join(name)
        with self._http() as port:
            self._post(port, "/add", ADDED)
            document = {"doc_id": "home", "content": "Lives in Lisbon.", "metadata": {"a": 1}}
            self._post(port, "/upsert", {"user_id": "cy", "document": document})

    def use(self, parts: list[str]) -> dict[str, Any]:
        """Returns every answer by name."""
        return {name: answer for part in parts for name, answer in getattr(self, f"_{part}")()}

    def _stored(self) -> Answers:
        # After an upgrade, the first program to run is usually a hook.
        yield "first hook", FACT in self._hook("claude", ["SessionStart"], "first", "/nowhere")
        commands = ["list", "config", f"sessions show {self._session}"]
        commands += ["inspect --inspect-view source-documents"]
        for command in commands + [f"show {id}" for id in self._ids]:
            yield f"stored: {command}", self._json(f"lintai {command} --json")
        yield (
            "recordings",
            [s for s in self._json("lintai sessions list --json") if "first" not in s.values()],
        )
        for name in (*HOOK_FILES, "agy"):
            status = self._json(f"lintai status --provider {name} --json")
            yield f"switches of {name}", [status["memory_enabled"], status["recording"]]
        restore = "git init -q ../other; cd ../other; lintai restore ../export.jsonl >&2"
        yield "restored", self._json(f"{restore}; lintai list --json")

    def _hooks(self) -> Answers:
        for name in HOOK_FILES:
            session, path, told = self._talk(name, QUESTION)
            assert FACT in told, f"{name} was not told the note"
            for event in self._hook_entries(name):
                self._hook(name, [event], session, path)
            assert self._json(f"lintai import --provider {name} --json")["files"]
        memories = self._json("lintai list --json")["memories"]
        yield "captured", sorted(m["provider"] for m in memories if QUESTION in m["preview"])
        yield "pins after an import", sorted(m["id"] for m in memories if m["pinned"])
        yield "forgotten", FORGOTTEN in self._sh("lintai export --with-recordings")
        yield "redacted", self._json("lintai remember 'See ACME-12.' --json")["content"]
        yield "faults", self._json("lintai status --json")["faults"]

    def _tools(self) -> Answers:
        codex = tomllib.loads((self.home / ".codex/config.toml").read_text())["mcp_servers"]
        files = {"claude": ".claude.json", "gemini": HOOK_FILES["gemini"]}
        entries = {
            k: json.loads((self.home / v).read_text())["mcpServers"] for k, v in files.items()
        }
        calls = TOOL_CALLS | {"get_memory": {"id": self._ids[0]}}
        for name, servers in (entries | {"codex": codex}).items():
            with self._start(servers["lint-ai"]["command"], *servers["lint-ai"]["args"]) as server:
                _request(server, "initialize", HANDSHAKE)
                server.stdin.write(rpc("notifications/initialized"))
                tools = _request(server, "tools/list", {})["tools"]
                yield f"{name}'s tools", {tool["name"]: True for tool in tools}
                # Every client gets the same tools, so the others try only two.
                for tool, arguments in list(calls.items())[: None if name == "claude" else 2]:
                    result = _request(server, "tools/call", {"name": tool, "arguments": arguments})
                    assert not result.get("isError"), result
                    yield f"{name}'s tool {tool}", Shape(result["structuredContent"])
                assert FACT in self._talk(name, QUESTION)[2], f"{name}'s server told nothing"

    def _team(self) -> Answers:
        self._sh("cd ../ada; lintai remember 'Deploys need a review.'")
        self._join("cy")
        for name in ("ada", "bo", "cy"):
            memories = self._json(f"cd ../{name}; lintai list --json")["memories"]
            yield f"team: {name}", sorted(f"{m['author']}: {m['preview']}" for m in memories)

    def _programs(self) -> Answers:
        with self._http() as port:
            yield "/list", self._post(port, "/list", {"user_id": "cy"})
            yield "/search", self._post(port, "/search", {"user_id": "cy", "query": "my locker"})
            yield "retry", self._post(port, "/add", ADDED)
            for number, block in enumerate(self._blocks("http.md", "http")):
                _, route, body = block.split(maxsplit=2)
                status, answer = self._post(port, route, json.loads(body))
                yield f"http.md {number} {route}", [status, Shape(answer)]
            model, *turns = self._blocks("frameworks.md", "python")
            for number, code in enumerate(self._blocks("library.md", "python") + turns):
                code = model + code.replace("127.0.0.1:8080", f"127.0.0.1:{port}")
                (self.home / "example.py").write_text(code)
                yield f"Python example {number}", self._sh("python ../example.py").splitlines()

    def _examples(self) -> Answers:
        page = (self._docs / "commands.md").read_text()
        lines = re.findall(r"^  (lintai [^#|\n]*[^#|\s])", page, re.MULTILINE)
        self._sh("echo 'Taxes are added last.' > notes.md; echo '{}' > payload.json")
        (self.repo / "old").mkdir()
        shutil.copy(
            self._talk("claude", "Rename the cart.")[1], self.repo / "old/conversation.jsonl"
        )
        names = {"96da": self._ids[3], "636e": self._ids[2], "5b1c": self._session}
        for line in sorted(dict.fromkeys(lines), key=lambda line: "uninstall" in line):
            if not NOT_RUN.match(line):
                command = re.sub("|".join(names), lambda found: names[found[0]], line)
                done = self._run(f"{command} --json" if HAS_JSON.match(line) else command)
                printed = json.loads(done.stdout) if done.stdout.startswith(("{", "[")) else None
                yield line, {"status": done.returncode, "json": Shape(printed)}

    def _talk(self, name: str, prompt: str) -> tuple[str, Path, str]:
        """Holds a conversation of one turn. Returns its id, its transcript and what it was told."""
        if name == "codex":
            folder = self.home / ".codex/sessions"
            talk = Rollout(folder / f"rollout-{len(list(folder.glob('*')))}.jsonl", self.repo)
            session, ask, answer = talk.id, talk.ask, talk.answer
        else:
            talk = Conversation(self) if name == "claude" else Chat(self)
            session, ask = talk.session, talk.user
            answer = talk.assistant if name == "claude" else talk.model
        told = self._hook(name, ["SessionStart", *TURN_HOOKS[0]], session, talk.path, prompt)
        ask(prompt)
        answer("Done.")
        self._hook(name, TURN_HOOKS[1], session, talk.path, prompt)
        return session, talk.path, told

    def _hook_entries(self, name: str) -> dict[str, Any]:
        return json.loads((self.home / HOOK_FILES[name]).read_text())["hooks"]

    def _hook(self, name: str, events: Any, session: str, path: Any, prompt: str = "Go.") -> str:
        """Runs the command lines that the client's settings have for these events."""
        payload = {"session_id": session, "transcript_path": str(path), "cwd": str(self.repo)}
        payload |= {"prompt": prompt, "source": "startup"}
        told = ""
        for event in events:
            for entry in self._hook_entries(name).get(event, []):
                given = json.dumps(payload | {"hook_event_name": event})
                done = self._run(entry["hooks"][0]["command"], given)
                assert done.stdout and not done.stderr, done
                told += str(json.loads(done.stdout).get("hookSpecificOutput", ""))
        return told

    def _join(self, name: str) -> None:
        self._sh(
            f"""git init -q ../{name}; cd ../{name}; git config user.name {name}; lintai enable
            git remote add origin ../team.git; lintai config storage-name team
            lintai config storage '{self._database}'; lintai remember '{name} is on the team.'"""
        )

    @contextmanager
    def _http(self) -> Iterator[int]:
        with self._start("lintai", "http", "--bind", "127.0.0.1:0", "--workers", "1") as server:
            try:
                yield int(next(line for line in server.stderr if "Serving" in line).split(":")[-1])
            finally:
                server.terminate()

    def _post(self, port: int, route: str, body: Any) -> list[Any]:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as server:
            server.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
            response = server.getresponse()
            return [response.status, json.load(response)]

    def _blocks(self, page: str, language: str) -> list[str]:
        return re.findall(f"```{language}\n(.*?)```", (self._docs / page).read_text(), re.DOTALL)

    def _start(self, *argv: str) -> Any:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(argv, cwd=self.repo, env=self._env, text=True, **pipes)

    def _run(self, script: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        options = {"cwd": self.repo, "env": self._env, "input": stdin, "timeout": 120}
        return subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)

    def _sh(self, script: str) -> str:
        done = self._run(script)
        assert done.returncode == 0, done
        return done.stdout

    def _json(self, script: str) -> Any:
        return json.loads(self._sh(script))


def _request(server: Any, method: str, params: Any) -> Any:
    print(rpc(method, params, id=1), end="", file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]
