"""Checks that the Python environment that runs lintai is permanent and starts quickly."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

# A dependency and a lintai module that `install` itself never imports.
_SAMPLES = ("mcp", "lintai.servers.mcp")
_IMPORT_ALL = """\
import contextlib, importlib, pkgutil, lintai
for module in pkgutil.walk_packages(lintai.__path__, "lintai."):
    with contextlib.suppress(ImportError):  # It needs an extra.
        importlib.import_module(module.name)
"""


def cache_holding(prefix: Path) -> Path | None:
    """Returns the cache folder that contains this environment, if any.

    `uvx` and `pipx run` keep their environments in a cache, which has the standard CACHEDIR.TAG
    file.
    """
    return next((folder for folder in prefix.parents if (folder / "CACHEDIR.TAG").exists()), None)


def compile_bytecode() -> None:
    """Compiles lintai and its dependencies to bytecode, which uv does not do.

    Without bytecode, the MCP server's first start takes longer than the 2 s that a client waits.
    Under PYTHONDONTWRITEBYTECODE, every start does.
    """
    specs = map(find_spec, _SAMPLES)
    if not all(spec and spec.cached and Path(spec.cached).exists() for spec in specs):
        # -E ignores that variable; -P keeps the project's own files from being imported.
        subprocess.run([sys.executable, "-E", "-P", "-c", _IMPORT_ALL], capture_output=True)
