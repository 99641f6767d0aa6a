"""Generates coding turns for speed benchmarks from the standard library's docstrings.

They have what matters for speed: real technical prose, and a long tail of identifiers.
"""

import ast
import random
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from metrics.bench import MINUTE, START, Session, Turn

TURNS_PER_SESSION = 20
ANSWER_CHARS = (300, 1700)
_SKIPPED = {"site-packages", "test", "tests", "idle_test", "lib2to3"}


@cache
def _modules() -> list[tuple[str, list[tuple[str, str]]]]:
    """Returns each module's path, with the name and docstring of everything that it defines."""
    root, found = Path(sysconfig.get_path("stdlib")), []
    for path in sorted(root.rglob("*.py")):
        if _SKIPPED.isdisjoint(path.relative_to(root).parts):
            with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
                kinds = ast.FunctionDef | ast.ClassDef
                nodes = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, kinds))
                own = [(n.name, " ".join(d.split())) for n in nodes if (d := ast.get_docstring(n))]
                found += [(path.relative_to(root).as_posix(), own)] if len(own) >= 8 else []
    return found


def sessions(turns: int, seed: int = 0) -> Iterator[Session]:
    chance = random.Random(seed)
    for number in range(turns // TURNS_PER_SESSION):
        module = chance.choice(_modules())
        own = [_turn(chance, *module) for _ in range(TURNS_PER_SESSION)]
        yield Session(f"filler-{seed}-{number}", own, START + number * TURNS_PER_SESSION * MINUTE)


def prompts(count: int) -> list[str]:
    """Returns prompts that match the filler, so that the hook has to do all of its work."""
    chance, found = random.Random(1), []
    for path, defined in chance.choices(_modules(), k=count):
        name, text = chance.choice(defined)
        found.append(f"What did we change in {name} in {path}? {' '.join(text.split()[:8])}")
    return found


def _turn(chance: random.Random, path: str, defined: list[tuple[str, str]]) -> Turn:
    name, text = chance.choice(defined)
    answer, size = "", chance.randint(*ANSWER_CHARS)
    while len(answer) < size:
        answer += "`{}`: {}\n\n".format(*chance.choice(defined))
    return Turn(f"Look at {name} in {path}. {text[:120]}", answer[:size].strip(), [path])
