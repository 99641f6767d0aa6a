"""The tickets and commits that a text names."""

import random

import pytest

from lintai_projections.language import references
from lintai_projections.language.references import commit_ids, tickets


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Is SHOP-221 the same as #87? See SHOP-221.", ["SHOP-221", "#87"]),
        ("rebase pr 112 on PR#113 for issue 40", ["#112", "#113", "#40"]),
        ("https://github.com/acme/shop/pull/7/files", ["#7"]),
        ("Review PR #6.", ["#6"]),
        ("Closes #4", ["#4"]),
        ("プルリク58と#61を見て", ["#58", "#61"]),
        ("PR 1 adds the table, and PR 2 fills it.", []),
        ("PR #1 adds the table, and PR #2 fills it.", []),
        ("Shall I apply fixes #1-3? Task #14 is done.", []),
        ("UTF-8, SHA-256, CVE-2024-1234 and RFC-3339", []),
        ("The link is #336699 or `#333`, and &#39; is a quote.", []),
        ("```\nSHOP-1 #87\n```", []),
    ],
)
def test_tickets_are_told_from_other_numbers(text, names):
    assert tickets(text) == names


def test_commit_ids_are_told_from_numbers_words_and_other_ids():
    text = "3f2a9c1..b7e01d44 defaced 20260101 #a1b2c3d4 0a1b2c3d-1111-2222 e5f6a7b8.png"
    assert commit_ids(text) == ["3f2a9c1", "b7e01d44"]


def test_searching_only_near_numbers_misses_no_reference():
    pieces = "PR,mrs,pull request,issues,Ticket,pull/,/issues/,プルリク,イシュー,チケット,AB1-"
    pieces += f",#,＃,!,7,345, , ,-,/,**,:,[,.,\n,{'a' * 40}/{'b' * 60}"
    rng, count = random.Random(1), 0
    for _ in range(3000):
        text = "".join(rng.choices(pieces.split(","), k=20))
        spans = [found.span() for found in references._REFERENCE.finditer(text)]
        assert [found.span() for found in references._references(text)] == spans
        count += len(spans)
    assert count > 500
