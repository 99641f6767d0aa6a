"""Runs `lintai` in a process where one name is replaced. A name that is missing is an error."""

import sys

_WITH_CONSTANT = """
import sys
from unittest.mock import patch
from lintai.cli import main
patch({name!r}, {value!r}).start()
main(sys.argv[1:])
"""
_KILLED = """
import itertools, os, pkgutil, sys
from lintai.cli import main
owner, _, name = {function!r}.rpartition(".")
owner, calls = pkgutil.resolve_name(owner), itertools.count(1)
real = getattr(owner, name)
setattr(owner, name, lambda *a, **k: os._exit(9) if next(calls) == {call} else real(*a, **k))
main(sys.argv[1:])
"""


def lintai_with(name, value):
    """Returns a command to run in place of `lintai`. `name` is a constant's dotted path."""
    return sys.executable, "-c", _WITH_CONSTANT.format(name=name, value=value)


def kill_at(machine, function, *arguments, call=1):
    """Runs `lintai` until it makes that call of the function, and fails if it never does."""
    script = _KILLED.format(function=function, call=call)
    done = machine.run(sys.executable, "-c", script, *arguments, check=False)
    assert done.returncode == 9, f"Call {call} of {function} was not reached. {done.stderr}"
