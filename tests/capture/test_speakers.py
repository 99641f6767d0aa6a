"""Splitting a prompt by who wrote each part."""

import subprocess
import sys

import pytest

from lintai.capture.speakers import split_prompt

REVIEW = (
    "The `load_cart()` helper reads cart_id from the session, but `save_cart()` takes it from the "
    "request. This could cause one customer's cart to overwrite another's when both are open. "
    "Consider passing the id explicitly, and always validate it first."
)
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\nKeyError: 7'


@pytest.mark.parametrize(
    "parts",
    [
        [("typed", "Why is this?"), ("pasted", TRACE), ("typed", "Never catch it there.")],
        [("typed", "Read this."), ("pasted", "```\nNever use tabs.\n```"), ("typed", "Agreed?")],
        [("pasted", "> Always squash."), ("typed", "I disagree.")],
        [("typed", "The reviewer said:"), ("pasted", "Helpers belong in one module.")],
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
        "KeyError: 7 again, why?",
        "コミットの前に必ずテストを実行してください。",
    ],
)
def test_typed_text_stays_whole(text):
    assert split_prompt(text) == [("typed", text)]


def test_feedback_on_a_handed_over_plan_is_typed():
    text = (
        "Implement the following plan:\n\n# Move\nCopy.\n\nUser feedback on this plan: Go slowly."
    )
    assert split_prompt(text) == [("plan", "# Move\nCopy."), ("typed", "Go slowly.")]


def test_it_imports_no_library():
    code = "import sys, lintai.capture.speakers; sys.exit('msgspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
