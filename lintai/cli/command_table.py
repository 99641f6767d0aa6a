"""The list of commands, from which help, completion and the command reference are made.

A command's module is imported only when that command runs or shows its own help.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    module: str  # Has a function named like the command's last word. Its docstring is the help.
    summary: str  # Must fit on one row of `lintai --help`.
    page: str = ""  # The page of docs/ that says more.


GROUPS: dict[str, tuple[Entry, ...]] = {
    "Set up": (
        Entry("demo", "demo", "See it work, in a temporary project"),
        Entry("install", "install", "Set up memory for a client in this project", "start/clients"),
        Entry("import", "import_", "Read past conversations into memory"),
        Entry("config", "config", "Show or change settings", "reference/settings"),
        Entry("completion", "completion", "Print a shell's completion script"),
        Entry("uninstall", "uninstall", "Remove lintai from this project", "start/getting-started"),
    ),
    "Memories": (
        Entry("ui", "ui", "Browse and correct memory in your browser", "use/browsing"),
        Entry("search", "search", "Search memory, documents and code", "use/recall"),
        Entry("list", "list_", "List the latest memories"),
        Entry("show", "show", "Print a memory, or a conversation's outline"),
        Entry("handoff", "handoff", "Summarise a piece of work, to hand it over", "use/recall"),
        Entry("remember", "remember", "Add a note"),
        Entry("pin", "corrections", "Put a memory in every briefing"),
        Entry("unpin", "corrections", "Remove a memory's pin"),
        Entry("supersede", "corrections", "Replace an outdated memory by a newer one", "use/rules"),
        Entry("forget", "forget", "Erase memories permanently, after a preview", "use/privacy"),
    ),
    "Rules": (
        Entry("rules list", "rules", "List the rules that every conversation gets", "use/rules"),
        Entry(
            "rules add", "rules", "Add a rule, for this project or for all of yours", "use/rules"
        ),
        Entry("rules suggest", "rules", "Find rules in what you have said", "use/rules"),
        Entry("rules accept", "rules", "Turn a suggestion into a rule", "use/rules"),
        Entry("rules remove", "rules", "Remove a rule, or dismiss a suggestion", "use/rules"),
        Entry("rules write", "rules", "Write the rules to CLAUDE.md or AGENTS.md", "use/rules"),
    ),
    "Check": (
        Entry("status", "status", "Show the switches, the store and recent errors"),
        Entry(
            "doctor", "doctor", "Find out what is wrong, and how to fix it", "use/troubleshooting"
        ),
        Entry("why", "why", "Explain what was last injected, and what was not", "use/recall"),
        Entry("verify-mcp", "verify_mcp", "Check that the MCP server starts and answers"),
    ),
    "Switches": (
        Entry("enable", "switches", "Turn memory on"),
        Entry("disable", "switches", "Stop capturing and injecting", "use/privacy"),
        Entry("record", "switches", "Start or stop recording conversations", "use/measuring"),
    ),
    "Recordings": (
        Entry("sessions list", "sessions", "List the recordings", "use/measuring"),
        Entry("sessions show", "sessions", "Show a recording, step by step", "use/measuring"),
        Entry(
            "sessions promote", "sessions", "Store a recording's turns as memories", "use/measuring"
        ),
        Entry("replay", "replay", "Run a recording again, with memory or without", "use/measuring"),
        Entry("report", "report", "Measure a recording and compare its replays", "use/measuring"),
    ),
    "The store": (
        Entry("export", "export", "Write memory as JSON Lines", "use/backup"),
        Entry("restore", "restore", "Merge an export, or recover a damaged log", "use/backup"),
        Entry("inspect", "inspect", "Print the log or its indexes as JSON", "reference/formats"),
        Entry("rebuild", "rebuild", "Rebuild the indexes from the log"),
    ),
    "For programs": (
        Entry("http", "http", "Serve memory over HTTP, to any framework", "build/http"),
        Entry("mcp", "mcp", "Serve MCP over stdio", "build/mcp"),
        Entry("hook", "hook", "Answer one hook call", "start/clients"),
        Entry("statusline", "statusline", "Print the switches for a status bar"),
    ),
}
ENTRIES = {entry.name: entry for entries in GROUPS.values() for entry in entries}
# The subcommand that runs when none is given.
DEFAULT_COMMANDS = {"rules": "list"}
# Other tools' names for a command. lintai suggests its own name, and runs nothing.
SYNONYMS = {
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


def subcommands(path: str) -> dict[str, str]:
    """Returns the words that may follow `lintai PATH`, each with its summary."""
    found: dict[str, str] = {}
    for name, entry in ENTRIES.items():
        if name.startswith(prefix := f"{path} ".lstrip()):
            word, _, rest = name.removeprefix(prefix).partition(" ")
            found[word] = ", ".join(subcommands(prefix + word)) if rest else entry.summary
    return found
