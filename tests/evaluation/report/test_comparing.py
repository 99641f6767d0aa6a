"""Arms, and when a difference between them is a saving."""

import pytest

from lintai.evaluation.report import terminal
from lintai.evaluation.report.build import build
from lintai_events import recorded as steps
from tests.evaluation.report.recordings import Recording, experiment, replay, tokens
from tests.support.command_line import put

TOTAL = "all_tokens.total"


def delta(report, name=TOTAL):
    first = report["deltas"][0]
    assert (first["from"], first["to"]) == ("memory-off", "memory-on")
    return first["figures"][name]


def test_a_baseline_finds_its_replays_and_gives_medians_with_their_range(tmp_path):
    stranger = replay(tmp_path, True, 1)
    stranger.replay["baseline"] = "another"
    stranger.save()
    report = build(experiment(tmp_path, off=(900, 1000, 5000), on=(400, 800, 750)))

    assert [arm["figures"][TOTAL] for arm in report["arms"]] == [
        {"median": 100, "min": 100, "max": 100},
        {"median": 1000, "min": 900, "max": 5000},
        {"median": 750, "min": 400, "max": 800},
    ]
    assert delta(report) == {"change": -250, "percent": -25, "verdict": "saving"}
    assert delta(report, "context_bytes") == {"change": 300, "percent": None, "verdict": "cost"}
    assert delta(report, "tool_calls")["verdict"] == "same"
    assert report["deltas"][1]["figures"][TOTAL]["change"] == 650
    assert report["warnings"] == []
    assert "−250 (−25.0%) saving" in terminal.text(report)


@pytest.mark.parametrize(("off", "on"), [((9, 10, 11), (1, 2, 9)), ((90, 91), (1, 2, 3))])
def test_overlapping_or_too_few_runs_show_no_saving(tmp_path, off, on):
    assert delta(build(experiment(tmp_path, off, on)))["verdict"] == "unclear"


def test_one_unknown_makes_the_median_and_the_delta_unknown(tmp_path):
    report = build(experiment(tmp_path, (9, 9, 9), (1, 1, tokens(1, output=None))))
    assert report["arms"][2]["figures"][TOTAL] is None and delta(report) is None
    assert delta(report, "parent_tokens.input")["change"] == -8


def cut(run):
    path = run.save() / "events.jsonl"
    path.write_bytes(path.read_bytes()[:-30])


FAULTS = {
    "timeout": lambda run: run.save("timeout"),
    "interrupted": lambda run: run.save("interrupted"),
    "erased": lambda run: run.save(incomplete=["erased"]),
    "cut": cut,
    "invalid": lambda run: run.add(steps.ValidationStep, command="x", passed=False, ms=1).save(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_cheap_runs_that_failed_are_no_saving(tmp_path, fault):
    for _ in range(3):
        FAULTS[fault](replay(tmp_path, True, 1))
    report = build(experiment(tmp_path, off=(900, 901, 902)))
    assert not any(report["deltas"][0]["figures"].values())
    assert "No saving is claimed: memory-on has no run that counts" in terminal.text(report)


def test_an_arm_that_fails_more_often_saves_nothing_by_its_survivors(tmp_path):
    replay(tmp_path, True, 1).save("failed")
    report = build(experiment(tmp_path, off=(900, 901, 902), on=(10, 11, 12)))
    assert delta(report) == {"change": -890, "percent": -98.8, "verdict": "unclear"}


def test_a_cheap_wrong_answer_is_no_saving(tmp_path):
    for _ in range(3):
        replay(tmp_path, True, 1, "No idea.").save()
    scenario = put(tmp_path / "s.json", {"expected_facts": ["done"]})
    assert delta(build(experiment(tmp_path, off=(9, 9, 9)), (), scenario)) is None


@pytest.mark.parametrize(
    ("unlike", "warning"),
    [
        ({"models": ["haiku"]}, "model (baseline: opus; memory-off: opus; memory-on: haiku)"),
        ({"client_version": "3"}, "memory-on: claude 3)"),
        ({"revision": "b" * 40}, "memory-on: bbbbbbbbbbbb)"),
    ],
)
def test_arms_that_differ_in_more_than_memory_are_warned_of(tmp_path, unlike, warning):
    for _ in range(3):
        replay(tmp_path, True, 1, **unlike).save()
    report = build(experiment(tmp_path, off=(9, 9, 9)))
    assert warning in report["warnings"][0] and delta(report)["verdict"] == "unclear"


def test_an_arm_that_memory_told_nothing_is_warned_of(tmp_path):
    Recording(tmp_path, "replay-x", True).hook(5).prompt().answer().save()
    assert "memory-on arm received no memories" in build(experiment(tmp_path))["warnings"][0]


def test_each_arms_newest_batch_is_taken_unless_all_are_asked_for(tmp_path):
    replay(tmp_path, True, 7, batch="b2").save()
    baseline = experiment(tmp_path, off=(9,), on=(1, 1))
    newest, everything = build(baseline), build(baseline, all_batches=True)
    assert [arm["runs"] for arm in newest["arms"]] == [1, 1, 1]
    assert delta(newest)["change"] == -2 and "Left out 2 runs" in newest["warnings"][0]
    assert [arm["runs"] for arm in everything["arms"]] == [1, 1, 3]


def test_a_delta_runs_from_the_baseline_whichever_is_named_first_and_however_often(tmp_path):
    baseline, run = experiment(tmp_path), replay(tmp_path, True, 60).save()
    for report in (build(baseline, [run, run, baseline]), build(run, [baseline])):
        assert [arm["runs"] for arm in report["arms"]] == [1, 1]
        assert report["deltas"][0]["figures"][TOTAL]["change"] == -40


def test_two_ordinary_recordings_can_be_compared(tmp_path):
    other = Recording(tmp_path, "other").prompt().answer(used=130).save()
    [deltas] = build(experiment(tmp_path), [other])["deltas"]
    assert (deltas["to"], deltas["figures"][TOTAL]["change"]) == ("compared", 30)
