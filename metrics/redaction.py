"""Measures how many secrets stay off the disk, and what redaction masks in real conversations.

The secrets are made up at run time from the patterns in gitleaks's `config/gitleaks.toml`. Each is
pasted bare into a prompt, with no name beside it, and imported. It has leaked if eight of its
random characters in a row are in any file that lintai wrote.
"""

import argparse
import io
import json
import lzma
import random
import re
import string
import time
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from lintai.capture.record.earlier_secrets import EarlierSecrets
from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.pattern import MASK, Span
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import Reader
from lintai.clients import adapter_for
from metrics.bench import START, bench, print_table

# The standard library's own parser of patterns, which has no public name.
_parser = import_module("re._parser")

EACH = 20
LEAKED_CHARS = 8
SHORTEST_PREFIX, LEAST_RANDOM_CHARS = 3, 24
# The count used for a repeat without an upper limit, such as `\d+`.
OPEN_REPEAT = 12
PLACES = ("{}", "Try again with {} please.", "./deploy.sh {} --force", 'connect("{}")')
# These rules describe the form of a file or a command, not a token.
NO_TOKENS = ("curl-auth-", "generic-api-key", "kubernetes-secret-yaml", "nuget-", "private-key")
_KEPT_FORMS = r"(?i)[0-9a-f]{40}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_CATEGORIES = {"DIGIT": string.digits, "WORD": string.ascii_letters + string.digits + "_"}
Drawn = list[tuple[str, bool]]  # Each character, and whether it was drawn at random.


class Secret(NamedTuple):
    rule: str
    text: str
    random_runs: list[str]
    has_prefix: bool

    @property
    def counts(self) -> bool:
        return self.has_prefix or len("".join(self.random_runs)) >= LEAST_RANDOM_CHARS


def made_up(rules: Path, seed: int) -> Iterator[Secret]:
    chance = random.Random(seed)
    for rule in tomllib.loads(rules.read_text())["rules"]:
        if "regex" not in rule or rule["id"].startswith(NO_TOKENS):
            continue
        pattern = rule["regex"].replace("(?i)", "").replace("[[:alnum:]]", "[A-Za-z0-9]")
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(pattern.replace(r"\z", "$"))
        # The first group is the secret, unless it is one of the alternatives inside a token.
        is_whole = "webhook" in rule["id"] or bool(parsed.state.groupdict)
        for _ in range(EACH):
            groups: dict[int, Drawn] = {}
            whole = _draw(parsed, chance, groups)
            number = rule.get("secretGroup") or min(groups, default=0)
            drawn = whole if is_whole else groups.get(number, whole)
            runs = [
                (by_chance, "".join(c for c, _ in run))
                for by_chance, run in groupby(drawn, lambda c: c[1])
            ]
            has_prefix = not runs[0][0] and len(runs[0][1]) >= SHORTEST_PREFIX
            if random_runs := [run for by_chance, run in runs if by_chance]:
                yield Secret(rule["id"], "".join(c for c, _ in drawn), random_runs, has_prefix)


def _draw(parsed: Any, chance: random.Random, groups: dict[int, Drawn]) -> Drawn:
    drawn: Drawn = []
    for operation, value in parsed:
        match str(operation):
            case "LITERAL":
                drawn.append((chr(value), False))
            case "IN" | "ANY" | "NOT_LITERAL":
                choices = _characters(value) if str(operation) == "IN" else string.ascii_letters
                drawn.append((chance.choice(choices), len(choices) >= len(string.digits)))
            case "BRANCH":
                drawn += _draw(chance.choice(value[1]), chance, groups)
            case "SUBPATTERN":
                drawn += (inner := _draw(value[3], chance, groups))
                if value[0]:
                    groups[value[0]] = inner
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = value
                most = least + OPEN_REPEAT if most == _parser.MAXREPEAT else most
                for _ in range(chance.randint(least, most)):
                    drawn += _draw(inner, chance, groups)
    return drawn


def _characters(members: Any) -> str:
    found = ""
    for operation, value in members:
        match str(operation):
            case "LITERAL":
                found += chr(value)
            case "RANGE":
                found += "".join(map(chr, range(value[0], value[1] + 1)))
            case "CATEGORY" if str(value) == "CATEGORY_SPACE":
                found += " "
            case "CATEGORY":
                found += _CATEGORIES.get(str(value).removeprefix("CATEGORY_"), _VISIBLE)
    return found


def leaked(secrets: list[Secret]) -> list[Secret]:
    with bench() as here:
        path = here.home / "transcript.jsonl"
        with path.open("w") as file:
            for number, secret in enumerate(secrets):
                prompt = PLACES[number % len(PLACES)].format(secret.text)
                for role, text in (("user", prompt), ("assistant", "That works now.")):
                    row = {"type": role, "uuid": f"{role} {number}", "message": {"content": text}}
                    print(json.dumps(row), file=file)
        here.import_files("project", [path])
        assert len(here.memory().recent(len(secrets) + 1)) == len(secrets), "Turns are missing."
        files = (file for file in here.repo.rglob("*") if file.is_file())
        words = {w for file in files for w in re.findall(rb"[!-~]{8,}", file.read_bytes())}
    on_disk = {piece for word in words for piece in _pieces(word.decode())}
    return [s for s in secrets if any(on_disk.intersection(_pieces(r)) for r in s.random_runs)]


def _pieces(text: str) -> Iterator[str]:
    return (text[at : at + LEAKED_CHARS] for at in range(len(text) - LEAKED_CHARS + 1))


def report_secrets(rules: Path, seed: int) -> None:
    secrets = list(made_up(rules, seed))
    lost = leaked(secrets)
    kinds = {
        "With a prefix": lambda s: s.has_prefix,
        f"Without, of {LEAST_RANDOM_CHARS} or more random characters": (
            lambda s: s.counts and not s.has_prefix
        ),
        "Both together": lambda s: s.counts,
        "Both, but for those in the form of a commit id or a UUID": (
            lambda s: s.counts and not re.fullmatch(_KEPT_FORMS, s.text)
        ),
        "Shorter, without a prefix": lambda s: not s.counts,
    }
    rows = []
    for name, belongs in kinds.items():
        own, missed = list(filter(belongs, secrets)), list(filter(belongs, lost))
        share = f"{1 - len(missed) / len(own):.1%}"
        rows.append([name, len({secret.rule for secret in own}), len(own), share])
    print_table(["Secrets", "Shapes", "Made up", "Off the disk"], rows)
    by_rule = Counter(secret.rule for secret in lost if secret.counts)
    print(f"Leaked, of {EACH}:", ", ".join(f"{rule} {n}" for rule, n in by_rule.most_common()))


class _Watched(Redactor):
    """Records what it masks, with the surrounding words."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden: dict[str, str] = {}

    def _masked(self, text: str, spans: list[Span], first: int, last: int) -> str:
        for start, end in spans:
            shown = f"{text[max(start - 40, 0) : start]}«{text[start:end]}»{text[end : end + 20]}"
            self.hidden.setdefault(text[start:end], " ".join(shown.split()))
        return super()._masked(text, spans, first, last)


class _File(io.BytesIO):
    name = "transcript.jsonl"


def turns_of(history: Path) -> Iterator[Turn]:
    for path in sorted(history.glob("*.jsonl*")):
        rows = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        reader = Reader(_File(rows), adapter_for("claude").translate, 0, START)
        secrets = EarlierSecrets(Redactor())
        for turn in filter(None, [*reader, reader.last]):
            secrets.pass_on(turn)
            yield turn


def report_histories(histories: list[Path]) -> None:
    """Prints each masked piece, because only a reader can tell whether it was ordinary text."""
    rows = []
    for history in histories:
        stored = changed = 0
        seconds = 0.0
        for turn in {turn.prompt.id: turn for turn in turns_of(history)}.values():
            redact, started = _Watched(), time.process_time()
            record = make_record(turn, redact, PurePath(turn.prompt.cwd))
            seconds += time.process_time() - started
            stored += record is not None
            if record and redact.hidden and MASK in repr(record):
                changed += 1
                for shown in redact.hidden.values():
                    print(f"{history.name} {turn.prompt.id[:8]}: {shown}")
        rows.append([history.name, stored, changed, f"{seconds / stored * 1000:.2f} ms"])
    print_table(["History", "Turns", "With something hidden", "To make a turn's record"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path, help="gitleaks.toml")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("histories", type=Path, nargs="*", help="Folders of Claude transcripts")
    given = parser.parse_args()
    if not (given.rules or given.histories):
        parser.error("Give --rules, or folders of transcripts.")
    if given.rules:
        report_secrets(given.rules, given.seed)
    if given.histories:
        report_histories(given.histories)


if __name__ == "__main__":
    main()
