"""Lets a command or a hook run inside the test's own process, as if it had a process of its own."""

import gc
import os
import sys
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from lintai.base import settings


@contextmanager
def like_a_new_process(env, cwd):
    """Sets the environment and working directory, and shares no cached file state with others."""
    clear_file_caches()
    try:
        with patch.dict(os.environ, env, clear=True), chdir(cwd):
            yield
    finally:
        clear_file_caches()
        gc.collect(1)  # This closes the store, as the end of a process would.


def clear_file_caches():
    for cached in _file_caches(len(sys.modules)):
        cached.cache_clear()


@cache
def _file_caches(_module_count):
    """Returns lintai's cached functions that take or return a path. The others are pure."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("lintai")]
    values = (value for module in modules for value in vars(module).values())
    cached = {value for value in values if isinstance(value, type(_file_caches))}
    found = [function for function in cached if Path in function.__annotations__.values()]
    assert settings.settings_file in found
    return found
