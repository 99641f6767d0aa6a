import random

import pytest

from lintai_projections.language.passages import BLOCK_BYTES, MAX_LEAD_CHARS, split

FILLER = "This paragraph is here to take up some room. " * 14


def passages(text):
    return [span.text(text) for span in split(text, 0, len(text))]


def test_a_list_stays_with_the_line_that_introduces_it():
    listed = "Three things changed:\n\n- the cache\n- the queue\n- the mailer"
    found = passages(f"{FILLER}\n\n{listed}\n\n{FILLER}")
    assert any(listed in passage for passage in found)
    assert not any(passage.endswith(":") for passage in found)


def test_each_piece_of_a_long_table_has_the_header():
    header = "| Shop | Total |\n|---|---|"
    found = passages("\n".join([header, *(f"| shop {n} | {n} cents |" for n in range(120))]))
    assert len(found) > 2 and all(passage.startswith(header) for passage in found)


def test_each_piece_of_long_code_is_fenced():
    found = passages("```py\n" + "total += item.cents\n\n" * 120 + "```")
    assert len(found) > 2 and all(passage.count("```") == 2 for passage in found)


def test_a_passage_repeats_the_heading_above_it_and_none_below():
    found = passages(f"It is this:\n\n## Cause\n\n{FILLER}\n\n{FILLER}")
    assert found[0].startswith("It is this:") and found[1].startswith("## Cause\n")


@pytest.mark.parametrize("seed", range(30))
def test_any_text_is_cut_into_bounded_passages_that_lose_no_word(seed):
    pick = random.Random(seed)
    rows = [
        "",
        "",
        "## Title",
        "```",
        "- item",
        "So:",
        "| a | b |",
        "|---|---|",
        FILLER,
        "語" * 400,
    ]
    text = "\n".join(f"{pick.choice(rows)}" + f" w{n}" * (n % 2) for n in range(60))
    found = passages(text)
    assert all(f"w{n}" in "\n".join(found).split() for n in range(1, 60, 2))
    assert max(map(len, found)) <= 2 * BLOCK_BYTES + 3 * MAX_LEAD_CHARS
