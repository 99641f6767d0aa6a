"""Pins, corrections, notes, forgetting and the switches."""

import secrets

import pytest

from lintai.clients import PROVIDERS
from lintai.memory import forgetting
from lintai.memory.service import MAX_NOTE_BYTES
from lintai.servers.ui.routes import MAX_FORM_BYTES
from lintai_projections.generations import purge_rebuild, runner
from tests.servers.ui.visitor import keep
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk
from tests.support.server import eventually
from tests.support.stores import DECISION, QUESTION, holders, write_lock

CORRECTION = "We keep all money as Decimal, not as integer cents."


def test_a_pin_reaches_the_briefing_and_can_be_taken_back(machine, ui):
    id = keep(machine, DECISION)
    assert "Pinned." in ui.post(f"memory/{id}/pin", on=1).text
    assert "pinned" in Talk(machine).start()
    assert ui.get(kind="pinned").titles == [DECISION]
    assert "Pinned." not in ui.get(f"memory/{id}").text
    ui.post(f"memory/{id}/pin")
    assert ui.get(kind="pinned").titles == []


def test_a_correction_is_what_agents_are_told_from_then_on(machine, ui):
    id = keep(machine, DECISION)
    assert "This corrects the turn" in ui.post(f"memory/{id}/correct", text=CORRECTION).text
    told = Talk(machine).ask(QUESTION)
    assert CORRECTION in told and DECISION not in told
    assert "Corrected by the note" in ui.get(f"memory/{id}").text
    assert ui.get("search", q="money").titles == [CORRECTION]
    assert ui.get("search", q="money", history=1).titles == [CORRECTION, DECISION]
    ui.post(f"memory/{id}/pin", on=1)
    assert DECISION in ui.get("search", q="money").titles


def test_an_unchanged_correction_makes_no_copy(bare, ui):
    [id] = ui.post("note", text="Deploy on Mondays.\nNever later.").all('whole-word">(.*?)<')
    shown = ui.post(f"memory/{id}/correct", text="Deploy on Mondays.\r\nNever later. ")
    assert "nothing was changed" in shown.text and "From 1 memory" in ui.get().text


def test_a_refused_text_comes_back_and_is_not_stored(bare, ui):
    id = keep(bare, DECISION)
    ui.post(f"memory/{id}/correct", text=CORRECTION)
    for path, text, status, cause in (
        (f"memory/{id}/correct", "From another tab.", 400, "corrected already"),
        ("memory/abcdef/correct", "Of a forgotten one.", 404, "No memory with that id"),
        ("note", "x" * (MAX_NOTE_BYTES + 1), 400, "Split this one"),
    ):
        shown = ui.post(path, status, text=text)
        assert cause in shown.text and shown.all("<textarea.*?>(.*)</textarea>") == [text]
    assert "is empty" in ui.post("note", 400, text=" \r\n").text
    assert "too much text" in ui.post("note", 413, text="x" * MAX_FORM_BYTES).text
    assert "2 memories" in ui.get().text


def test_a_note_makes_the_store_and_loses_its_secrets(bare, ui):
    token = f"ghp_{secrets.token_hex(18)}"
    shown = ui.post("note", text=f"Deploy from München\r\nwith {token}")
    assert "Redacted: 1 secret" in shown.text and holders(bare.store, token) == []
    assert CommandLine(bare).found("München")[0].startswith("Deploy from München\nwith ")


def test_forgetting_erases_only_after_the_preview(bare, ui):
    id = keep(bare, "The codename is Zanzibar.", branch="secret-branch")
    keep(bare, DECISION)
    preview = ui.get("forget", id=id)
    assert "Forget 1 memory?" in preview.text and "Zanzibar" in preview.text
    ui.post("forget/confirm", 409, id=id)
    assert "secret-branch" in ui.get().html
    assert "Forgot 1 memory." in ui.forget(id=id).text
    assert holders(bare.store, "Zanzibar") == []
    after = ui.get()
    assert after.titles == [DECISION] and "secret-branch" not in after.html
    assert "forgotten already" in ui.get("forget", 404, id=id).text


def test_the_preview_names_a_later_answer_that_repeats_the_memory(bare, ui):
    id = keep(bare, "The spare key lies under the flowerpot.", days_ago=1)
    echo = keep(bare, "Where does the spare key lie?", "Under the flowerpot.", session="b")
    preview = ui.get("forget", id=id)
    assert "Forget 1 memory?" in preview.text
    assert f"/memory/{echo}" in preview.main.partition("would stay")[2]


def test_what_came_after_the_preview_is_not_erased_unseen(bare, ui):
    keep(bare, "Zanzibar is the codename.")
    keep(bare, "Zanzibar, in another scope.", scope="name:other")
    preview = ui.post("forget", matching="zanzibar")
    assert "Other scopes hold it in 1 item" in preview.text
    keep(bare, "Book a flight to Zanzibar.")
    again = ui.post("forget/confirm", 409, matching="zanzibar", seen=preview.field("seen"))
    assert "nothing was erased" in again.text and "Forget 2 memories?" in again.text
    assert "2 memories" in ui.get().text


def test_a_conversation_goes_with_its_recording_and_spares_what_it_was_told(machine, ui):
    keep(machine, DECISION)
    ui.post("switches", provider="claude", switch="recording", on=1)
    session = Talk(machine).whole(("The codename is Zanzibar.", "Noted.")).session
    assert DECISION not in ui.get("forget", session=session).text
    ui.forget(session=session)
    assert holders(machine.store, "Zanzibar") == []
    assert ui.get().titles == [DECISION] and "No recordings yet" in ui.get("recordings").text


def test_a_purge_that_is_held_up_is_told_and_tried_again(bare, ui, monkeypatch):
    for module in (runner, purge_rebuild):
        monkeypatch.setattr(module, "LOCK_WAIT", 0.05)
    id = keep(bare, "The codename is Zanzibar.")
    memory = ui.site.memory()
    forgetting.write_tombstones(memory, forgetting.select(memory, ids=[id]))
    with write_lock(bare.store / "projections/lock"):
        eventually(lambda: "files may still hold it" in ui.get("note").text)
    eventually(lambda: "what you forgot" not in ui.get("note").text)
    ui.wait_for_cleanup()
    assert holders(bare.store, "Zanzibar") == []


def test_each_client_has_its_own_two_switches(machine, ui):
    def line(provider):
        return CommandLine(machine)("record", "status", "--provider", provider).strip()

    assert "Memory partly on" in ui.post("switches", provider="codex", switch="memory").html
    ui.post("switches", provider="claude", switch="recording", on=1)
    assert line("codex") == "Lint-AI:OFF | Record:OFF"
    assert line("claude") == "Lint-AI:ON | Record:ON"
    shown = ui.post("switches", provider="codex", switch="memory", on=1)
    assert line("codex") == "Lint-AI:ON | Record:OFF"
    assert shown.all('aria-checked="(.*?)"')[:6] == ["true"] * 3 + ["false", "true", "false"]
    assert "no adapter" in ui.post("switches", 400, provider="vim", switch="memory").text
    assert "two switches" in ui.post("switches", 400, provider="claude", switch="fan").text


def test_in_a_project_without_memory_a_switch_changes_only_itself(ui):
    shown = ui.post("switches", provider="codex", switch="memory", on=1)
    others = ["false"] * (2 * len(PROVIDERS) - 3)
    assert shown.all('aria-checked="(.*?)"') == ["false", "false", "true", *others]


@pytest.mark.parametrize("with_stray_copy", [False, True])
def test_no_trace_is_claimed_only_after_a_check(machine, ui, with_stray_copy):
    CommandLine(machine)("remember", "Project `Denali` starts in March.")
    if with_stray_copy:
        (machine.store / "note (conflict).md").write_text("Project `Denali` starts in March.")
    [seen] = ui.post("forget", matching="Project Denali").all('name="seen" value="(.*?)"')

    pages = [ui.post("forget/confirm", matching="Project Denali", seen=seen)]
    ui.wait_for_cleanup()
    said = "".join(page.html for page in [*pages, ui.get("note")])
    assert ("No trace of it is left" in said) != with_stray_copy
    assert ("note (conflict).md" in said) == with_stray_copy
