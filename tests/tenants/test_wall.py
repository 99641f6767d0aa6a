"""A user's answers depend on that user's documents, and on nothing else."""

import random

import numpy as np
import pytest

from lintai import SyncMemory
from lintai.tenants import tenant_index, tenant_index_cache
from lintai.tenants.columns import leaders
from lintai.tenants.tenant_store import open_store

WORDS = "harbour boat garden tulip piano violin river bridge coffee lemon tiger engine".split()  # noqa: SIM905
QUERIES = [*WORDS, "boat by the bridge", "piano coffee tiger", "lemon on 2 March 2026", "Ada"]
MARCH = 1_772_323_200_000


def talk(chance, count, longest=9):
    """Few words, so that scores tie and far more match than are candidates."""
    return [
        {
            "role": "user",
            "name": chance.choice(["Ada", "Bo"]),
            "content": " ".join(chance.choices(WORDS, k=chance.randint(1, longest))),
            "timestamp": MARCH + chance.randrange(5) * 86_400_000,
        }
        for _ in range(count)
    ]


def answers(memory):
    found = [memory.search(query, user_id="me", top_k=20) for query in QUERIES]
    assert all(len(results) == 20 for results in found)
    return [[(result.content, result.score) for result in results] for results in found]


def test_other_users_change_neither_results_nor_scores(tmp_path):
    chance = random.Random(1)
    mine = [(f"s{number % 7}", talk(chance, 30)) for number in range(45)]
    with SyncMemory.open(tmp_path / "alone") as alone, SyncMemory.open(tmp_path / "all") as shared:
        for number, (session, messages) in enumerate(mine):
            alone.add(messages, user_id="me", session_id=session)
            shared.add(talk(chance, 20, 60), user_id=f"other {number % 3}", session_id=session)
            for part in (messages[:7], messages[7:]):
                shared.add(part, user_id="me", session_id=session)
                shared.search("boat", user_id="me")
        expected = answers(alone)
        assert answers(shared) == expected
        shared.forget_user("other 0")
        assert answers(shared) == expected
    with SyncMemory.open(tmp_path / "all") as purged:
        assert answers(purged) == expected


def test_a_user_who_was_kept_in_memory_answers_like_one_loaded_afresh(memory, monkeypatch):
    chance = random.Random(2)
    ids = [*memory.add(talk(chance, 150), user_id="me", session_id="s").ids]
    for _ in range(8):
        answers(memory)
        ids += memory.add(talk(chance, 3), user_id="me", session_id="s").ids
        memory.supersede(*chance.sample(ids, 2), user_id="me")
    kept = answers(memory)
    monkeypatch.setattr(tenant_index_cache, "MAX_BYTES", 0)
    memory.add("Another user's search takes the room.", user_id="other")
    memory.search("room", user_id="other")
    assert answers(memory) == kept


def test_documents_that_are_indexed_and_counted_in_groups_rank_the_same(folder, monkeypatch):
    with SyncMemory.open(folder) as memory:
        memory.add(talk(random.Random(3), 80, 400), user_id="me", session_id="s")
        expected = answers(memory)
    monkeypatch.setattr(tenant_index, "GROUP_TERMS", 700)
    with SyncMemory.open(folder) as memory:
        assert answers(memory) == expected


@pytest.mark.parametrize("size", [0, 5, 61, 1024, 1025, 5000])
def test_leaders_hold_the_greatest_values_and_their_equals(size):
    chance = np.random.default_rng(size)
    for top in (2, 40, 10_000):
        values = chance.integers(0, top, size) * (chance.random(size) < chance.random())
        cut = max(np.sort(values)[-60] if size >= 60 else 0, 1)
        found = leaders(values, 60)
        assert set(np.flatnonzero(values >= cut)) <= set(found)
        assert values[found].all()


def test_envelopes_hold_no_identifier_of_a_caller(memory, folder):
    memory.add("Hello.", user_id="lovelace", session_id="monday", request_id="first")
    store = open_store(folder)
    envelopes = [(e.id, e.scope, e.session, e.subject) for e in store.log.read()]
    store.close()
    assert envelopes
    assert not [word for word in ("lovelace", "monday", "first") if word in str(envelopes)]
