"""The Python environment whose scripts get installed: will it last, and does it start quickly?"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

# A dependency and a module of ours that `install` itself never imports.
_SAMPLES = ("mcp", "lintai.servers.mcp")
_IMPORT_ALL = """\
import contextlib, importlib, pkgutil, lintai
for module in pkgutil.walk_packages(lintai.__path__, "lintai."):
    with contextlib.suppress(ImportError):  # It needs an extra.
        importlib.import_module(module.name)
"""


def cache_holding(prefix: Path) -> Path | None:
    """`uvx` and `pipx run` keep their environments in a cache, which carries the standard tag."""
    return next((folder for folder in prefix.parents if (folder / "CACHEDIR.TAG").exists()), None)


def compile_bytecode() -> None:
    """uv installs none. Without it the first MCP start misses the 2 s that a client waits, and
    under PYTHONDONTWRITEBYTECODE so does every other."""
    specs = map(find_spec, _SAMPLES)
    if not all(spec and spec.cached and Path(spec.cached).exists() for spec in specs):
        # -E ignores that variable; -P keeps the project's own files from being imported.
        subprocess.run([sys.executable, "-E", "-P", "-c", _IMPORT_ALL], capture_output=True)
