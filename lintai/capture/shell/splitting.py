"""Splits a shell command line into the programs that it runs. Nothing is ever executed."""

import posixpath
import re
import shlex
from itertools import dropwhile

from msgspec import Struct

from lintai_projections.language.patterns import lazy_pattern

# A longer line is a script, of which only the start is looked at.
MAX_STEPS = 60
MAX_FOLDER_CHARS = 500
UNKNOWN_FOLDER = "/$"

_HERE_DOCUMENT = lazy_pattern(
    r"""("\$\(cat )?(?<!<)<<-? {0,8}\\?['"]?(\w{1,40})['"]?([^\n]{0,500})\n"""
)
_WORD = r"""(?:[^\s;&|<>()'"\\$`]++|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+"
             |\$\((?:[^()]++|\([^()]*+\))*+\)|\$|`[^`]*+`)++"""
TOKEN = lazy_pattern(
    rf"""(?xs) (?:[ \t]++|\\\n|\#[^\n]*+)*+
    (?: (?P<redirection> [\d&]?[<>]{{1,3}}&?[ ]*+(?:{_WORD})? )
      | (?P<joint> &&|\|\||\|&?|[;&\n()]|\Z )
      | (?P<word> {_WORD} | .+ ) )  # After a quote that is never closed, the rest is one word."""
)
_QUOTED = lazy_pattern(r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""")
_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "time")
_ENDS = ("fi", "done", "}", "for")
_TOP_LEVEL = "$(git rev-parse --show-toplevel)"


class Step(Struct):
    """One program with its arguments."""

    text: str  # As written, without redirections.
    words: list[str]  # Without quotes, and without the variables that are set before the program.
    folder: str
    joint: str = ""  # The operator that follows it.
    is_filter: bool = False  # It reads what the step before prints.
    program: str = ""

    def __post_init__(self) -> None:
        self.program = self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""

    def option(self, *names: str) -> str:
        """Returns the value of the first option that has one of these names."""
        for word, following in zip(self.words, [*self.words[1:], ""], strict=True):
            name, has_value, value = word.partition("=")
            if name in names:
                return value if has_value else following
        return ""


def steps_of(line: str, folder: str = "") -> tuple[list[Step], str]:
    """Returns the steps other than `cd`, and the folder that the shell is left in."""
    steps: list[Step] = []
    written: list[str] = []
    outer: list[str] = []  # The folders to return to after subshells.
    line, at, is_filter = without_here_documents(line), 0, False
    while len(steps) < MAX_STEPS and (token := TOKEN.match(line, at)):
        at, joint = token.end(), token["joint"]
        if (word := token["word"]) and (written or word not in _KEYWORDS):
            written.append(word)
        if joint is None:
            continue
        if written and written[0] in ("cd", "pushd"):
            folder = entered(folder, _unquoted(written[-1]) if written[1:] else "~")
        elif written and written[0] not in _ENDS:
            words = list(map(_unquoted, dropwhile(_ASSIGNMENT.match, written)))
            steps.append(Step(" ".join(written), words, folder, joint, is_filter))
        elif steps and steps[-1].joint == ")" and joint:
            steps[-1].joint = joint
        if written or joint != "\n":
            is_filter = joint in ("|", "|&")
        written = []
        if joint == "(":
            outer.append(folder)
        elif joint == ")" and outer:
            folder = outer.pop()
        elif not joint:
            break
    return steps, folder


def entered(folder: str, target: str) -> str:
    """Returns where `cd target` leads. A relative result starts from where the turn began."""
    if target == _TOP_LEVEL:
        return ""
    if "$" in target or "`" in target or target == "-" or len(folder + target) > MAX_FOLDER_CHARS:
        return UNKNOWN_FOLDER
    if target.startswith("~") or target[1:3] in (":\\", ":/"):
        return target
    return posixpath.normpath(posixpath.join(folder, target)) if target else folder


def _unquoted(word: str) -> str:
    return _QUOTED.sub(_inner, word) if "'" in word or '"' in word or "\\" in word else word


def _inner(quoted: re.Match[str]) -> str:
    if quoted[2] is None:
        return quoted[1] or quoted[3] or ""
    return re.sub(r'\\(["\\$`])', r"\1", quoted[2])


def without_here_documents(line: str) -> str:
    """Removes here-documents, whose text is not a command.

    A here-document that is used as an argument, such as a commit message, becomes a quoted
    argument.
    """
    if "<<" not in line:
        return line
    kept: list[str] = []
    at = 0
    while len(kept) < MAX_STEPS and (start := _HERE_DOCUMENT.search(line, at)):
        closing = re.compile(rf'(?m)^[ \t]*+{start[2]}(?:\s*+\)"|$)')
        end = closing.search(line, start.end())
        body = line[start.end() : end.start() if end else None]
        is_argument = start[1] and end and end[0].endswith('"')
        kept.append(line[at : start.start()] + (shlex.quote(body) if is_argument else start[3]))
        at = end.end() if end else len(line)
    return "".join(kept) + line[at:]
