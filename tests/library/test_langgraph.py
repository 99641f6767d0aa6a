import random
import uuid

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.base import GetOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from lintai import LintaiError, SyncMemory
from lintai.langgraph import LintaiStore
from tests.capture import made_up
from tests.support.serving import stored_bytes


@pytest.fixture
def store(memory):
    return LintaiStore(memory)


@pytest.fixture(params=["InMemoryStore", "embedded", "remote"])
def any_store(request, user):
    """LangGraph's own store passes the same tests as ours."""
    if request.param == "InMemoryStore":
        yield InMemoryStore()
        return
    is_remote = request.param == "remote"
    place = (
        request.getfixturevalue("server").url if is_remote else request.getfixturevalue("folder")
    )
    with SyncMemory.open(place) as memory:
        yield LintaiStore(memory, user_id=user)


@tool
def remember(fact: str, config: RunnableConfig) -> str:
    """Saves a fact about the user."""
    get_store().put(("memories", config["configurable"]["user"]), uuid.uuid4().hex, {"text": fact})
    return "Saved."


def agent(store, script, prompts):
    model = GenericFakeChatModel(messages=iter(script))

    def think(state: MessagesState, config: RunnableConfig):
        namespace = ("memories", config["configurable"]["user"])
        found = get_store().search(namespace, query=state["messages"][0].text, limit=1)
        prompts.append("".join(item.value["text"] for item in found))
        return {"messages": model.invoke([SystemMessage(prompts[-1]), *state["messages"]])}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([remember]))
    graph.add_edge(START, "think").add_edge("tools", "think")
    return graph.add_conditional_edges("think", tools_condition).compile(store=store)


@pytest.mark.anyio
@pytest.mark.parametrize("is_remote", [False, True])
async def test_a_graph_remembers_across_runs_and_keeps_users_apart(is_remote, folder, server, user):
    def saying(text, who=user):
        return {"messages": [("user", text)]}, {"configurable": {"user": who}}

    facts = ["Is allergic to peanuts.", "Rides a red bicycle."]
    calls = [{"name": "remember", "args": {"fact": fact}, "id": fact} for fact in facts]
    place, prompts = server.url if is_remote else folder, []
    with SyncMemory.open(place) as memory:
        graph = agent(LintaiStore(memory), [AIMessage("", tool_calls=calls), "Noted."], [])
        assert graph.invoke(*saying("Two things about me."))["messages"][-1].text == "Noted."
    with SyncMemory.open(place) as memory:
        graph = agent(LintaiStore(memory), ["No.", "Red.", "Yes."], prompts)
        graph.invoke(*saying("Can I eat peanut butter?"))
        await graph.ainvoke(*saying("What colour is my bicycle?"))
        await graph.ainvoke(*saying("Can I eat peanut butter?", f"{user}x"))
    assert prompts == [*facts, ""]


def plain(items):
    return sorted((item.namespace, item.key, sorted(item.value.items())) for item in items)


def test_it_behaves_like_langgraphs_own_store(store):
    chance, model = random.Random(3), InMemoryStore()
    namespaces = [("a",), ("a", "b"), ("a", "bc"), ("a", "b", "c"), ("ab",), ("a/b",), ("é", "b")]
    filters = [None, {"n": 1}, {"n": {"$gte": 2}}, {"n": {"$ne": 0}, "in": {"tags": ["x"]}}]
    for _ in range(150):
        namespace, key = chance.choice(namespaces), chance.choice(["k", "K", "k.1", "", "é" * 300])
        value = {"n": chance.randrange(4), "in": {"tags": [chance.choice("xy")]}}
        erases = chance.random() < 0.25
        for each in (store, model):
            each.delete(namespace, key) if erases else each.put(namespace, key, value)
        ours, theirs = (each.get(namespace, key) for each in (store, model))
        assert plain(filter(None, [ours])) == plain(filter(None, [theirs]))
        prefix = chance.choice(namespaces)[: chance.randrange(3)]
        asked = {"filter": chance.choice(filters), "query": chance.choice([None, "x"]), "limit": 99}
        assert plain(store.search(prefix, **asked)) == plain(model.search(prefix, **asked))
    for asked in (
        {},
        {"prefix": ("a", "*")},
        {"suffix": ("b",)},
        {"max_depth": 1},
        {"limit": 2, "offset": 1},
    ):
        assert store.list_namespaces(**asked) == model.list_namespaces(**asked)


def keys(items):
    return [item.key for item in items]


def test_items_come_in_the_order_of_their_creation(any_store):
    for key in "cabdca":
        any_store.put(("n",), key, {"key": key})
    any_store.delete(("n",), "b")
    any_store.put(("n",), "b", {})
    assert keys(any_store.search(("n",))) == [*"cadb"]
    assert keys(any_store.search(("n",), filter={"key": {"$ne": "a"}}, offset=1)) == [*"db"]


def test_filters_compare_numbers_also_in_strings_and_reach_nested_fields(any_store):
    values = {"a": "10", "b": 9, "c": 2.5, "d": "3"}
    for key, n in values.items():
        any_store.put(("n",), key, {"n": n, "gt": {"in": [n]}, "user_id": key})
    for wanted, expected in (
        ({"n": {"$gt": 5}}, "ab"),
        ({"n": {"$gte": "3", "$lt": "10"}}, "bd"),
        ({"n": 10}, ""),
        ({"gt": {"in": (9,)}}, "b"),
        ({"gt": {}, "missing": None, "user_id": "c"}, "c"),
    ):
        assert keys(any_store.search(("n",), filter=wanted)) == [*expected]
    with pytest.raises(ValueError, match="Unsupported operator"):
        any_store.search(("n",), filter={"n": {"$near": 1}})


@pytest.mark.anyio
async def test_a_batchs_reads_come_before_its_writes_and_the_last_write_wins(any_store):
    ops = [PutOp(("n",), "k", {"v": 1}), GetOp(("n",), "k"), SearchOp(("n",))]
    assert await any_store.abatch([*ops, PutOp(("n",), "k", {"v": 2})]) == [None, None, [], None]
    assert any_store.batch([PutOp(("n",), "k", None), GetOp(("n",), "k")])[1].value == {"v": 2}
    assert any_store.get(("n",), "k") is None


def test_a_page_token_comes_back_as_it_was(any_store):
    value = {"next_page_token": made_up.token(40), "continuationToken": made_up.token(40)}
    any_store.put(("n",), "k", value)
    assert [item.value for item in any_store.search(("n",), filter=value)] == [value]


def test_a_filter_applies_before_ranking(store):
    for n in range(130):
        store.put(
            ("n",), str(n), {"text": "Tea, tea, tea." if n else "Cake and tea.", "rare": not n}
        )
    (item,) = store.search(("n",), query="tea", filter={"rare": True})
    assert item.score


def test_agents_of_one_user_keep_their_own_items(memory):
    first, second = (LintaiStore(memory, agent_id=name) for name in "ab")
    for each, text in ((first, "Tea."), (second, "Cake.")):
        each.put(("n",), "k", {"text": text})
    assert [item.value for item in first.search(())] == [{"text": "Tea."}]
    assert memory.forget_user("langgraph", agent_id="a") == 1
    assert (first.list_namespaces(), second.list_namespaces()) == ([], [("n",)])


def test_pages_cover_every_item_once(store):
    for number in range(45):
        store.put(("n",), str(number), {"text": f"Boat {number}" if number % 2 else "Tulip"})
    for query in (None, "boat"):
        pages = [store.search(("n",), query=query, limit=7, offset=at) for at in range(0, 49, 7)]
        assert sorted(int(item.key) for page in pages for item in page) == list(range(45))


def test_an_update_keeps_the_time_of_creation(store):
    store.put(("n",), "k", {"v": 1})
    first = store.get(("n",), "k")
    store.put(("n",), "k", {})
    second = store.get(("n",), "k")
    assert (second.value, second.created_at) == ({}, first.created_at)
    assert second.updated_at > first.updated_at


def test_index_says_what_a_query_can_match(store):
    value = {"title": "Walrus", "body": "Invoice"}
    for key, index in (("all", None), ("title", ["title"]), ("none", False)):
        store.put(("n",), key, value, index=index)

    def matching(query):
        return {item.key for item in store.search(("n",), query=query) if item.score}

    assert (matching("walrus"), matching("invoice")) == ({"all", "title"}, {"all"})


def test_a_secret_is_hidden_by_its_fields_name_too(store, folder):
    store.put(("n",), "login", {"user": "ada", "password": "Zx81-plain"})
    assert store.get(("n",), "login").value == {"user": "ada", "password": "[redacted]"}
    assert b"Zx81-plain" not in stored_bytes(folder)
    with pytest.raises(LintaiError, match="masked"):
        store.search(("n",), filter={"password": "Zx81-plain"})


def test_usual_keys_and_labels_come_back_unchanged(store):
    chance = random.Random(4)
    for _ in range(40):
        id = uuid.UUID(int=chance.getrandbits(128))
        namespace, key = ("token", id.hex), str(id)
        store.put(namespace, key, {"text": "a\r\nb"})
        (item,) = store.search(namespace)
        assert (item.namespace, item.key, item.value) == (namespace, key, {"text": "a\r\nb"})
