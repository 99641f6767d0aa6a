"""Finds the tickets, issues, pull requests and commits that a text names."""

import re
from collections.abc import Collection, Iterator

from lintai_projections.language.patterns import lazy_pattern

# A smaller number is usually a place in a list. Even "PR 2" is mostly the second one of a plan.
LEAST_ISSUE = 10
# In a text that counts "#1, #2", the same holds up to this number.
LEAST_ISSUE_BESIDE_A_LIST = 30

# Standards, algorithms, licences, models and the like, which are written as tickets are.
_NOT_A_PROJECT = frozenset(
    """ADR AES AGPL ANSI APACHE ARM ASCII BASE BIP BSD BY CC CHACHA COVID CP CRC CVE CWE DDR DES
    ECMA ED EIP EPL ERC ES EUC FIPS FNV GB GEMINI GHSA GLM GMT GPL GPT HEAD HMAC HTTP IEC IEEE INT
    IPV ISO JDK JEP JSR KOI8 LATIN LGPL LLAMA MD MIT MPEG MPL NIST OAUTH OPUS PBKDF2 PCI PEP PKCS
    PSR RC RFC RS RSA SHA SHA2 SHA3 SOC SONNET SSL TIER TLS TOP UCS USB UTC UTF WCAG WIN WINDOWS
    X86 PHASE STEP TASK LEVEL""".split()  # noqa: SIM905
)
# ASCII word boundaries, because Japanese and Chinese put no space around a name.
_NUMBER = r"[1-9]\d{0,5}(?!\w|[.,:]\d|%)"
_REFERENCE = lazy_pattern(
    rf"""(?xa)
      /(?:pulls?|issues|merge_requests|pull-requests)/(?P<linked>{_NUMBER})
    | \b(?:pull|issues)/(?P<path>{_NUMBER})
    | (?:\b(?i:(?P<pull>PR|MR|pull[ ]request|merge[ ]request)|issue|ticket)s?
        |(?P<wide_pull>プルリク(?:エスト)?)|イシュー|チケット)
      (?:[*:]{{0,3}}[ ]?[*\[]{{0,3}}(?P<sign>[#＃!])|[ -]?)(?P<called>{_NUMBER})
    | (?<![\w.\[-])\[?(?P<key>(?P<project>[A-Z]{{2}}[A-Z0-9]{{0,8}})-{_NUMBER})(?!-\d)
    | (?:(?<![\w&#/=])|(?<=\d/)|(?P<repository>(?<![\w./-])[\w.-]{{1,40}}/[\w-]{{1,60}}))
      [#＃](?P<bare>{_NUMBER})
    """
)
# Matches the number of every reference, and the rest of its word. It begins with a set of
# characters, which `re` finds far faster than the many ways in which a reference can begin.
_KEYWORD_END = r"(?i:[pm]r|st|ue|et|[rte]s)"
_POSSIBLE_NUMBER = lazy_pattern(
    rf"""(?xa) [1-9] (?<!\d.)
    (?: (?<=[#!/].) | (?<=[A-Z0-9]-.) | (?<={_KEYWORD_END}.) | (?<={_KEYWORD_END}[ -].)
      | (?<=[＃クトー].) | (?<=[クトー][ -].) ) \S*"""
)
# No reference has more than this before its number, as in "pull request #".
_LEAD_CHARS, _LEAD_WORDS = 102, 3
# Matches the text before a `#` that numbers something other than an issue, or starts a colour.
_OTHER_THING = lazy_pattern(
    r"""(?xi)
    (?: \b (?: task|step|item|finding|fix|image|text|comment|suggestion|option|point|rule|line|row
             |test|case|attempt|round|phase|question|message|turn|session|error|problem|number|run
             |build|job|order|invoice|colou?r|background|fill|stroke|solid ) s? | タスク )
    [ :="'`*(]{0,4} (?: \#\d+ (?:[-–,/&+ ]|and){1,6} )* \Z"""
)
_IN_REPOSITORY = lazy_pattern(
    r"(?a)/(?:([\w.-]{1,100})(?:/-)?/(?:pulls?|issues|merge_requests|pull-requests)/"
    r"|(?<=[a-zA-Z]/)([\w-]{1,60})#)(\d+)"
)
_CLOSES = lazy_pattern(r"(?i)\b(?:closes|resolves|(?<!\w )fixes):? \Z")
_CODE_BLOCK = lazy_pattern(r"(?ms)^ *```.*?(?:^ *```|\Z)")
_LIST_PLACE = lazy_pattern(r"(?a)#(?<!\w#)(?<!PR #)[1-9]\b")
_COMMIT = lazy_pattern(r"(?a)(?<![\w#.-])(?:[0-9a-f]{40}|[0-9a-f]{7,12})(?![\w-]|\.\w)")
_HEX_SHAPES = bytes(ord("x" if chr(byte) in "0123456789abcdef" else " ") for byte in range(256))
_SHORTEST_COMMIT = b"x" * 7
_LOOK_BACK_CHARS = 60


def tickets(text: str, repositories: Collection[str] = ()) -> list[str]:
    """Returns names such as "ENT-221" and "#87", once each and in order. PRs count as issues.

    Given the project's `repositories`, by name in lower case, it leaves out references to
    other repositories.
    """
    if "```" in text:
        text = _CODE_BLOCK.sub("", text)
    if not (found := list(_references(text))):
        return []
    least = LEAST_ISSUE_BESIDE_A_LIST if _LIST_PLACE.search(text) else LEAST_ISSUE
    names = dict.fromkeys(filter(None, (_name(match, least) for match in found)))
    if not names:  # If it is the only reference, "PR #6" is a real PR and not a step of a plan.
        small = {m["called"] for m in found if m["sign"] and (m["pull"] or m["wide_pull"])}
        names = dict.fromkeys(f"#{number}" for number in small if len(small) == 1)
    if repositories and names:
        places = [(m[1] or m[2], f"#{m[3]}") for m in _IN_REPOSITORY.finditer(text)]
        own = {name for repository, name in places if repository.lower() in repositories}
        foreign = {name for _, name in places} - own
        return [name for name in names if name not in foreign]
    return list(names)


def commit_ids(text: str) -> list[str]:
    """Returns short and full commit ids as written. An id must have both digits and letters."""
    text = text.replace("..", "  ")
    shapes, end, ids = text.encode("ascii", errors="replace").translate(_HEX_SHAPES) + b" ", 0, []
    while (start := shapes.find(_SHORTEST_COMMIT, end)) >= 0:
        end = shapes.find(b" ", start)
        if found := _COMMIT.match(text, start):
            ids.append(found[0])
    return list(dict.fromkeys(id for id in ids if not id.isdigit() and not id.isalpha()))


def _references(text: str) -> Iterator[re.Match[str]]:
    """Yields all matches of `_REFERENCE`, but searches only near the numbers that may end one."""
    done = 0
    for word in _POSSIBLE_NUMBER.finditer(text):
        lead = text[max(word.start() - _LEAD_CHARS, done) : word.start()]
        start = word.start() - len(" ".join(lead.rsplit(" ", _LEAD_WORDS)[-_LEAD_WORDS:]))
        for found in _REFERENCE.finditer(text, start, word.end()):
            done = found.end()
            yield found


def _name(found: re.Match[str], least: int) -> str:
    if found["key"]:
        return "" if found["project"] in _NOT_A_PROJECT else found["key"]
    if number := found["linked"] or found["path"]:
        return f"#{number}"
    if number := found["called"]:
        return f"#{number}" if int(number) >= LEAST_ISSUE else ""
    number = found["bare"]
    before = found.string[max(found.start() - _LOOK_BACK_CHARS, 0) : found.start()]
    if found["repository"] or _CLOSES.search(before):
        return f"#{number}"
    is_colour = len(number) == 6 or (len(number) == 3 and before.endswith(("`", '"', "'")))
    return "" if int(number) < least or is_colour or _OTHER_THING.search(before) else f"#{number}"
