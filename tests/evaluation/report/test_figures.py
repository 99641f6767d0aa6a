"""The figures of one run."""

import pytest

from lintai.evaluation.report.build import build
from lintai_events import recorded as steps
from tests.evaluation.report.recordings import Recording, tokens


@pytest.fixture
def run(tmp_path):
    return Recording(tmp_path).prompt()


def figures(run):
    return build(run.save())["efficiency"]


def test_a_subagents_tokens_are_in_the_all_model_count_only(run):
    run.call("delegate", "Count")
    run.add(steps.PromptStep, turn="sub", agent="a", text="Count")
    run.add(steps.UsageStep, turn="sub", agent="a", tokens=tokens(7))
    found = figures(run.answer(used=tokens(100, cache_read=1000, cache_write=30, output=4)))
    assert (found["parent_tokens"]["total"], found["all_tokens"]["total"]) == (1134, 1141)


@pytest.mark.parametrize(
    "hide", [lambda run: run.add(steps.CompactionStep), lambda run: run.call("delegate", "Count")]
)
def test_what_a_transcript_hides_makes_the_all_model_count_unknown(run, hide):
    found = figures(hide(run).answer())
    assert found["parent_tokens"]["total"] == 100
    assert set(found["all_tokens"].values()) == {None}


def test_one_unknown_kind_of_token_makes_its_sum_and_the_total_unknown(run):
    found = figures(run.answer().prompt().answer(used=tokens(5, cache_write=None)))["parent_tokens"]
    assert (found["input"], found["cache_write"], found["total"]) == (105, None, None)


def test_a_turn_without_usage_is_not_free(run):
    assert figures(run.answer().prompt().answer(used=None))["parent_tokens"]["input"] is None


def test_a_command_that_needs_no_model_takes_nothing_away(run):
    found = figures(run.answer(after=40).prompt())
    assert (found["parent_tokens"]["total"], found["duration_ms"]) == (100, 40)


def test_the_users_pauses_are_in_no_duration(run):
    found = figures(run.call("read", "a").answer(after=80).prompt(after=60_000).answer(after=30))
    assert (found["duration_ms"], found["first_response_ms"]) == (130, 20)


def test_what_only_hooks_or_replays_tell_is_unknown_without_them(run):
    found = figures(run.answer())
    names = ("hook_ms", "context_bytes", "mcp_startup_ms", "cost_usd", "process_ms", "denied_calls")
    assert [found[name] for name in names] == [None] * 6


def test_the_arm_without_memory_is_known_to_inject_nothing(tmp_path):
    found = figures(Recording(tmp_path, memory=False).prompt().answer())
    assert (found["hook_ms"], found["context_bytes"], found["hook_median_ms"]) == (0, 0, None)


def test_a_replay_without_a_transcript_has_no_count_of_tools(tmp_path):
    found = figures(Recording(tmp_path, memory=False).prompt().answer(used=None))
    assert (found["tool_calls"], found["duration_ms"], found["process_ms"]) == (None, None, 900)


def test_hooks_and_memorys_own_tools_are_measured(run):
    run.hook(10, context_bytes=200).hook(20).hook(90, context_bytes=50).call("read", "a", ms=1)
    found = figures(run.call("other", None, ms=7, own=True).answer())
    assert (found["hook_ms"], found["hook_median_ms"], found["hook_max_ms"]) == (120, 20, 90)
    assert (found["context_bytes"], found["mcp_calls"], found["mcp_call_ms"]) == (250, 1, 7)


@pytest.mark.parametrize(
    ("calls", "repeated"),
    [
        (["read:a", "read:b", "read:a", "read:a"], 2),
        (["read:a", "edit:a", "read:a"], 0),
        (["read:a", "edit:b", "read:a"], 1),
        (["read:a", "edit:a:failed", "read:a"], 1),
        (["read:a:refused", "read:a"], 0),
        (["search:x", "search:x", "edit:b", "search:x"], 1),
        (["command:rg x 2>/dev/null"] * 2, 1),
        (["command:pytest", "command:cat a > b", "command:catalog"] * 2, 0),
    ],
)
def test_exploration_is_repeated_only_if_it_could_show_nothing_new(run, calls, repeated):
    for call in calls:
        run.call(*call.split(":"))
    assert figures(run.answer())["repeated_exploration"] == repeated


@pytest.mark.parametrize("recorded_as", ["own turn", "end of the turn before", "bare answer"])
def test_a_command_to_compact_leaves_the_figures_of_the_other_turns(tmp_path, recorded_as):
    run = Recording(tmp_path).prompt().answer()
    if recorded_as == "end of the turn before":
        run.add(steps.CompactionStep, after=60_000)
    run.turn = "compact"
    run.add(steps.PromptStep, text="/compact keep the plan")
    if recorded_as == "own turn":
        run.add(steps.CompactionStep)
    elif recorded_as == "bare answer":
        run.answer("", used=None)
    found = figures(run.prompt().answer())
    assert [turn["parent_tokens"] for turn in found["turns"]] == [100, 100]
    assert (found["duration_ms"], found["tool_calls"]) == (20, 0)
