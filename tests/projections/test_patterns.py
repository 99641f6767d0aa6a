"""Possessive groups match alike on every supported Python."""

import os
import re
import secrets
import subprocess
import sys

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


@pytest.mark.skipif(not os.path.exists(SYSTEM_PYTHON), reason="There is no system Python.")
def test_an_early_python_3_11_hides_a_labelled_password():
    word = secrets.token_hex(4)
    command = [SYSTEM_PYTHON, "-SBc", REDACT, f'password: x{word} and {{"pwd":"y{word}","a":1}}']
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    shown = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    if not shown:
        pytest.skip("The system's Python is not one of 3.11.0 to 3.11.4.")
    assert shown == 'password: [redacted] and {"pwd":"[redacted]","a":1}'
