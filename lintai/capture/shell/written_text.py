"""Removes from a command line the text that it writes into a file."""

import posixpath
import re

from lintai.capture.shell.splitting import TOKEN, without_here_documents
from lintai_projections.language.patterns import lazy_pattern

LEFT_OUT = "…"
# More than a recording keeps of a command.
MAX_TOKENS = 400

# Every argument of these programs is text to write.
_PRINTERS = ("echo", "printf", "print", "yes", "apply_patch", "write-output")
_POWERSHELL = ("set-content", "add-content", "new-item")
# The quoted arguments of these programs may be text to write.
_EDITORS = ("sed", "gsed", "perl", "awk", "jq", "yq", "sd", "ed", "ex")
_WRITES = lazy_pattern(
    r"""(?ix) (?<![=-])> (?! &\d | [ ]?/dev/null )
    | \b(?:tee|sponge|dd|sd|ed|ex|apply_patch|patch|git[ ]apply|(?:set|add)-content|out-file)\b
    | \bnew-item\b | write | append | dump | [ ]-[a-z]{0,3}i\b | --in-?place"""
)
_SCRIPT_OPTION = lazy_pattern(r"(?i)-[a-z]?[ce]|--eval|-command")
_ASSIGNMENT = lazy_pattern(r"""[A-Za-z_]\w*=(?=\$?["'])""")


def without_written_text(line: str) -> str:
    line = without_here_documents(line)
    if not _WRITES.search(line):
        return line
    kept: list[str] = []
    before: list[str] = []  # The words of the present step.
    at = 0
    while at < len(line) and len(kept) < MAX_TOKENS:
        if not (token := TOKEN.match(line, at)):
            break
        text, at = token[0], token.end()
        if word := token["word"]:
            text = text.removesuffix(word) + _shown(word, before)
            before.append(posixpath.basename(word).lower())
        elif token["joint"] is not None:
            before = []
        elif "<<<" in token["redirection"]:
            text = f" <<< {LEFT_OUT}"
        if not (kept and kept[-1].strip() == text.strip() == LEFT_OUT):
            kept.append(text)
    return "".join(kept)


def _shown(word: str, before: list[str]) -> str:
    is_quoted = "'" in word or '"' in word
    if any(program in before for program in _PRINTERS):
        return LEFT_OUT
    if name := _ASSIGNMENT.match(word):
        return name[0] + LEFT_OUT
    if any(program in before for program in (*_EDITORS, *_POWERSHELL)):
        is_text = is_quoted or before[-1] == "-value" or re.match(r"s(\W).*\1.*\1", word)
        return LEFT_OUT if is_text else word
    is_script = before and _SCRIPT_OPTION.fullmatch(before[-1]) and _WRITES.search(word)
    is_piped_text = not before and word.lstrip("@")[:1] in ("'", '"') and " " in word
    return LEFT_OUT if is_script or is_piped_text else word
