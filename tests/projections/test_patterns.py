"""Possessive groups match alike on every supported Python."""

import os
import pkgutil
import re
import secrets
import subprocess
import sys
from importlib import import_module

import pytest

from lintai_projections.language.patterns import lazy_pattern, repaired

SYSTEM_PYTHON = "/usr/bin/python3"
REDACT = """
import sys
if (3, 11) <= sys.version_info < (3, 11, 5):
    from lintai.capture.redaction.redactor import Redactor
    print(Redactor()(sys.argv[1]), end="")
"""


@pytest.mark.parametrize(
    ("pattern", "text", "matched"),
    [
        (r"(?:(?!x).)++", "abx", "ab"),
        (r"(?:ab?c)*+", "acab", "ac"),
        (r"(?:ab?c){1,3}+", "acab", "ac"),
        (r"a(?:b+c)?+", "abb", "a"),
        (r"[)*+]+", ")*+|", ")*+"),
        (r"\)*+", "))|", "))"),
    ],
)
def test_a_failed_repetition_reads_nothing(pattern, text, matched):
    assert lazy_pattern(pattern).findall(text)[0] == matched
    assert re.findall(repaired(pattern), text)[0] == matched


def test_no_module_compiles_a_possessive_group_by_itself():
    def patterns(value):
        if isinstance(value, re.Pattern):
            yield os.fsdecode(value.pattern)
        elif isinstance(value, tuple | list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from patterns(item)

    packages = map(import_module, ("lintai", "lintai_projections"))
    names = [m.name for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")]
    modules = [import_module(name) for name in names if name != "lintai.langgraph"]
    values = [v for module in modules for k, v in vars(module).items() if not k.startswith("__")]
    found = list(patterns(values))
    assert found
    assert [pattern for pattern in found if repaired(pattern) != pattern] == []


@pytest.mark.skipif(not os.path.exists(SYSTEM_PYTHON), reason="There is no system Python.")
def test_an_early_python_3_11_hides_a_labelled_password():
    word = secrets.token_hex(4)
    command = [SYSTEM_PYTHON, "-SBc", REDACT, f'password: x{word} and {{"pwd":"y{word}","a":1}}']
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    shown = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    if not shown:
        pytest.skip("The system's Python is not one of 3.11.0 to 3.11.4.")
    assert shown == 'password: [redacted] and {"pwd":"[redacted]","a":1}'
