"""Where work stands: the briefing, questions about the state, and the hand-off."""

import pytest

from lintai.base import fence

ids = fence.injected_ids
COMMIT = ("git commit -am 'Round totals'", "[fix/totals 3f2a9c1] Round totals\n 1 file changed")
OPENED = ("gh pr create --title 'Round cart totals'", "https://github.com/o/shop/pull/186")
LINT, TESTS = ("make lint", "ok"), ("pytest -q tests/cart", "12 passed")
STATE = "Totals now round half up. " + "The cause was a truncated float in the discount. " * 6
LEFT = "## Next steps\n\n- Backfill the invoices of March."
DETAILS = "\n\n".join(f"## Part {n}\n\n" + "It keeps the old order of items. " * 18 for n in "abc")


@pytest.fixture
def history(machine, worked):
    """Old work on fix/totals, and newer work elsewhere. Leaves main checked out."""
    first = worked("Fix ENT-221: a cent is missing.", "Found it.", branch="fix/totals", days=61)
    answer = f"{STATE}\n\n{DETAILS}\n\n{LEFT}"
    last = worked("Finish it.", answer, LINT, TESTS, COMMIT, OPENED, branch="fix/totals", days=60)
    worked("Thanks, push it.", "Pushed.", branch="fix/totals", days=60 - 0.01, going_on=last)
    worked("Translate the checkout page into Welsh.", "Half done.", branch="welsh", days=3)
    worked("Translate the checkout emails into Welsh.", "Emails done.", branch="welsh", days=2)
    worked("Upgrade the Postgres driver to psycopg 3.", "Upgraded the driver.", days=1)
    return first, last


def test_the_briefing_gives_this_branchs_work_however_old(machine, talk, history):
    machine.git("checkout", "-q", "fix/totals")
    told = talk(branch="fix/totals").start()
    assert '"Round cart totals" | on fix/totals | PR #186 opened' in told
    assert "Totals now round half up." in told and "3f2a9c1 Round totals" in told
    assert "Backfill the invoices" in told
    assert told.index("fix/totals") < told.index("psycopg 3") < told.index("Welsh")


def test_each_other_recent_piece_of_work_gets_one_line(talk, history):
    told = talk().start()
    assert "Upgraded the driver." in told
    assert told.count("on welsh") == 1 and "Emails done." not in told
    assert "fix/totals" not in told


def test_a_new_branch_is_briefed_on_the_latest_work(machine, talk, history):
    machine.git("checkout", "-qb", "fresh")
    assert "Upgraded the driver." in talk(branch="fresh").start()


def test_scripts_push_nobodys_work_out_of_the_briefing(talk, found, history):
    for number in range(15):
        script = talk()
        script.user(f"Classify walrus report {number}.", entrypoint="sdk-cli")
        script.assistant("It is a complaint.")
        script.stop("It is a complaint.")
    told = talk().start()
    assert "Upgraded the driver." in told and "walrus" not in told
    assert found("walrus report")


def test_an_unfinished_request_is_in_the_briefing(talk):
    earlier = talk()
    earlier.user("Now migrate the invoices table to the new schema.")
    earlier.assistant("The first half of the columns has been copied.", stop_reason="tool_use")
    earlier.hook("pre-compact")
    told = talk().start()
    assert "unfinished turn" in told and "Now migrate the invoices table" in told


def test_a_compaction_brings_back_the_users_words_and_the_working_commands(worked):
    own = worked("Keep all amounts as integer cents.", "Done.", LINT)
    worked("yes, go on", "Went on.", TESTS, going_on=own)
    told = own.start("compact")
    assert "Keep all amounts as integer cents." in told and "yes, go on" not in told
    assert "`make lint`" in told and "`pytest -q tests/cart`" in told


@pytest.mark.parametrize(
    ("question", "wanted", "unwanted"),
    [
        ("Where did we leave off?", "Upgraded the driver.", "Totals"),
        ("Wo waren wir?", "Upgraded the driver.", "Totals"),
        ("where are we with ENT-221?", "Backfill the invoices", "driver"),
        ("What is the status of PR #186?", "Totals now round half up.", "driver"),
        ("What's left on fix/totals?", "Backfill the invoices", "driver"),
        ("How do I run the linter here?", "`make lint`", "pytest"),
        ("how do we run the tests", "`pytest -q tests/cart`", "make lint"),
        ("What did we do yesterday?", "Upgraded the driver.", "Totals"),
    ],
)
def test_a_question_about_the_state_is_answered(talk, history, question, wanted, unwanted):
    told = talk().ask(question)
    assert wanted in told and unwanted not in told


def test_what_is_still_open_is_gathered_from_each_recent_piece(talk, worked):
    worked("Round totals.", f"{STATE}\n\n{DETAILS}\n\n{LEFT}", branch="fix/totals", days=2)
    worked("Translate.", "The page is in Welsh. The emails still need a review.", branch="welsh")
    worked("Upgrade the driver.", "Upgraded the driver.")
    told = talk().ask("What is still open?")
    assert "Backfill the invoices" in told and "still need a review" in told
    assert "Upgraded" not in told and "old order" not in told


def test_in_the_middle_of_a_task_what_is_left_means_that_task(talk, worked):
    worked("Round totals.", LEFT, branch="fix/totals")
    own = worked("Add a footer.", "Added it.", branch="footer")
    assert own.ask("what's left?") == ""


@pytest.mark.parametrize("target", ["fix/totals", "#186", "186", "ENT-221", "3f2a9c1"])
def test_a_handoff_has_all_that_someone_needs_to_go_on(cli, history, target):
    first, last = history
    page = cli("handoff", target)
    assert page.startswith("# Round cart totals\n")
    for wanted in ("Fix ENT-221", "Totals now round", "PR #186", "3f2a9c1", "`make lint`"):
        assert wanted in page
    assert "Backfill the invoices" in page.partition("## Left to do")[2]
    assert f"claude --resume {last.session}" in page and first.session in page
    assert "Welsh" not in page


def test_a_handoff_is_of_this_branch_or_of_a_conversation(cli, history):
    first, _ = history
    assert "Upgraded the driver." in cli("handoff")
    assert cli.json("handoff", first.session[:8])["session_ids"] == [first.session]
    assert "no work on 'nowhere'" in cli.refusal("handoff", "nowhere")


def test_work_that_moved_from_main_to_a_branch_stands_where_it_ended(machine, cli, talk, worked):
    own = worked("Round the cart totals.", "They round half up. Shall I commit?", days=2)
    own.branch = "fix/totals"
    worked("Yes.", "Opened the PR.", COMMIT, OPENED, branch="fix/totals", days=1, going_on=own)
    machine.git("checkout", "-q", "main")
    for text in (talk().start(), talk().ask("Where did we leave off?"), cli("handoff")):
        assert "PR #186 opened" in text and "Shall I commit?" not in text
    assert "Round the cart totals." in cli("handoff")


@pytest.mark.parametrize(
    "last", ["Backfilled all invoices of March.", "The ledger is fine. Remaining: nothing."]
)
def test_what_was_done_since_is_not_left_to_do(cli, worked, last):
    own = worked("Round totals.", f"{STATE}\n\n{LEFT}", days=2)
    worked("Go on.", last, going_on=own)
    assert last in cli("handoff") and "Left to do" not in cli("handoff")


def test_a_piece_of_work_has_the_title_and_pr_of_all_its_conversations(machine, cli, talk, worked):
    worked("Round totals.", STATE, OPENED, branch="alex/ent-221-totals", days=3)
    worked("Rename the helper variable in cart.", "Renamed.", branch="alex/ent-221-totals", days=2)
    worked("Upgrade the Postgres driver.", "Upgraded.")
    assert '"Round cart totals" | on alex/ent-221-totals | PR #186 opened' in talk().start()
    assert cli.json("handoff", "ent-221")["title"] == "Round cart totals"
    assert "Renamed." in talk().ask("Where are we with ENT-221?")


def test_a_question_about_a_time_gets_the_state_of_that_time(talk, worked):
    own = worked("Translate the checkout page.", "It is in Welsh now.", days=1)
    worked("Translate the checkout emails.", "They are in Irish now.", going_on=own)
    told = talk().ask("What did we do yesterday?")
    assert "Welsh" in told and "Irish" not in told


@pytest.mark.parametrize("prompt", ["No, leave it off for now.", "What's the latest command?"])
def test_what_only_sounds_like_a_question_about_the_state_gets_nothing(worked, history, prompt):
    assert worked("Add a dark theme.", "Added. Turn it on by default?").ask(prompt) == ""


def test_without_a_branch_a_handoff_is_of_the_latest_work(machine, cli, worked):
    machine.git("checkout", "-q", "--detach")
    assert "no conversation yet" in cli.refusal("handoff")
    worked("Upgrade the Postgres driver.", "Upgraded the driver.")
    machine.git("checkout", "-q", "--detach")
    assert "Upgraded the driver." in cli("handoff")


def test_if_nothing_is_called_open_the_last_states_are_given(talk, worked):
    worked("Upgrade the Postgres driver.", "The driver is upgraded, and waits for a review.")
    assert "waits for a review" in talk().ask("What is still open?")
