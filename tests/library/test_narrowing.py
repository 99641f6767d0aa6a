"""A field that narrows always narrows, in a search, a context, a list and a deletion alike."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from lintai import LintaiError, Memory, Message, SourceDocument, SyncMemory
from lintai.tenants import field_index
from tests.capture import made_up
from tests.support.serving import stored_bytes

MARCH = 1_772_323_200_000
NARROWINGS = [
    ({"session_id": "monday"}, "ab"),
    ({"run_id": "friday"}, "c"),
    ({"session_id": "monday", "run_id": "friday"}, ""),
    ({"agent_id": "chef"}, "ad"),
    ({"agent_id": "nobody"}, ""),
    ({"since": MARCH + 2}, "cd"),
    ({"until": datetime.fromtimestamp(MARCH / 1000, UTC)}, "a"),
    ({"filters": {"topic": "food"}}, "abd"),
    ({"filters": {"agent_id": "coach"}}, "b"),
    ({"filters": {"team": "core"}}, "d"),
    ({"session_id": "monday", "agent_id": "chef", "filters": {"stars": {"gte": 4}}}, "a"),
]


def fill(memory, user):
    """Returns the letters of four memories by their ids."""
    said = [
        Message("user", "I love tea a.", timestamp=MARCH, metadata={"stars": 5}),
        Message("user", "I love tea b.", timestamp=MARCH + 1, agent_id="coach"),
    ]
    labels = {"session_id": "monday", "agent_id": "chef", "metadata": {"topic": "food"}}
    ids = memory.add(said, user_id=user, **labels).ids
    later = [Message("user", "I love tea c.", timestamp=MARCH + 2)]
    ids += memory.add(later, user_id=user, run_id="friday").ids
    labels = {"agent_id": "chef", "metadata": {"topic": "food"}, "filters": {"team": "core"}}
    document = SourceDocument(doc_id="d", content="Tea d.", timestamp=MARCH + 3, **labels)
    memory.upsert(replace(document, pinned=True), user_id=user)
    return dict(zip((*ids, "d"), "abcd", strict=True))


def test_every_read_gives_just_what_passes(either, user):
    letters = fill(either, user)
    fill(either, f"other-{user}")
    for narrowing, expected in NARROWINGS:
        found = either.search("tea", user_id=user, **narrowing)
        assert "".join(sorted(letters[result.id] for result in found)) == expected, narrowing
        listed = either.list(user_id=user, order="oldest", **narrowing)
        assert "".join(letters[document.doc_id] for document in listed) == expected, narrowing
        context = either.context("tea", user_id=user, timeout=90, **narrowing)
        assert "".join(own for own in "abcd" if f"ea {own}." in context) == expected, narrowing
    (found,) = either.search("tea", user_id=user, filters={"stars": 5})
    assert (found.agent_id, found.metadata) == ("chef", {"topic": "food", "stars": 5})


def test_a_deletion_erases_just_what_passes(memory):
    others = fill(memory, "other")
    for number, (narrowing, expected) in enumerate(NARROWINGS):
        letters = fill(memory, user := f"user {number}")
        assert memory.forget_user(user, **narrowing) == len(expected), narrowing
        left = {letters[document.doc_id] for document in memory.list(user_id=user)}
        assert left == set("abcd") - set(expected), narrowing
    assert len(memory.list(user_id="other")) == len(others)


def test_one_memory_or_the_expired_are_erased_only_if_they_pass(either, user):
    fill(either, user)
    assert not either.forget("d", user_id=user, agent_id="coach")
    assert either.forget("d", user_id=user, agent_id="chef")
    for agent in ("chef", "coach"):
        either.add([Message("user", "Gone.", expires_at_ms=1)], user_id=user, agent_id=agent)
    assert [either.expire(user_id=user, agent_id="chef"), either.expire(user_id=user)] == [1, 1]


@pytest.mark.parametrize(
    "narrowing",
    [
        {"session_id": None},
        {"agent_id": ""},
        {"filters": {}},
        {"filters": {"AND": []}},
        {"filters": {"OR": [{}]}},
        {"filters": {"user_id": "u"}},
        {"filters": {"n": {"between": [1, 2], "gt": 0}}},
        {"sesion_id": "monday"},
    ],
    ids=str,
)
def test_a_deletion_with_an_empty_or_unknown_narrowing_erases_nothing(memory, narrowing):
    memory.add("Tea.", user_id="u")
    with pytest.raises(LintaiError, match=f"^{next(iter(narrowing))}"):
        memory.forget_user("u", **narrowing)
    assert len(memory.list(user_id="u")) == 1


def test_a_narrow_search_fills_top_k_however_many_others_match_better(memory):
    memory.add([Message("user", "Tea, tea, tea.")] * 600, agent_id="loud", session_id="s")
    said = [Message("user", f"Cake, scones, jam and some tea, no. {n}.") for n in range(12)]
    quiet = memory.add(said, agent_id="quiet", metadata={"kind": "menu"}, session_id="s").ids
    for narrowing in ({"agent_id": "quiet"}, {"filters": {"kind": "menu"}}):
        found = {result.id for result in memory.search("tea", **narrowing)}
        assert len(found) == 10 and found < set(quiet)


def test_a_replacement_outside_the_narrowing_is_not_lifted_into_it(memory):
    (old,) = memory.add("I live in Lisbon.", agent_id="a").ids
    memory.add([Message("user", "I live in Porto.", supersedes_id=old)], agent_id="b")
    assert memory.search("Lisbon", agent_id="a") == []
    assert memory.context("Where do I live?", agent_id="a", timeout=90) == ""


def test_a_revision_moves_a_document_and_a_corrected_message_keeps_its_labels(memory):
    for group in ("first", "second"):
        memory.upsert(SourceDocument(doc_id="d", content="Tea.", group_id=group, agent_id=group))
        assert memory.search("tea", session_id=group, agent_id=group)
    assert memory.search("tea", session_id="first") == memory.list(agent_id="first") == []
    (id,) = memory.add("It is red.", session_id="s", agent_id="a", metadata={"n": 1}).ids
    memory.upsert(SourceDocument(doc_id=id, content="It is blue."))
    assert memory.forget_user("default", session_id="s", agent_id="a", filters={"n": 1}) == 1


def test_ids_that_are_stored_masked_are_still_told_apart(memory, folder):
    first, second = (f"ghp_{made_up.token(36)}" for _ in range(2))
    ids = [memory.add("Tea.", session_id=own, agent_id=own).ids for own in (first, second)]
    assert first.encode() not in stored_bytes(folder)
    for field in ("session_id", "agent_id"):
        assert tuple(found.id for found in memory.search("tea", **{field: second})) == ids[1]


def test_a_filter_on_a_masked_value_is_refused_and_not_answered_with_nothing(memory, tmp_path):
    secret = {"password": "Zx81-plain"}
    memory.add("Tea.", metadata=secret)
    with pytest.raises(LintaiError, match=r"filters\.password: .* masked"):
        memory.list(filters=secret)
    with SyncMemory.open(tmp_path / "plain", redact=False) as plain:
        plain.add("Tea.", metadata=secret)
        assert len(plain.list(filters=secret)) == 1


VALUES = [1, 1.0, 2.5, "10", True, None, "2026-03-01", "Green Tea", ["tea", 1], {"in": 1, "b": 2}]


@pytest.mark.parametrize(
    ("wanted", "places"),
    [
        (1, [0, 1]),
        (True, [4]),
        (None, [5, 10]),
        (["tea", 1], [8]),
        ({"b": 2}, [9]),
        ({"$fields": {"in": 1}}, [9]),
        ({"$eq": {"b": 2, "in": 1}}, [9]),
        ({"ne": 1}, [2, 3, 4, 5, 6, 7, 8, 9, 10]),
        ({"$gt": 1}, [2, 3]),
        ({"gte": "1", "lt": 10}, [0, 1, 2]),
        ({"gt": "2026-02-28", "lte": "2026-03-01"}, [6]),
        ({"in": [2.5, "10", "x"]}, [2, 3]),
        ({"nin": [1, None], "exists": True}, [2, 3, 4, 6, 7, 8, 9]),
        ({"exists": False}, [5, 10]),
        ({"contains": "Tea"}, [7]),
        ({"contains": 1}, [8]),
        ({"icontains": "TEA"}, [7, 8]),
    ],
    ids=str,
)
def test_each_operator(server, user, wanted, places):
    said = [Message("user", "Tea.", metadata={"v": value}) for value in VALUES]
    with SyncMemory.open(server.url) as memory:
        ids = memory.add([*said, Message("user", "Tea.")], user_id=user).ids
        listed = memory.list(user_id=user, filters={"v": wanted}, order="oldest")
    assert [ids.index(document.doc_id) for document in listed] == places


def test_filters_agree_with_plain_python_while_documents_change(memory, monkeypatch):
    monkeypatch.setattr(field_index, "MAX_COLUMNS", 2)
    chance, stored = random.Random(5), {}
    tests = [
        ({"OR": [{"n": 1}, {"day": {"gt": "d5"}}]}, lambda m: m["n"] == 1 or m["day"] > "d5"),
        ({"NOT": [{"n": 0}, {"n": 2}]}, lambda m: m["n"] not in (0, 2)),
        ({"AND": [{"day": {"lte": "d3"}}]}, lambda m: m["day"] <= "d3"),
        ({"tags": {"contains": "x"}}, lambda m: "x" in m["tags"]),
    ]
    for _ in range(60):
        id, day = f"doc{chance.randrange(15)}", f"d{chance.randrange(99)}"
        stored[id] = {"n": chance.randrange(4), "day": day, "tags": chance.sample("xyz", 2)}
        memory.upsert(SourceDocument(doc_id=id, content="Tea.", metadata=stored[id]))
        if chance.random() < 0.1:
            memory.forget(id)
            del stored[id]
        filters, holds = chance.choice(tests)
        expected = {id for id, metadata in stored.items() if holds(metadata)}
        assert {found.id for found in memory.search("tea", top_k=99, filters=filters)} == expected


@pytest.mark.anyio
async def test_the_async_form_narrows_too(place, user):
    async with Memory.open(place) as memory:
        labels = {"user_id": user, "run_id": "r", "agent_id": "a"}
        (id,) = (await memory.add("I love tea.", metadata={"n": 1}, **labels)).ids
        await memory.pin(id, user_id=user)
        await memory.unpin(id, user_id=user)
        history = await memory.history(id, user_id=user)
        assert [entry.event for entry in history] == ["added", "pinned", "unpinned"]
        for n, count in ((2, 0), (1, 1)):
            narrowing = {"filters": {"n": n}, **labels}
            assert len(await memory.search("tea", **narrowing)) == count
            assert len(await memory.list(**narrowing)) == count
            assert (await memory.context("tea", timeout=90, **narrowing)).count("tea") == count
        assert not await memory.forget(id, user_id=user, agent_id="b")
        assert await memory.forget_user(user, agent_id="b") == 0
