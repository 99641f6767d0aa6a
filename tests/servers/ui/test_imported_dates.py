"""A date in the browser view goes by when something was said."""

from tests.support.command_line import CommandLine
from tests.support.conversation import Conversation

JANUARY, FEBRUARY = "Set the gateway timeout to 10 seconds.", "Raise the gateway timeout to 30."
THEN = {"as_of": "2026-02-01"}


def imported(machine, prompt, day, session=None):
    """Returns the ids of the conversation and the turn."""
    conversation, cli = (
        Conversation(machine, None, session, f"{day}T12:00:00Z"),
        CommandLine(machine),
    )
    conversation.write(prompt, "Done.")
    cli("import")
    (turn,) = (r for r in cli.json("search", prompt)["results"] if prompt in r["content"])
    return conversation.session, turn["id"]


def test_every_dated_page_shows_what_had_been_said(bare, ui):
    session, january = imported(bare, JANUARY, "2026-01-10")
    imported(bare, FEBRUARY, "2026-02-20", session)
    pages = {
        "": {},
        "search": {"q": "gateway"},
        "conversation": {"session": session},
        f"memory/{january}": {},
    }
    for path, query in pages.items():
        text = ui.get(path, **query, **THEN).text
        assert "10 seconds" in text and "Raise" not in text, path


def test_only_a_forgotten_memory_may_be_called_forgotten(bare, ui):
    _, january = imported(bare, JANUARY, "2026-01-10")
    _, february = imported(bare, FEBRUARY, "2026-02-20")
    later = ui.get(f"memory/{february}", 404, **THEN).text
    assert "not been said yet" in later and "forgotten" not in later
    CommandLine(bare)("forget", january, "--yes")
    assert "forgotten" in ui.get(f"memory/{january}", 404, **THEN).text


def test_an_open_date_is_folded_again_only_if_an_import_reaches_it(bare, ui):
    imported(bare, JANUARY, "2026-01-10")
    assert len(ui.get(**THEN).titles) == 1
    folders = set(bare.store.glob("projections/*/state.db"))
    imported(bare, FEBRUARY, "2026-02-20")
    assert len(ui.get(**THEN).titles) == 1
    assert set(bare.store.glob("projections/*/state.db")) == folders
    imported(bare, "Move the ledger to Frankfurt.", "2026-01-20")
    assert len(ui.get(**THEN).titles) == 2
