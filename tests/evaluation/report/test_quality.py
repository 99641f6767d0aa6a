"""Scenario files, and how they judge a run."""

import json
import subprocess
from pathlib import Path

import pytest

from lintai.base.errors import LintaiError
from lintai.base.text import GAP
from lintai.evaluation.report.build import build
from lintai.evaluation.report.scenario import read_scenario
from lintai_events import recorded as steps
from tests.evaluation.report.recordings import Recording, experiment, replay
from tests.support.command_line import put

BUNDLED = sorted((Path(__file__).parents[3] / "metrics/scenarios").glob("*.json"))


def judged(run, validate_in=None, **scenario):
    path = put(run.folder.parent / "scenario.json", scenario)
    return build(run.save(), (), path, validate_in)["quality"]


@pytest.mark.parametrize(
    ("fact", "answer", "found"),
    [
        ("integer cents", "As **Integer**\n`cents`.", True),
        ("45", "It is 45s.", True),
        ("45", "450, 145, 45.5 or 1,45", False),
        ("cent", "recent cents", False),
        ("c++ (17)", "Use C++ (17)!", True),
        (["23", "twenty-three"], "Twenty-three days", True),
        ("don't", "I don’t", True),
        ("整数", "金额用整数保存", True),
        ("private question", "The prompt is no answer.", False),
        ("cents", None, None),
        ("cents", f"A long{GAP}answer", None),
    ],
)
def test_a_fact_is_found_as_whole_words_in_an_answer(tmp_path, fact, answer, found):
    quality = judged(Recording(tmp_path).prompt().answer(answer), expected_facts=[fact])
    assert quality["expected_facts"][0]["found"] is found
    assert quality["status"] == {True: "passed", False: "wrong", None: "unchecked"}[found]


def test_a_forbidden_fact_in_any_turn_makes_a_run_wrong(tmp_path):
    run = Recording(tmp_path).prompt().answer("35").prompt().answer("140")
    quality = judged(run, expected_facts=["140"], forbidden_facts=["35"])
    assert (quality["status"], quality["reasons"]) == ("wrong", ["Not met: Does not say “35”."])


def test_a_conversation_that_ends_in_an_error_has_failed(tmp_path):
    quality = judged(Recording(tmp_path).prompt().add(steps.InterruptionStep, error="Overloaded"))
    assert (quality["status"], quality["reasons"]) == ("failed", ["Overloaded"])


def test_a_validator_runs_only_where_it_is_asked_to(tmp_path):
    def status(name, *folder):
        run = Recording(tmp_path, name).prompt().answer()
        return judged(run, *folder, validator=f"touch {tmp_path}/ran; test -f made")["status"]

    assert status("a") == "unchecked" and not (tmp_path / "ran").exists()
    assert status("b", tmp_path) == "wrong"
    assert status("c", put(tmp_path / "work/made", "").parent) == "passed"


def test_another_commands_success_does_not_pass_for_the_scenarios_validator(tmp_path):
    run = replay(tmp_path, True).add(steps.ValidationStep, command="true", passed=True, ms=1)
    assert judged(run, validator="pytest")["status"] == "unchecked"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_is_read_as_editors_save_it(tmp_path, encoding):
    text = '\r\n{"expected_facts": ["café"],\r\n "validator": null}\r\n'
    scenario = read_scenario(put(tmp_path / "mine.json", text.encode(encoding)))
    assert (scenario.name, scenario.expected_facts) == ("mine", ["café"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"expected_facts": ["a"],\n}', "not JSON at line 2"),
        ('{"name": "café"}'.encode("cp1252"), "not UTF-8"),
        ({"expected_fact": ["a"]}, "unknown field 'expected_fact'. Use expected_facts."),
        ({"expected_facts": "cents"}, "`expected_facts` must be a list"),
        ({"forbidden_facts": [" "]}, "`forbidden_facts` must be a list"),
        ('{"prompts": ["a"], "prompts": []}', "'prompts' appears twice"),
        ({"files": {"../out": ""}}, "inside the project"),
        ({"files": {"/etc/out": ""}}, "inside the project"),
        ({"files": {".git/config": ""}}, "inside the project"),
        ([], "one JSON object"),
        ("", "is empty"),
        pytest.param("[" * 100_000, "cannot be read", id="deep"),
        pytest.param(" " * 1_000_001, "larger than", id="large"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(LintaiError) as error:
        build(experiment(tmp_path), (), put(tmp_path / "s.json", content))
    assert cause in str(error.value)


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_only_the_control_can_be_passed_without_its_history(tmp_path, path):
    scenario = read_scenario(path)
    visible = json.dumps([scenario.files, scenario.prompts])
    quality = judged(
        Recording(tmp_path).prompt().answer(visible), expected_facts=scenario.expected_facts
    )
    assert scenario.history and scenario.prompts
    assert [fact["found"] for fact in quality["expected_facts"]] == [
        path.stem == "unrelated-control" for _ in scenario.expected_facts
    ]
    if scenario.validator:
        for name, text in scenario.files.items():
            put(tmp_path / name, text)
        done = subprocess.run(scenario.validator, shell=True, cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (1, b"")
