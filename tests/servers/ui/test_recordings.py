"""Recordings: removing them, telling their replays apart, and their report in a browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lintai.evaluation.report.build import build
from lintai.evaluation.report.page import page as report_page
from tests.evaluation.report.recordings import experiment
from tests.servers.ui.test_browser import browser, visiting  # noqa: F401
from tests.support import stand_in
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk

CUT_OFF = "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth)"


@pytest.fixture
def cli(machine, monkeypatch):
    stand_in.install(machine)
    monkeypatch.setattr("tempfile.tempdir", machine.env["TMPDIR"])
    cli = CommandLine(machine)
    cli("record", "start")
    return cli


def remove(ui, session):
    """Checks that the recording links to its preview, and confirms that."""
    assert f'/forget?session={session}">Forget…' in ui.get("recording", session=session).main
    ui.forget(session=session)


def test_a_recording_that_was_made_with_memory_off_can_be_removed(machine, cli, ui):
    cli("disable")
    cli("record", "start")
    session = Talk(machine).whole(("Hello.", "Hi.")).session
    assert ui.get("recordings").titles == ["Hello."] and not machine.turns()
    remove(ui, session)
    assert "No recordings yet" in ui.get("recordings").text


def test_a_step_shows_its_command_once_and_a_gap_in_words(machine, cli, ui):
    cli("config", "recording-contents", "true")
    talk = Talk(machine)
    talk.start()
    talk.user("Run the linter.")
    talk.tool("Bash", {"command": "make lint"})
    talk.assistant("It is clean.")
    talk.stop()
    shown = ui.get("recording", session=talk.session)
    assert shown.all("<summary.*?>(.*?)</summary>") == ["Bash make lint"]
    assert "its end has not been recorded" in shown.text and "no-end" not in shown.text


def test_replays_have_names_of_their_own_and_can_be_removed_after_their_baseline(machine, cli, ui):
    session = Talk(machine).whole(("Hello.", "Hi.")).session
    runs = [cli.json("replay", session, "--memory", "off")[0]["session_id"] for _ in range(2)]
    assert ui.get("recording", session=session).all(r">(Memory off[^<]*)</a>") == [
        "Memory off, run 1 of batch 1",
        "Memory off, run 1 of batch 2",
    ]
    assert "See the original" in ui.get("recording", session=runs[0]).text

    remove(ui, session)
    orphan = ui.get("recording", session=runs[0]).text
    assert "The original recording has been erased" in orphan and "See the original" not in orphan
    assert "parts of it have been erased" in orphan
    for run in runs:
        assert run in ui.get("recordings").text
        remove(ui, run)
    assert "No recordings yet" in ui.get("recordings").text


@pytest.mark.browser
def test_no_column_of_a_report_is_cut_off_on_a_laptop(browser, tmp_path):  # noqa: F811
    counts = (11_234_567, 12_345_678, 123_456_789)
    folder, scenario = experiment(tmp_path, counts, counts[:2]), tmp_path / "scenario.json"
    facts = [f"the invoice_numbering_scheme_{n} has no gaps" for n in range(8)]
    scenario.write_text(json.dumps({"expected_facts": ["Done", *facts]}))
    with browser.new_context(viewport={"width": 1100, "height": 800}) as context:
        page = context.new_page()
        for checks in (None, scenario):
            page.set_content(report_page(build(folder, scenario_file=checks)))
            assert page.evaluate(f"{CUT_OFF}.length") == 0


@pytest.mark.browser
def test_the_frame_shows_the_whole_report_or_says_what_is_damaged(browser, machine, cli):  # noqa: F811
    session = Talk(machine).whole(("Hello.", "Hi.")).session
    # A replay needs an event loop, and Playwright has this thread's.
    machine.lintai("replay", session, "--memory", "both")
    with visiting(browser, machine, viewport={"width": 1280, "height": 800}) as (page, _):
        page.goto(f"{page.url}recording?session={session}")
        assert page.frames[1].evaluate(f"{CUT_OFF}.length") == 0

        (own,) = (each for each in cli.json("sessions", "list") if each["session_id"] == session)
        Path(own["folder"], "manifest.json").write_text('{"format": "lintai-recording", "vers')
        page.reload()
        alert = page.frame_locator("iframe").get_by_role("alert")
        expect(alert).to_contain_text("The report cannot be made.")
