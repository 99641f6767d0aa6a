"""Picks the lines of a command's output that say what went wrong."""

import re
from itertools import islice

from lintai.base.text import GAP
from lintai.capture.truncation import ends_of
from lintai_projections.language.patterns import lazy_pattern

MAX_LINE_CHARS = 1000
MAX_ERROR_LINES = 3
UNEXPLAINED = "failed"

# Matches the prefixes that task runners and CI add to a line, and the time that a test took.
_DECORATION = lazy_pattern(
    r"^(?:[^\t]*\t[^\t]*\t\ufeff?\d{4}-\d\d-\d\dT\S+Z )?(?:##\[error\]|\[[a-z][\w:-]*\] (?!ERROR))?"
    r"| \(\d[\d.]* ?m?s\)$| \d+ms$"
)
_EXCEPTION = r"(?:E +)?(?:[a-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?(?::|$)"
_FAILED_TEST = (
    r"--- FAIL: |FAILED \S+::|ERROR \S+\.py\b|(?:FAIL|ERROR): \w+ \(|FAIL +\S+\.\w+(?: >| \[|$)"
    r"|test \S+ \.\.\. FAILED|not ok \d|rspec \S+:\d|● .+ › |[×✕] \w|Failed [\w.]+ \["
    r"|\S+ > .+ FAILED$"
)
_DIAGNOSTIC = (
    r"(?:vet: |\[ERROR\] |e: )?[^\s:(]+\.\w+"
    r"(?::\d+:\d+:? |\(\d+,\d+\): |:\[\d+,\d+\] |:\d+:? error)"
    r"(?!(?:- )?(?i:warning|note|info))|\d+:\d+ +error |[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]"
)
_STATED = (
    r"(?i:(?:[\w./-]+: )?(?:error|fatal|fatal error|panic)(?:\[[\w-]+\]| [A-Z]+\d+)?: +\S)"
    r"|thread .+ panicked at|CONFLICT \(|! \[(?:remote )?rejected\]|npm (?:ERR!|error) (?!code)\w"
    r"|ERR_[A-Z_]+\s|\S+(?: line \d+:| \d+:)? \S+ (?:command )?not found$|\S+ command not found"
)
# The most informative come first. These are errors even if the exit code is not known.
_CLEAR_SIGNS = tuple(map(lazy_pattern, (_FAILED_TEST, _DIAGNOSTIC, _EXCEPTION, _STATED)))
# These are searched for anywhere in a line, and only when the command is known to have failed.
_WEAK_SIGNS = (
    lazy_pattern(r"\b[A-Z]\w{0,80}(?:Error|Exception)(?::|\))|(?i:\b(?:error|fatal|panic):)"),
    lazy_pattern(
        r"(?i)\b(?:not found|no such|denied|refused|cannot|can't|could not|unable to|timed out|"
        r"undefined|invalid|unknown (?:flag|option|command|revision)|unrecognized|not (?:allowed|"
        r"permitted)|forbidden|unauthorized|already (?:exists|in use)|no rule to|missing|"
        r"are ignored|segmentation fault|ERR!|(?-i:E[A-Z]{4,}:))"
    ),
    lazy_pattern(r"(?i)\b(?:errors?|fail(?:ed|ure|s)?)\b|\.\.\.Failed$"),
)
# Matches a line that reports a failure without saying what failed.
_VERDICT = (
    r"FAIL(?:\s+\S+(?:\s+[\d.]+s| \[\w+ failed\])?)?$|.*\bERROR task failed|ELIFECYCLE\s"
    r"|g?make(?:\[\d+\])?: \*\*\* .*Error \d|(?:BUILD|Build|test result:) FAIL|\[INFO\] BUILD FAIL"
    r"|(?:[=\s]*|(?:Tests?|Test Files|Test Suites):? +)[1-9]\d* (?:failed|failing|errors?\b)"
    r"|(?:Found |✖ )?[1-9]\d* (?:errors?|issues?:|problems? \([1-9])|.*\b[1-9]\d* failures?\b"
    r"|error: (?:could not compile|test failed|Recipe )|.*ERR_PNPM_RECURSIVE"
    r"|npm (?:ERR!|error) (?:Lifecycle|Test failed|command|path|workspace|location|A complete)"
    r"|(?:Error: )?(?:Process completed with exit code|exit status) [1-9]"
)
_SUCCESS = lazy_pattern(
    r"ok\s|PASS\b|OK\b|0 issues|All checks passed|Success|BUILD SUCCESS|test result: ok"
    r"|.*\b(?:\d+ pass(?:ed|ing)|0 failures|built in \d)"
)
_NO_ERROR = (
    r"(?i:exit code:? -?\d+$|hint:|warn(?:ing)?\b|\[warn|usage:)|=== [A-Z]|--- (?:PASS|SKIP)"
    r"|ok\s|[✓✔$>+]|(?:\[\S+\] )?\$ |.*\b(?:0|no) (?:errors?|fail)"
)
_NO_EXPLANATION = lazy_pattern(f"{_NO_ERROR}|{_VERDICT}")
_FAILURE = lazy_pattern(f"{_VERDICT}|{_FAILED_TEST}|{_DIAGNOSTIC}")
_LOGGED_ERROR = lazy_pattern(f"{_EXCEPTION}|{_STATED}")
# A clear sign counts only in a line that has one of these.
_CUE = lazy_pattern(
    r"(?i)err|fail|\d[:,]\d|exception|fatal|panic|conflict|reject|not |[×✕●]|[a-z]\d{3}"
)


def error_line(output: str) -> str:
    """Returns the most informative error line, or `UNEXPLAINED` if the output names no error."""
    return next(iter(error_lines(output)), UNEXPLAINED)


def error_lines(output: str, only_clear: bool = False) -> list[str]:
    """Returns the most informative lines of a failed command's output, best first."""
    rows = _rows(output)
    found: list[str] = []
    for sign in _CLEAR_SIGNS:
        matches = [
            row for row in filter(sign.match, rows) if _CUE.search(row) and _may_explain(row)
        ]
        # Of chained exceptions, the last one ended the program.
        found += matches[::-1] if sign.pattern == _EXCEPTION else matches
    for sign in () if only_clear else _WEAK_SIGNS:
        found = found or list(islice(filter(_may_explain, filter(sign.search, rows)), 1))
    return list(dict.fromkeys(found))[:MAX_ERROR_LINES]


def _may_explain(row: str) -> bool:
    return not _NO_EXPLANATION.match(row)


def shows_failure(output: str) -> bool:
    """Whether a build, a test or a linter failed, for when its exit code is hidden."""
    rows = _rows(output)
    if any(map(_FAILURE.match, rows)):
        return True
    if any(map(_SUCCESS.match, rows)):  # Tests that pass may log errors.
        return False
    return any(map(_LOGGED_ERROR.match, rows))


def blames_the_code(line: str) -> bool:
    """Whether a test or a compiler found a fault, which no other command line would fix."""
    return bool(re.match(f"{_FAILED_TEST}|{_DIAGNOSTIC}|(?:E +)?Assertion", line))


def whole_rows(output: str) -> list[str]:
    """Returns the output's rows, without private parts and without overlong or cut rows.

    A row that was cut could contain half a secret.
    """
    output = ends_of(output)
    if GAP in output:
        head, _, tail = output.partition(GAP)
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    return [row for row in output.splitlines() if len(row) <= MAX_LINE_CHARS]


def _rows(output: str) -> list[str]:
    return [line for row in whole_rows(output) if (line := _undecorated(row).strip())]


def _undecorated(row: str) -> str:
    may_be_decorated = row.startswith(("#", "[")) or row.endswith(("s)", "ms")) or "Z " in row
    return _DECORATION.sub("", row) if may_be_decorated else row
