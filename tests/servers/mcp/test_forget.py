"""`memory.forget`."""

import pytest

from lintai.memory import forgetting
from lintai_projections.lock import locked
from tests.support.server import ask_listener, eventually
from tests.support.stores import DECISION, QUESTION, opened, recorded_faults


def forget(tools, **target):
    answer = tools("memory.forget", target=target, dry_run=False)
    return answer["status"], answer["matched"], answer["removed"]


def after_the_purge(machine):
    with opened(machine) as store:
        assert forgetting.purge(store)
    return machine.stored_bytes()


def is_pending(machine):
    with opened(machine) as store:
        return forgetting.is_pending(store)


def test_forgetting_previews_until_it_is_confirmed_and_then_leaves_no_trace(bare, tools):
    tools.ingest("Zeppelins moor here.", "src:air/one", metadata={"pilot": "Quillon"})
    tools.ingest("Zeppelins float.", "src:air/two")
    tools.ingest("Lanterns burn oil.", "src:ground")
    target = {"source_prefix": "src:air/"}

    preview = tools("memory.forget", target=target)
    shown = [item["preview"] for item in preview.pop("items")]
    assert sorted(shown) == ["Zeppelins float.", "Zeppelins moor here."]
    assert preview == {"status": "preview", "dry_run": True, "matched": 2, "removed": 0}
    assert len(tools.hits("zeppelins")) == 2
    then = tools.hits("lanterns")[0]["ingested_at"]
    done = tools("memory.forget", target=target, dry_run=False)

    assert "transcript still holds" in done.pop("note")
    assert done == {"status": "deleted", "dry_run": False, "matched": 2, "removed": 2}
    assert tools.hits("zeppelins") == tools.hits("zeppelins", as_of=then) == []
    assert tools.recalled("lanterns") == ["Lanterns burn oil."]
    assert not any(word in after_the_purge(bare) for word in (b"eppelin", b"Quillon", b"src:air"))
    assert forget(tools, **target) == ("not_found", 0, 0)


def test_it_names_the_memories_that_repeat_the_text_and_erases_them_by_a_word(bare, start, tools):
    tools.ingest("The pen test vendor is Quokkadelta.", "first")
    tools.ingest("Ask Quokkadelta for the report.")
    start("trial").ingest("Quokkadelta is elsewhere too.")
    target = {"source_prefix": "first"}

    (repeat,) = tools("memory.forget", target=target)["repeated_in"]
    done = tools("memory.forget", target=target, dry_run=False)

    assert repeat["preview"] == "Ask Quokkadelta for the report."
    assert done["repeated_in"] == [repeat | {"preview": None}] and "matching" in done["note"]
    assert forget(tools, matching="QUOKKADELTA") == ("deleted", 1, 1)
    assert tools.hits("Quokkadelta") == [] and start("trial").hits("Quokkadelta")


def test_an_unknown_id_and_another_scopes_are_not_found(bare, start, tools):
    assert forget(tools, episode_id="0123456789abcdef") == ("not_found", 0, 0)
    assert not bare.store.exists()
    other = start("trial")
    other.ingest("Zeppelins float.")
    id = other.hits("zeppelins")[0]["episode_id"]

    assert forget(tools, episode_id=id) == forget(tools, source_prefix="n") == ("not_found", 0, 0)
    assert forget(other, episode_id=id) == ("deleted", 1, 1)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"target": {}}, "exactly one"),
        ({"target": {"source_prefix": ""}}, "not empty"),
        ({"target": {"source_prefix": "notes", "episode_id": "abcd"}}, "exactly one"),
        ({"target": {"source_prefix": "notes", "scope": "x"}}, "target.scope: Extra inputs"),
        ({"target": {"matching": " "}}, "blank"),
        ({"target": "notes"}, "target.source_prefix, target.episode_id, target.matching, dry_run"),
        ({"target": {"source_prefix": "notes"}, "dry_run": 0}, "valid boolean"),
    ],
)
def test_an_unclear_request_erases_nothing(tools, arguments, remedy):
    tools.ingest("Lanterns burn oil.")

    assert remedy in tools.refusal("memory.forget", **{"dry_run": False} | arguments)
    assert tools.hits("lanterns")


def test_a_retry_does_not_bring_back_a_forgotten_decision_even_one_forgotten_while_off(tools):
    decision = {"decision": "Use zeppelins.", "rationale": "They float.", "dedupe_key": "air"}
    first = tools("memory.record_decision", **decision)
    tools("disable_lint_ai")
    assert forget(tools, source_prefix="decision:") == ("deleted", 1, 1)
    tools("enable_lint_ai")

    assert tools("memory.record_decision", **decision) == first | {"was_duplicate": True}
    assert tools.hits("zeppelins") == []


def test_a_promoted_note_is_forgotten_with_its_drafts(bare, tools):
    for draft in ("Zeppelins flot.", "Zeppelins float."):
        tools.pad("write", key="air", value=draft)
    tools.pad("read", key="air")
    tools.pad("consolidate")

    assert forget(tools, episode_id=tools.hits("zeppelins")[0]["episode_id"]) == ("deleted", 2, 2)
    assert b"eppelin" not in after_the_purge(bare)


def test_working_notes_are_forgotten_by_their_source_and_the_key_can_be_used_again(bare, tools):
    tools.pad("write", key="air", value="Zeppelins flot.")
    tools.pad("write", key="air", value="Zeppelins float.")
    tools.pad("write", key="fuel", value="Oil.")

    assert forget(tools, source_prefix="scratchpad:default/air") == ("deleted", 2, 2)
    assert b"eppelin" not in after_the_purge(bare)
    assert tools.pad("grep", pattern="")["entries"] == [{"key": "fuel", "value": "Oil."}]
    tools.pad("write", key="air", value="Kites.")
    assert tools.pad("read", key="air")["value"] == "Kites."
    bare.lintai("rebuild", "--check")


def test_it_answers_without_waiting_for_a_purge_and_says_that_one_follows(bare, tools):
    tools.pad("write", key="air", value="Zeppelins float.")
    request = {"target": {"source_prefix": "scratchpad:"}, "dry_run": False}
    with locked(bare.store / "projections/purge-lock", 1):
        assert "in the background" in tools("memory.forget", **request)["note"]
        assert not tools.pad("read", key="air")["found"]

    assert "note" not in tools("memory.forget", **request)
    assert b"eppelin" not in after_the_purge(bare)


def test_it_names_other_logs_and_stashes_of_memory_files(bare, tools):
    tools.ingest("Zeppelins float.")
    (bare.store / "log (conflicted copy).db").write_text("anything")
    identity = ("-c", "user.name=Jo", "-c", "user.email=jo@example.com")
    (bare.repo / ".lint-ai").mkdir(exist_ok=True)
    (bare.repo / ".lint-ai/page.md").write_text("Zeppelins float.")
    bare.run("git", *identity, "stash", "-aq")
    (bare.repo / "draft.txt").write_text("Unrelated.")
    bare.run("git", *identity, "stash", "-uq")

    note = tools("memory.forget", target={"matching": "zeppelins"}, dry_run=False)["note"]

    assert "conflicted copy" in note and "stash@{1}" in note and "stash@{0}" not in note


def test_a_server_that_forgets_goes_on_answering_hooks_without_a_fault(machine, talk, serve):
    server = serve().shake_hands()
    server.call("memory.ingest", source="notes", content=DECISION)
    assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)
    server.call("memory.forget", target={"source_prefix": "notes"}, dry_run=False)

    assert ask_listener(talk(), "user-prompt-submit", prompt=QUESTION) == ""
    eventually(lambda: not is_pending(machine))
    assert b"integer cents" not in machine.stored_bytes()
    assert recorded_faults(machine) == []
