"""Translates Lint-AI's flags into lintai's commands, for `lint-ai` and `lintai-memory`."""

PROVIDERS = {"claude-code": "claude", "codex": "codex", "gemini-cli": "gemini", "agy": "agy"}
# These follow a provider's prefix, as in `--codex-install`. A flag's value, if it has one, is put
# after the words that replace the flag.
_ACTIONS = {
    "install": "install --provider {}",
    "serve": "mcp --provider {}",
    "hook": "hook {}",
    "statusline": "statusline --provider {}",
    "verify-mcp": "verify-mcp --provider {}",
}
_MODIFIERS = {
    "force-skill": "--force-skill",
    "config": "--config-file",
    "settings": "--settings-file",
}

_PLAIN = {
    "--inspect-index": ["inspect"],
    "--replay-session": ["replay"],
    "--promote-session": ["sessions", "promote"],
}
COMMANDS = _PLAIN | {
    f"--{prefix}-{action}": words.format(provider).split()
    for prefix, provider in PROVIDERS.items()
    for action, words in _ACTIONS.items()
}
OPTIONS = {f"--{prefix}-{old}": new for prefix in PROVIDERS for old, new in _MODIFIERS.items()} | {
    "--session-provider": "--provider",
    "--replay-enable-lint-ai": "--memory=on",
    "--replay-disable-lint-ai": "--memory=off",
}
HELP = [
    *((f"--CLIENT-{action}", f"lintai {words.format('P')}") for action, words in _ACTIONS.items()),
    *((flag, f"lintai {' '.join(words)}") for flag, words in _PLAIN.items()),
    ("CLIENT", f"One of {', '.join(PROVIDERS)}"),
]


def translate(arguments: list[str]) -> list[str]:
    command: list[str] = []
    before: list[str] = []  # Lint-AI takes the project on either side of the flag.
    after: list[str] = []
    rest: list[str] = []
    for at, argument in enumerate(arguments):
        flag, has_value, value = argument.partition("=")
        if argument == "--":
            rest = arguments[at:]
            break
        if flag == "--session-provider":
            value = PROVIDERS.get(value, value)
        elif arguments[at - 1 : at] == ["--session-provider"]:
            flag = PROVIDERS.get(flag, flag)
        # A hook flag wins over any other command, since a usage error would block the prompt.
        if flag in COMMANDS and (not command or COMMANDS[flag][0] == "hook"):
            command = COMMANDS[flag]
            after += [value] if has_value else []
        else:
            (after if command else before).append(OPTIONS.get(flag, flag) + has_value + value)
    return [*command, *after, *before, *rest] if command else arguments
