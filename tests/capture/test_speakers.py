"""Splitting a prompt by who wrote each part."""

import subprocess
import sys

import pytest

from lintai.capture.turns.prompt_parts import split_prompt

REVIEW = (
    "The `load_cart()` helper reads cart_id from the session, but `save_cart()` takes it from the "
    "request. This could cause one customer's cart to overwrite another's when both are open. "
    "Consider passing the id explicitly, and always validate it first."
)
FINDING = "When two orders arrive at once, reserve_stock reads stockCount twice."
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\nKeyError: 7'


@pytest.mark.parametrize(
    "parts",
    [
        [("typed", "Why is this?"), ("pasted", TRACE), ("typed", "Never catch it there.")],
        [("typed", "Read this."), ("pasted", "```\nNever use tabs.\n```"), ("typed", "Agreed?")],
        [("pasted", "> Always squash."), ("typed", "I disagree.")],
        [("typed", "The reviewer said:"), ("pasted", "Helpers belong in one module.")],
        [("pasted", f"{FINDING}\n\nConsider taking a lock first."), ("typed", "Can we?")],
        [("typed", "Ann thinks"), ("pasted", f'"{"Tabs are better. " * 15}"'), ("typed", "Do it.")],
        [("pasted", REVIEW), ("typed", "Is that true?")],
    ],
)
def test_a_paste_is_told_from_the_words_around_it(parts):
    assert split_prompt("\n\n".join(text for _, text in parts)) == parts


@pytest.mark.parametrize(
    "text",
    [
        "Always run `make lint` before a commit.",
        "Two things:\n1. Use cents.\n2. Never round twice.\n\nThe rest is fine.",
        "Here is my feedback:\n\nThe names are too long.",
        "What does a <teammate-message> or a <pasted_content> tag mean?",
        "Include cart_id, orderId and line_no in each export, but "
        + "only for paid orders, " * 8
        + "too.",
        "KeyError: 7 again, why?",
        "コミットの前に必ずテストを実行してください。",
    ],
)
def test_typed_text_stays_whole(text):
    assert split_prompt(text) == [("typed", text)]


def test_words_on_the_same_line_as_a_log_are_typed():
    log = "3/29/2026, 8:06:02 [WARN] queue full\n" * 2 + f"3/29/2026, 8:06:03 {'[WARN] full ' * 7}."
    parts = [
        ("typed", "It drops messages whenever a checkpoint is being written:"),
        ("pasted", log),
    ]
    parts.append(("typed", "Fix that."))
    assert split_prompt(" ".join(text for _, text in parts)) == parts


def test_feedback_on_a_handed_over_plan_is_typed():
    text = (
        "Implement the following plan:\n\n# Move\nCopy.\n\nUser feedback on this plan: Go slowly."
    )
    assert split_prompt(text) == [("plan", "# Move\nCopy."), ("typed", "Go slowly.")]


def test_it_imports_no_library():
    code = "import sys, lintai.capture.turns.prompt_parts; sys.exit('msgspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
