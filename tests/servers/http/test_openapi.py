import subprocess

import pytest
from openapi_spec_validator import validate

from tests.capture import made_up
from tests.support.machine import SCRIPTS
from tests.support.serving import environment, serving

# The schema does not state all that these two refuse: an id that looks like a secret, a number past
# 64 bits somewhere in the metadata, or a part without a type in a message that is to be stored.
CONFIG = """
[[operations]]
include-path = ["/add", "/upsert"]
checks.positive_data_acceptance.expected-statuses = ["200", "409", "422"]
"""
# Nor does it state that, within a filter, a key that starts with `$` must be a known operator.
HOOKS = """
import json, schemathesis

@schemathesis.hook
def filter_case(context, case):
    filters = case.body.get("filters") if isinstance(case.body, dict) else None
    return '{"$' not in (text := json.dumps(filters, default=str)) and ', "$' not in text
"""


def test_the_document_is_valid_and_names_every_route(server):
    document = server.send("GET", "/openapi.json").body
    validate(document)
    promised = "add search delete supersede expire delete-user context history pin unpin "
    promised += "health metrics openapi.json"
    assert {f"/{name}" for name in promised.split()} <= document["paths"].keys()


@pytest.mark.slow
def test_schemathesis_finds_nothing(tmp_path):
    token = made_up.token()
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    (tmp_path / "hooks.py").write_text(HOOKS)
    with serving(tmp_path, "--server-token", token) as server:
        command = [SCRIPTS / "schemathesis", "run", f"{server.url}/openapi.json", "--checks", "all"]
        command += ["--seed", "5", "--max-examples", "15", "--phases", "coverage,fuzzing"]
        command += ["--header", f"X-Api-Key: {token}", "--generation-database", "none"]
        env = environment(tmp_path, SCHEMATHESIS_HOOKS="hooks")
        options = {"env": env, "cwd": tmp_path, "capture_output": True}
        done = subprocess.run(command, text=True, timeout=600, **options)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
        assert server.send("GET", "/health").status == 200
