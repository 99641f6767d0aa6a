"""A secret does not stay in a revision that an earlier capture stored of a turn."""

import pytest

from lintai.capture.turns.turn_reader import Reader
from lintai.clients import adapter_for
from lintai_events.bodies import Stamp, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id
from lintai_events.recorded import PromptStep, StepRecorded
from lintai_projections.folds import documents
from tests.capture.made_up import token
from tests.support.recordings import Talk
from tests.support.stores import holders, opened

KEY, PASSWORD = token(36), token(14)
TURNS = [
    (f"try {KEY}", "That works."),
    ("Connect to the db.", "What is the database password?"),
    (PASSWORD, f"Connected with {PASSWORD}."),
    ("Rename the widget.", "Renamed it."),
]
STAMP = Stamp(branch="main", revision="a" * 40, files={"db.py": "12345678"})


@pytest.fixture
def old(bare, cli):
    """The ids of the turns, stored as the first release did, and the first one recorded."""
    cli("remember", "Deploy on Fridays.")
    talk, ids, drafts = Talk(bare), [], []
    for request, result in TURNS:
        talk.write(request, result)
    for number, (request, result) in enumerate(TURNS):
        ids.append(digest("claude", prompt_ids(talk)[number]))
        turn = TurnCaptured(
            at=1_700_000_000_000 + number, request=request, result=result, stamp=STAMP
        )
        drafts.append(Draft(turn, event_id(), "project", "claude", talk.path.stem, ids[-1]))
    step = StepRecorded(step=PromptStep(at=1_700_000_000_000, turn=ids[0], text=TURNS[0][0]))
    drafts.append(Draft(step, event_id(), "project", "claude", talk.path.stem, ids[0]))
    with opened(bare) as store:
        store.log.append(drafts)
    return ids


def prompt_ids(talk):
    with talk.path.open("rb") as file:
        reader = Reader(file, adapter_for("claude").translate, 0, 0)
        return [turn.prompt.id for turn in (*reader, reader.last)]


def test_an_import_erases_what_it_replaces_and_keeps_what_happened_to_it(bare, cli, old):
    cli("pin", old[0])
    cli("supersede", old[2], old[1])
    cli("supersede", old[1], old[3])

    assert cli.json("import")["updated"] == len(TURNS)

    assert not holders(bare.store, KEY) and not holders(bare.store, PASSWORD)
    cli("rebuild", "--check")
    with opened(bare) as store:
        turns = store.projections.read(
            lambda read_model: [documents.find(read_model.db, 1, id) for id in old]
        )
        assert len(list(store.log.about("project", [old[3]]))) == 2  # It needed no tombstone.
    assert turns[0].pinned and turns[0].content.startswith("Request: try [redacted]")
    assert [turn.superseded_by for turn in turns] == ["", old[3], old[1], ""]
    assert all(turn.stamp == STAMP for turn in turns)
    again = cli.json("import")
    assert (again["imported"], again["already_present"], again["forgotten"]) == (0, len(TURNS), 0)


def test_a_restore_redacts_the_export_of_an_earlier_release(bare, cli, old):
    other, file = bare.new_repo("other"), bare.home / "export.jsonl"
    cli("export", "--with-recordings", "-o", file)
    assert KEY in file.read_text()

    cli("restore", file, cwd=other)

    assert not holders(other, KEY) and not holders(other, PASSWORD)
    assert "Connected with [redacted]." in cli("show", old[2], cwd=other)


def test_a_checkpoint_goes_only_if_its_outcome_shows_that_it_held_a_secret(machine, cli):
    talk = Talk(machine)
    for request, is_erased in (("Try again.", False), (f"Try {PASSWORD} there.", True)):
        talk.user(request)
        talk.hook("pre-compact")
        talk.stop(f"The password is {PASSWORD if is_erased else token(14)}.")
        cli("list")
        with opened(machine) as store:
            assert bool(store.log.last([Forgotten.__name__])) == is_erased

    assert len(machine.turns()) == 2 and not holders(machine.store, PASSWORD)


def test_an_import_tells_a_forgotten_turn_from_one_in_memory(bare, cli, old):
    cli("import")
    cli("forget", old[3], "--yes")

    assert "Skipped: 3 already in memory, 1 forgotten." in cli("import")
    assert cli.json("import", "--dry-run")["forgotten"] == 1
