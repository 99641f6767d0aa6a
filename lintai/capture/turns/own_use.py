"""Recognises where an agent used lintai itself.

Such calls quote memories, and a stored copy of them would outlive an erasure.
"""

import re
from collections.abc import Iterator

from lintai.base.locate import IN_GIT, STORE
from lintai.capture.entries import ToolCall
from lintai_projections.language.patterns import lazy_pattern

# Only the start of a request is searched, since it says early what it wants.
REQUEST_CHARS = 2000

_BETWEEN_COMMANDS = lazy_pattern(r"[;&|(`\n]")
_RUNS_LINTAI = lazy_pattern(
    r"""(?x) \s*+
    (?: ["']?+ (?: \w++=\S*+ | --from[ ]\S++ | -\S++ | \d++s? | [!{] | (?:[^\s/]*+/)*+
        (?: sudo|env|time|timeout|nohup|exec|command|xargs|if|then|else|do
          | uvx?|pipx|poetry|tool|run|python[\d.]*+|(?:ba|z)?sh ) ) \s++ )*+
    (?: ["'] (?:[^"'/\\]*+[/\\])*+ | (?:(?:\\[ ]|[^\s/\\])*+[/\\])*+ )
    lint-?ai (?:-memory)? (?:\.exe)? ["']? \s++"""
)
_FORGETTING_COMMAND = lazy_pattern(r"forget\b(?!.* (?:--help|-h)\b)")
_FORGETTING_TOOL = lazy_pattern(r"memory[._-]forget\Z")
_CORRECTING_TOOL = lazy_pattern(r"(?<![a-z])correct\Z")
_STORE = rf"{re.escape(STORE)}|\.git[/\\]{IN_GIT}"
_NAMES_STORE = lazy_pattern(_STORE)
_STORE_FILE = lazy_pattern(rf"(?:{_STORE})[/\\]\w")
_ASKS_TO_FORGET = lazy_pattern(
    r"""(?ix)
    (?<!n't[ ]) (?<!n’t[ ]) (?<!dont[ ]) (?<!not[ ]) (?<!never[ ]) (?<!\bI[ ]) \b forget \b
  | \b (?: erase|wipe|purge|scrub|delete|remove|drop ) \b [^\n]{0,200}?
    \b (?: memories | remember | lint-?ai | I[ ](?:told|said)
         | memory (?! [ -] (?!about|of|that|on|where|which|saying|you|please|and|for) \w ) ) \b"""
)


def quotes_memory(call: ToolCall, output: str = "") -> bool:
    """Whether the call or its output may show stored memories.

    The output is checked too, because a search of the whole checkout names the store only there.
    """
    if call.own or (call.kind != "delegate" and _NAMES_STORE.search(call.target)):
        return True
    return any(_arguments(call)) or ("lint" in output and bool(_STORE_FILE.search(output)))


def forgets(call: ToolCall) -> bool:
    """Whether the call erases memories, or previews an erasure."""
    if call.kind != "other":
        return "forget" in call.target and any(
            _FORGETTING_COMMAND.match(given) for given in _arguments(call)
        )
    # One client has a single tool for all MCP servers, and names lintai's tool in its input.
    names = (call.name, *(call.input.values() if call.own else ()))
    return any(isinstance(name, str) and _FORGETTING_TOOL.search(name) for name in names)


def corrects(call: ToolCall) -> bool:
    return call.own and bool(_CORRECTING_TOOL.search(call.name))


def asks_to_forget(request: str) -> bool:
    """Whether the request sounds like one to erase memories.

    It may be a figure of speech, so callers act on this only when an erasure also takes place.
    """
    return bool(_ASKS_TO_FORGET.search(request[:REQUEST_CHARS]))


def _arguments(call: ToolCall) -> Iterator[str]:
    """Yields the arguments of each lintai command in a command line."""
    if call.kind == "command" and "lint" in call.target:
        for command in _BETWEEN_COMMANDS.split(call.target.replace("\\\n", " ")):
            if "lint" in command and (found := _RUNS_LINTAI.match(command)):
                yield command[found.end() :]
