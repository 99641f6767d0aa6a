import os
import shutil
import sys
from pathlib import Path

import pytest

import lintai


@pytest.mark.slow
def test_install_compiles_an_installation_that_has_no_bytecode(bare):
    site = bare.home / "site"
    fresh = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(lintai.__file__).parent, site / "lintai", ignore=fresh)
    (site / "langgraph.py").write_text("raise ImportError")  # As without the extra.
    bare.run(sys.executable, "-m", "venv", "--without-pip", bare.home / "env")
    (packages,) = bare.home.glob("env/lib/*/site-packages")
    (packages / "paths.pth").write_text(os.linesep.join([str(site), *sys.path]))
    code = "from lintai.setup.environment import compile_bytecode; compile_bytecode()"
    bare.run(bare.home / "env/bin/python", "-c", code, PYTHONDONTWRITEBYTECODE="1")
    assert list(copy.glob("servers/mcp/__pycache__/stdio.*.pyc"))
    assert list(copy.glob("hooks/__pycache__/cold.*.pyc"))
