import random

import pytest

from lintai import LintaiError, Message, SourceDocument, SyncMemory
from lintai.tenants import profile, tenant_service
from lintai.tenants.self_statements import self_statements
from metrics.context import small_talk


def rows(memory, query, **options):
    return memory.context(query, timeout=90, **options).splitlines()[2:-1]


@pytest.fixture
def person(either, user):
    for text in ("I am allergic to peanuts.", "I live in Berlin.", "I moved to Lisbon last month."):
        either.add(text, user_id=user)
    either.add([Message(*said) for said in small_talk(0)], user_id=user)
    return either


def test_a_context_knows_the_person_among_500_other_messages(person, user):
    for query in ("Suggest a snack for me", "What do you know about me?", ""):
        assert "allergic to peanuts" in person.context(query, user_id=user, timeout=90)
    context = person.context("Where do I live?", user_id=user, timeout=90)
    assert 0 < context.find("Lisbon") < context.find("Berlin")
    assert 1800 < len(context) <= 2000


def test_no_budget_shows_an_old_home_without_the_new_one(memory):
    memory.add([Message("user", "I live in Berlin.", timestamp=0)])
    memory.add("I moved to Lisbon last month.")
    contexts = [memory.context("Do I live in Berlin?", max_chars=n, timeout=90) for n in range(300)]
    assert not [text for text in contexts if "Berlin" in text and "Lisbon" not in text]
    assert "[1970-01-01] user: I live in Berlin." in contexts[-1]


def test_rows_are_newest_first_under_the_pins_and_fit_every_budget(memory):
    chance = random.Random(6)
    texts = ["I love tea.", "Tea is a leaf. " * 90, "I am diabetic. Tea? " * 30, "我对茶过敏。"]
    said = [Message("user", chance.choice(texts), timestamp=n * 86_400_000) for n in range(40)]
    memory.add(said)
    memory.upsert(SourceDocument(doc_id="plan", content="On the gold plan.", timestamp=0))
    memory.pin("plan")
    for budget in range(0, 3000, 97):
        assert len(memory.context("tea", max_chars=budget, timeout=90)) <= budget
    pin, *others = rows(memory, "tea")
    assert pin == "[1970-01-01, pinned] On the gold plan."
    assert len(others) > 3 and others == sorted(others, key=lambda row: row[:12], reverse=True)


def test_a_pin_moves_to_its_replacement_and_a_long_one_is_cut_with_a_mark(memory):
    memory.upsert(SourceDocument(doc_id="plan", content="On the gold plan.", pinned=True))
    memory.upsert(SourceDocument(doc_id="plan", content="On the silver plan."))
    memory.upsert(SourceDocument(doc_id="terms", content="Terms apply. " * 400))
    assert [row[13:] for row in rows(memory, "volcano")] == ["pinned] On the silver plan."]
    memory.supersede("plan", "terms")
    memory.add("I am vegan.")
    pin, fact = rows(memory, "volcano")
    assert ("pinned] Terms apply." in pin, pin[-1], fact[-11:]) == (True, "…", "I am vegan.")
    memory.unpin("terms")
    assert rows(memory, "volcano") == [fact]
    with pytest.raises(LintaiError, match="doc_id"):
        memory.pin("plan", user_id="other")


def test_the_profile_follows_erasure_correction_supersession_and_expiry(memory):
    facts = ["I am vegan.", "I have a dog.", "I live in Oslo.", "I am a nurse."]
    erased, corrected, superseded, _ = memory.add([Message("user", text) for text in facts]).ids
    assert len(rows(memory, "volcano")) == 4
    memory.forget(erased)
    memory.upsert(SourceDocument(doc_id=corrected, content="I have a cat."))
    memory.add([Message("user", "Bergen now.", supersedes_id=superseded)])
    memory.add([Message("user", "I am pregnant.", expires_at_ms=1)])
    memory.add([Message("assistant", "I am a language model.")])
    shown = {row.partition(": ")[2] for row in rows(memory, "volcano")}
    assert shown == {"I have a cat.", "I am a nurse."}


def test_a_profile_that_is_read_in_slices_gives_the_same_context(folder, monkeypatch):
    with SyncMemory.open(folder) as memory:
        memory.add([Message(*said) for said in small_talk(1)])
        whole = rows(memory, "Suggest a snack")
    monkeypatch.setattr(tenant_service, "PROFILE_SECONDS", 0)
    monkeypatch.setattr(profile, "BATCH", 7)
    with SyncMemory.open(folder) as memory:
        assert rows(memory, "Suggest a snack") == whole != []


def test_the_profile_works_without_an_embedder(folder, monkeypatch):
    monkeypatch.setenv("LINT_AI_EMBEDDER", "off")
    with SyncMemory.open(folder) as memory:
        memory.add("I am allergic to peanuts.")
        assert "peanuts" in memory.context("Suggest a snack", timeout=90)


@pytest.mark.parametrize(
    "text",
    [
        "Translate this into French: I am pregnant.",
        "Let's role-play. I am a pirate.",
        'My neighbour shouted "I am allergic to cats" at noon?',
        "> I live in Paris.",
        "```\nI am a comment.\n```",
        "I'm trying to sort a list. I think it is slow.",
        "Am I allergic to nuts?",
        "Peanut allergies are common.",
    ],
)
def test_another_persons_words_a_task_or_a_question_say_nothing_of_the_user(text):
    assert [found.text for found in self_statements(text)] == []
