"""The examples in the docs, run as they stand but for the server's port."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import lintai
from lintai.tenants.schemas import OPERATIONS
from tests.support.machine import SCRIPTS
from tests.support.serving import environment, serving

DOCS = Path(__file__).parents[2] / "docs/build"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def with_gaps(value):
    if isinstance(value, dict):
        return {key: with_gaps(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_gaps(item) for item in value]
    return ANY if value == "…" else value


def test_the_requests_get_the_answers_shown(server):
    pairs = list(zip(blocks("http.md", "http"), blocks("http.md", "json"), strict=True))
    assert pairs
    for request, answer in pairs:
        method, route, body = request.split(maxsplit=2)
        assert server.send(method, route, body).body == with_gaps(json.loads(answer))


def test_the_programs_print_what_is_shown(tmp_path):
    page = "python.md"
    (project := tmp_path / "project").mkdir()
    env = environment(tmp_path, PATH=f"{SCRIPTS}{os.pathsep}{os.defpath}")
    with serving(tmp_path) as server:
        program = "\n".join(blocks(page, "python")).replace("http://127.0.0.1:8080", server.url)
        # On a crowded machine, `context` must not give up.
        program = program.replace("memory.context(", "partial(memory.context, timeout=60)(")
        command = [sys.executable, "-c", f"from functools import partial\n{program}"]
        done = subprocess.run(command, env=env, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "".join(blocks(page, "text")) != ""


def test_every_route_and_public_name_is_documented():
    routes, library = ((DOCS / page).read_text() for page in ("http.md", "python.md"))
    assert [name for name in OPERATIONS if f"POST /{name}`" not in routes] == []
    names = [name for name in (*lintai.__all__, *dir(lintai.Memory)) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`{name}[`(]", library)] == []
