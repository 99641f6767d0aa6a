"""The timeline's pieces of work, their hand-offs, and conversations."""

import html
import re

import pytest

from lintai.recall import pieces_of_work
from lintai.servers.ui.pages import conversation
from lintai_events.bodies import Commit, PullRequest
from tests.servers.ui.visitor import ORIGIN, keep
from tests.support.command_line import CommandLine
from tests.support.stores import DECISION

TITLE = "Refund partial payments through Stripe"
ANSWER = "Refunds now go through `stripe.refund`, and the ledger gets a negative entry."


def link(shown, text):
    found = re.search(rf'href="([^"#]*)[^"]*"[^>]*>{text}', shown.main)
    return ORIGIN + html.unescape(found[1])


@pytest.fixture
def refunds(bare):
    """Two conversations on one branch, with an unrelated one between them."""
    opened = (PullRequest(number=41, action="opened", title=TITLE),)
    commits = (Commit(id="3f8af0d", subject="Add the refund endpoint"),)
    keep(bare, "yes, do 1", "Opened.", "a", 3, branch="refunds", pull_requests=opened)
    keep(bare, "Upgrade Django to 5.2.", "Django is upgraded.", "b", 2)
    answer = f"Let me start by reading the ledger. {ANSWER}\n\nNext steps:\n- Email the customer"
    keep(bare, "go on", answer, "c", 1, branch="refunds", commits=commits)


def test_conversations_on_one_branch_are_one_piece_with_its_facts(ui, refunds):
    shown = ui.get()
    assert shown.titles == [TITLE, "Upgrade Django to 5.2."] and "2 pieces of work" in shown.text
    piece = shown.all("<article(.*?)</article>")[0]
    for fact in (
        *("refunds", "PR #41 opened", "2 conversations · 2 turns · 1 commit"),
        *("Outcome Refunds now go through stripe.refund", "3f8af0d Add the refund endpoint"),
    ):
        assert fact in piece
    outcome, _, left = piece.partition("Left to do")
    assert "Email the customer" in left and "Email" not in outcome
    assert "yes, do 1" not in piece and "Let me start" not in piece


def test_the_hand_off_is_the_one_that_the_command_prints(bare, ui, refunds):
    printed = CommandLine(bare).json("handoff", "refunds")["text"]
    older = ui.get("conversation", session="a")
    assert "claude --resume a" in older.text and "One of 2 conversations" in older.text
    for source in (ui.get(), older):
        shown = ui.get(link(source, "Hand-off"))
        assert html.unescape(re.search('(?s)id="handoff".*?>(.*?)</pre>', shown.main)[1]) == printed
        assert shown.titles == ["Add the refund endpoint", TITLE]
    done, _, left = printed.partition("## Left to do")
    assert ANSWER in done and ANSWER not in left and printed.count("Email the customer") == 1


def test_a_forgotten_turn_leaves_its_piece(ui, refunds):
    ui.get()
    ui.forget(session="a")
    assert ui.get().titles == ["Add the refund endpoint", "Upgrade Django to 5.2."]
    ui.get("work", 404, session="a")


def test_a_conversation_counts_once_for_each_feature_branch(bare, ui):
    keep(bare, "Plan the Stripe work.", days_ago=3)
    keep(bare, "Refund through Stripe.", days_ago=2, branch="refunds")
    keep(bare, "Print invoices as PDF.", days_ago=1, branch="invoices")
    assert ui.get().titles == ["Print invoices as PDF.", "Refund through Stripe."]
    shown = ui.get("work", session="s", branch="refunds")
    assert shown.all("<h1.*?>(.*?)</h1>") == ["Refund through Stripe."]


def test_a_later_item_joins_the_groups_whose_keys_it_shares():
    groups = pieces_of_work.grouped(["a", "x", "b", "", "ab", "b", ""], set)
    assert groups == [["a", "b", "ab", "b"], ["x"], [""], [""]]


@pytest.mark.parametrize(
    ("last", "left"),
    [
        ({"finished": False}, "Unfinished Also refund gift cards."),
        ({"result": "Done.\n\nShould expired ones count?"}, "Open question Should expired ones"),
    ],
)
def test_a_piece_says_how_it_was_left(bare, ui, last, left):
    keep(bare, "Refund through Stripe.", " ".join([ANSWER] * 5), days_ago=1)
    keep(bare, "Also refund gift cards.", **last)
    assert left in ui.get().text


def test_a_listed_turn_is_titled_by_what_it_was_about(bare, ui):
    keep(bare, "# Fix the ledger totals\n\n## Context\nThey are off by one cent.", days_ago=2)
    keep(bare, "yes, do 1", commits=(Commit(id="3f8af0d", subject="Round once"),), days_ago=1)
    keep(bare, "ok", f"Let me start with the tests. {ANSWER}")
    titles = [ANSWER.replace("`", ""), "Round once", "Fix the ledger totals"]
    assert ui.get(kind="outcome").titles == titles


def test_a_kind_lists_each_memory_under_its_own_day(bare, ui):
    for days_ago in range(1, 6):
        keep(bare, f"Migrate table {days_ago}.", days_ago=days_ago, finished=False)
    keep(bare, DECISION)
    shown = ui.get(kind="checkpoint")
    assert shown.titles == [f"Migrate table {number}." for number in range(1, 6)]
    days = shown.all('<h2 class="day">(.*?)</h2>')
    assert len(days) == 5 and days[0] == "Yesterday"


def test_the_branches_to_filter_by_are_in_alphabetical_order(bare, ui):
    for number, branch in enumerate(["zebra", "zebra", "Mango", "apple"]):
        keep(bare, f"Turn {number}.", branch=branch)
    choices = re.search('(?s)id="branch".*?</select>', ui.get().main)[0]
    assert re.findall('value="(.+?)"', choices.replace('value=""', "")) == [
        "apple",
        "Mango",
        "zebra",
    ]


def test_a_conversation_opens_at_the_turn_that_one_came_from(bare, ui, monkeypatch):
    monkeypatch.setattr(conversation, "PAGE", 2)
    ids = [keep(bare, f"Ask {n}.", f"Whole **answer** {n}.", days_ago=9 - n) for n in range(5)]
    memory = ui.get(f"memory/{ids[3]}")
    assert link(memory, "← Previous").endswith(ids[2]) and link(memory, "Next").endswith(ids[4])
    assert f"#turn-{ids[3]}" in memory.main and "Next" not in ui.get(f"memory/{ids[4]}").text
    shown = ui.get(link(memory, "Conversation"))
    assert shown.all(r'id="turn-(\w+)"') == ids[2:4] and "Ask 3. Whole answer 3." in shown.text
    assert ui.get(link(shown, "← Earlier")).all(r'id="turn-(\w+)"') == ids[:2]


def test_after_an_install_the_empty_timeline_asks_for_no_second_one(bare, ui):
    assert "Connect your agent" in ui.get().text
    CommandLine(bare)("install", "--provider", "claude")
    shown = ui.get()
    assert "Claude Code connected" in shown.text and "Connect your agent" not in shown.text


@pytest.mark.parametrize("session", ["--verbose", "a b", "a`b`"])
def test_an_id_that_could_change_the_resume_command_gets_none(bare, ui, session):
    keep(bare, DECISION, session=session)
    shown = ui.get("conversation", session=session).text
    assert DECISION in shown and "--resume" not in shown
