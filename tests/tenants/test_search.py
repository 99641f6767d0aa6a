import pytest

from lintai import Message, SourceDocument, SyncMemory
from lintai.tenants.speaker_labels import leading_name


def ids(results):
    return [result.id for result in results]


def test_expired_messages_do_not_use_up_top_k(memory):
    memory.add([Message("user", "Tea, tea, tea.", expires_at_ms=1)] * 300)
    lasting = memory.add([Message("user", f"I had tea and cake number {n}.") for n in range(5)]).ids
    assert set(ids(memory.search("tea", top_k=5))) == set(lasting)
    assert {document.doc_id for document in memory.list()} == set(lasting)


def test_superseded_messages_do_not_use_up_top_k(memory):
    last = None
    for _ in range(130):
        (last,) = memory.add([Message("user", "Tea, tea, tea.", supersedes_id=last)]).ids
    others = memory.add([Message("user", f"I had tea and cake number {n}.") for n in range(4)]).ids
    assert set(ids(memory.search("tea", top_k=5))) == {last, *others}


def test_a_similar_later_memory_is_not_said_to_change_an_earlier_one(memory):
    memory.add([Message("user", "Refund policy for EU is 14 days", timestamp=1)])
    memory.add("Refund policy for HR expenses is 30 days")
    assert [found.changed_by for found in memory.search("refund policy")] == [(), ()]
    assert "outdated" not in memory.context("refund policy", timeout=90)


def test_an_expired_replacement_is_not_brought_back_by_what_it_replaced(memory):
    (old,) = memory.add("The API request timeout is 30 seconds.").ids
    memory.add([Message("user", "It is 60 seconds.", expires_at_ms=2, supersedes_id=old)])
    assert memory.search("API timeout") == []


def test_deleting_a_replacement_does_not_bring_the_old_one_back(memory):
    (old,) = memory.add("I live in Lisbon.").ids
    (new,) = memory.add([Message("user", "I moved to Porto.", supersedes_id=old)]).ids
    memory.forget(new)
    assert memory.search("Lisbon") == []


def test_a_session_joins_messages_across_adds(memory):
    memory.add([Message("assistant", "What is your favourite dessert?")], session_id="a")
    memory.add("Nine, I think.", session_id="b")
    (answer,) = memory.add("Forty-two, always.", session_id="a").ids
    found = memory.search("favourite dessert")
    assert answer in ids(found)
    assert {result.session_id for result in found} == {"a"}


@pytest.mark.parametrize(
    "said",
    [lambda n, t: Message("user", t, name=n), lambda n, t: Message("user", f"{n}: {t}")],
    ids=["name", "leading"],
)
def test_a_query_that_names_a_speaker_prefers_what_they_said(memory, said):
    for name, text in (("Dana", "I play the oboe."), ("Emil", "I play the drums.")):
        memory.add([said(name, text)])
    for name in ("Dana", "Emil"):
        assert memory.search(f"What does {name} play?")[0].name == name
        assert memory.search(name)[0].name == name
    assert memory.search("oboe")[0].content == f"user: {said('Dana', 'I play the oboe.').content}"


@pytest.mark.parametrize("name", ["Ada", "Mary Jane", "Dr. Müller", "O'Neil", "Анна"])
def test_a_leading_name_is_the_speaker(name):
    assert leading_name(f"{name}: hello") == name


@pytest.mark.parametrize(
    "text",
    ["Note: a", "TODO: a", "KeyError: a", "Next Steps: a", "my plan: a", "Ada:a", "Step 1: a", "A"],
)
def test_a_leading_label_is_no_speaker(text):
    assert leading_name(text) == ""


def test_max_chars_bounds_the_answer_and_keeps_the_matching_lines(memory):
    filler = "Nothing of note happened on the road that day. " * 60
    memory.add(f"{filler}The spare key is under the zebra statue. {filler}")
    memory.add([Message("user", f"A zebra was seen, sighting {n}.") for n in range(4)])
    for limit in (1, 10, 60, 200, 700, 5000):
        found = memory.search("spare key zebra statue", max_chars=limit)
        assert 0 < sum(len(result.content) for result in found) <= limit
    long, *short = memory.search("spare key zebra statue", max_chars=700)
    assert long.truncated
    assert "The spare key is under the zebra statue." in long.content
    assert [result.truncated for result in short] == [False] * 4


def test_a_source_prefix_confines_a_search_however_many_others_match(memory):
    memory.add([Message("user", "Tea, tea, tea.")] * 200)
    for name in ("menu/drinks", "bills/march"):
        memory.upsert(SourceDocument(doc_id=name, source=name, content="Cake, scones and tea."))
    assert ids(memory.search("tea", source_prefix="menu/")) == ["menu/drinks"]
    assert [document.doc_id for document in memory.list(source_prefix="bills")] == ["bills/march"]


@pytest.mark.parametrize("query", ["", "   ", "the", '" OR 1=1 -- \\ (*', "\0"])
def test_a_query_without_a_subject_finds_nothing(memory, query):
    memory.add("The harbour is full.")
    assert memory.search(query) == []


def test_words_alone_serve_when_the_embedder_is_off(folder, monkeypatch):
    monkeypatch.setenv("LINT_AI_EMBEDDER", "off")
    with SyncMemory.open(folder) as memory:
        added = memory.add("The harbour is full.").ids
        assert tuple(ids(memory.search("harbour"))) == added
    monkeypatch.delenv("LINT_AI_EMBEDDER")
    with SyncMemory.open(folder) as memory:
        assert tuple(ids(memory.search("harbor"))) == added
