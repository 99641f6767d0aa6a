"""Every command. Help, completion and docs/commands.md are made from this table and from each
function's docstring and parameters. A module is imported only when its command is wanted."""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    function: str  # `module.function`, in this package.
    summary: str  # Fits one row of `lintai --help`.
    examples: tuple[str, ...]  # Shell commands, each with an optional `  # comment`.
    page: str = ""  # In docs/.


# fmt: off
GROUPS: dict[str, tuple[Entry, ...]] = {
    "Set up": (
        Entry("demo", "demo.demo", "See it work, in a temporary project", (
            "lintai demo",
        )),
        Entry("install", "installing.install", "Give an agent client memory in this project", (
            "lintai install  # offers each client that it finds",
            "lintai install --provider codex --import --allow-tools",
            "lintai install --dry-run  # see the changes first",
        ), "claude-code"),
        Entry("import", "importing.import_", "Read past conversations into memory", (
            "lintai import  # this project's own",
            "lintai import --provider codex --dry-run",
            "lintai import old/conversation.jsonl",
        )),
        Entry("config", "config.config", "Show or change settings", (
            "lintai config  # all, and where each comes from",
            "lintai config scope branch",
            "lintai config --user redact-patterns 'ACME-\\d+'",
            "lintai config scope --unset",
        ), "settings"),
        Entry("completion", "completion.completion", "Print a shell's completion script", (
            'eval "$(lintai completion bash)"  # in ~/.bashrc',
            'eval "$(lintai completion zsh)"  # in ~/.zshrc, after compinit',
            "lintai completion fish | source  # in config.fish",
        )),
        Entry("uninstall", "uninstalling.uninstall", "End memory in this project", (
            "lintai uninstall  # the memory stays",
            "lintai uninstall --all  # for all projects",
            "lintai uninstall --purge",
        ), "claude-code"),
    ),
    "Memories": (
        Entry("ui", "ui.ui", "Browse and correct memory in your browser", (
            "lintai ui",
            "lintai ui --port 7777 --no-open  # at the far end of an SSH tunnel",
        ), "ui"),
        Entry("search", "memories.search", "Search memory, documents and code", (
            "lintai search why integer cents",
            "lintai search --corpus memory --as-of 2026-03-01 timeout",
            "lintai search --branch fix/refunds --since 2w rounding",
            "lintai search '#186'  # the conversations behind a PR, ticket or commit",
            "lintai search refunds | jq -r '.results[].id'",
        ), "recall"),
        Entry("list", "memories.list_", "List the latest memories", (
            "lintai list",
            "lintai list --file shop/cart.py --limit 100 --json",
        )),
        Entry("show", "memories.show", "Print a memory, or a conversation's outline", (
            "lintai show 96da",
            "lintai show 5b1c07e2 --page 2",
        )),
        Entry("handoff", "handoff.handoff", "Print where the work stands, to pass it on", (
            "lintai handoff",
            "lintai handoff fix/refunds > HANDOFF.md",
            "lintai handoff '#186'",
        ), "recall"),
        Entry("remember", "memories.remember", "Add a note", (
            "lintai remember 'Money is kept as integer cents.'",
            "lintai remember - < notes.md",
        )),
        Entry("pin", "correcting.pin", "Put a memory in every briefing", (
            "lintai pin 96da",
        )),
        Entry("unpin", "correcting.unpin", "Take a pin back", (
            "lintai unpin 96da",
        )),
        Entry("supersede", "correcting.supersede", "Replace an outdated memory with a newer one", (
            "lintai supersede 96da 636e",
        ), "recall"),
        Entry("forget", "forgetting.forget", "Erase memories for good, after a preview", (
            "lintai forget 96da",
            "lintai forget --matching 'Project Zanzibar'",
            "lintai forget --older-than 6mo --yes",
        ), "forgetting"),
    ),
    "Rules": (
        Entry("rules list", "rules.list_", "List the rules that every conversation is told", (
            "lintai rules",
            "lintai rules --json",
        ), "rules"),
        Entry("rules add", "rules.add", "Add a rule, for this project or for all of yours", (
            "lintai rules add 'Open pull requests as drafts.'",
            "lintai rules add --user 'Answer in British English.'",
        ), "rules"),
        Entry("rules suggest", "rules.suggest", "Find rules in what you have said", (
            "lintai rules suggest",
        ), "rules"),
        Entry("rules accept", "rules.accept", "Make a rule of a suggestion", (
            "lintai rules accept 96da",
        ), "rules"),
        Entry("rules remove", "rules.remove", "Remove a rule, or dismiss a suggestion", (
            "lintai rules remove 96da",
        ), "rules"),
        Entry("rules write", "rules.write", "Keep the rules in CLAUDE.md or AGENTS.md", (
            "lintai rules write",
            "lintai rules write AGENTS.md --yes",
        ), "rules"),
    ),
    "Check": (
        Entry("status", "switches.status", "Show the switches, the store and recent faults", (
            "lintai status",
        )),
        Entry("doctor", "doctor.doctor", "Find out what is wrong, and how to mend it", (
            "lintai doctor",
            "lintai doctor --provider codex --json",
        ), "doctor"),
        Entry("why", "correcting.why", "Explain what the agent was last told, and what not", (
            "lintai why",
            "lintai why --session 5b1c",
        ), "recall"),
        Entry("verify-mcp", "verify.verify_mcp", "Start the MCP server and shake hands", (
            "lintai verify-mcp",
            "lintai verify-mcp --provider codex --mcp-timeout-ms 30000",
        )),
    ),
    "Switches": (
        Entry("enable", "switches.enable", "Turn memory on", (
            "lintai enable",
        )),
        Entry("disable", "switches.disable", "Stop capturing and injecting", (
            "lintai disable",
            "lintai disable --provider codex",
        ), "privacy"),
        Entry("record", "switches.record", "Start or stop recording conversations", (
            "lintai record start",
            "lintai record stop",
        ), "recordings"),
    ),
    "Recordings": (
        Entry("sessions list", "recordings.list_", "List the recordings", (
            "lintai sessions list",
        ), "recordings"),
        Entry("sessions show", "recordings.show", "Show a recording, step by step", (
            "lintai sessions show 5b1c --full",
        ), "recordings"),
        Entry("sessions promote", "recordings.promote", "Make memories of a recording's turns", (
            "lintai sessions promote 5b1c --dry-run",
        ), "recordings"),
        Entry("replay", "replay.replay", "Run a recording again, with memory or without", (
            "lintai replay 5b1c --offline  # calls no model",
            "lintai replay 5b1c --memory both -- --permission-mode acceptEdits",
        ), "replay"),
        Entry("report", "report.report", "Measure a recording and compare its replays", (
            "lintai report 5b1c",
            "lintai report 5b1c --html report.html",
        ), "measuring"),
    ),
    "The store": (
        Entry("export", "transfer.export", "Write memory as JSON Lines", (
            "lintai export -o memory.jsonl",
        ), "export"),
        Entry("restore", "transfer.restore", "Bring back a damaged log, or merge an export", (
            "lintai restore",
            "lintai restore memory.jsonl",
        ), "export"),
        Entry("inspect", "importing.inspect", "Print the log or a projection as JSON", (
            "lintai inspect",
            "lintai inspect --inspect-view source-documents | jq '.[].links'",
        ), "json"),
        Entry("rebuild", "importing.rebuild", "Make the indexes afresh from the log", (
            "lintai rebuild --check",
            "lintai rebuild",
        )),
    ),
    "For programs": (
        Entry("http", "http.http", "Serve memory over HTTP, to any framework", (
            "lintai http",
            "lintai http --bind 127.0.0.1:9000 --index ./memory",
        ), "http"),
        Entry("mcp", "agent.mcp", "Serve MCP over stdio", (
            "lintai mcp --scope branch",
        ), "mcp"),
        Entry("hook", "agent.hook", "Answer one hook call", (
            "lintai hook claude user-prompt-submit < payload.json",
        ), "claude-code"),
        Entry("statusline", "agent.statusline", "Print the switches for a status bar", (
            "lintai statusline",
        )),
    ),
}
# fmt: on
ENTRIES = {entry.name: entry for entries in GROUPS.values() for entry in entries}
# What a group does when no command follows it.
DEFAULT_COMMANDS = {"rules": "list"}
# What other tools call it.
MEANT = {
    "add": "remember",
    "check": "doctor",
    "delete": "forget",
    "find": "search",
    "get": "show",
    "init": "install",
    "ls": "list",
    "remove": "forget",
    "rm": "forget",
    "settings": "config",
    "setup": "install",
    "version": "--version",
}


def words_after(prefix: str) -> dict[str, str]:
    """The words that may follow `lintai PREFIX`, each with its summary."""
    found: dict[str, str] = {}
    for name, entry in ENTRIES.items():
        if name.startswith(start := f"{prefix} ".lstrip()):
            word, _, rest = name.removeprefix(start).partition(" ")
            found[word] = ", ".join(words_after(start + word)) if rest else entry.summary
    return found
