"""What is kept of an agent's prose, and how a long answer is cut."""

import random

import pytest
from markdown_it import MarkdownIt

from lintai.capture.record.turn_record import RESULT_BYTES
from lintai.capture.turns.markdown_cuts import OMISSION, cut
from tests.support.records import Doing

FINDING = "The total is short because int() truncates the discounted float before rounding."
JAPANESE = (
    "割引後の金額が丸めの前に切り捨てられるため、請求書の合計が一セント足りなくなっています。"
)


def kept(message):
    record = Doing().say(message).run("ls").record("Done.")
    assert record.result[record.answer_at :] == "Done."
    return record.result[: record.answer_at].strip()


@pytest.mark.parametrize(
    "message",
    [
        "Let me check how the invoice module computes its totals before I change anything there.",
        "Now I have a clear picture of the billing code. I'll write the change and its tests next.",
        "Perfect! All green. Now update the two remaining callers in the checkout package:",
        "That is in place. Launching three reviewers in parallel on the whole of the billing diff.",
        "### Step 4: Regenerate the client from the schema and then run the whole test suite",
        "請求書のモジュールを確認します。次に、関連するテストをすべて実行して結果を確認します。",
        "Ich schaue mir jetzt an, wie das Rechnungsmodul seine Summen eigentlich berechnet.",
    ],
)
def test_narration_is_left_out(message):
    assert kept(message) == ""


@pytest.mark.parametrize(
    ("message", "finding"),
    [
        (f"Found it! {FINDING} Let me fix that:", FINDING),
        (f"{FINDING[:-1]} — let me fix that.", FINDING),
        (f"{JAPANESE}修正します。", JAPANESE),
        ("The stale lock is the cause. Let me delete it.", "The stale lock is the cause."),
        (f"`★ Insight {'─' * 30}`\n{FINDING}\n`{'─' * 40}`", FINDING),
        ("I'll keep cents as integers instead of using Decimal, since the API takes integers.", ""),
        ("Running the migration twice fails on the index that the first run has left behind.", ""),
        ("Two things are left to do:\n\n- Backfill the old invoices\n- Drop the float column", ""),
    ],
)
def test_findings_decisions_and_open_work_stay(message, finding):
    assert kept(message) == (finding or message)


def test_a_final_answer_loses_only_its_preamble():
    answer = f"{FINDING}\n\nLet me know if I should backfill."
    assert Doing().record(f"Now I have the full picture.\n\n{answer}").result == answer


def test_a_long_answer_keeps_its_opening_and_its_conclusion():
    middle = "\n\n".join(f"Paragraph {number}. {FINDING}" for number in range(400))
    result = Doing().record(f"# Totals\n\n{middle}\n\nBackfill is left to do.").result
    assert result.startswith("# Totals") and result.endswith("\n\nBackfill is left to do.")
    assert RESULT_BYTES * 0.9 < len(result.encode()) <= RESULT_BYTES


def test_a_cut_keeps_whole_rows_and_closes_every_code_block():
    chance, parser = random.Random(0), MarkdownIt()
    for _ in range(300):
        blocks = []
        for number in range(chance.randrange(2, 12)):
            rows = [f"row {number} {n} 語" for n in range(chance.randrange(1, 90))]
            fence = chance.choice(["", "", "```", "~~~", "````"])
            inner = ["", "```"] if fence == "````" else [""]
            blocks.append([f"{fence}py", *inner, *rows, fence] if fence else rows)
        text, limit = "\n\n".join(map("\n".join, blocks)), chance.randrange(300, 4000)
        short = cut(text, limit)

        assert 0 < len(short.encode()) <= limit
        assert set(short.split("\n")) <= {*text.split("\n"), OMISSION}
        assert fence or short.endswith(rows[-1])
        assert parser.parse(f"{short}\n\nAfter")[-1].type == "paragraph_close"
