"""Working notes: verbatim, out of recall, and promoted if they were read again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lintai.servers.mcp import binding
from lintai_projections.lock import locked
from tests.capture import made_up

NOT_FOUND = {"found": False, "value": None}


def keys(tools, pattern="", **more):
    return [entry["key"] for entry in tools.pad("grep", pattern=pattern, **more)["entries"]]


def test_a_note_comes_back_exactly_as_it_was_written(start, tools):
    texts = ["", "  two\r\n\trows \n\n", "\x1b[31mred\x00", "копейки 😀\u2028", '{"a": 1}', "7"]
    others = [None, False, 0, -1.5, [], {"z": [1, {"b": None}], "a": "\r"}]
    for value in (*texts, *others):
        tools.pad("write", key="plan", value=value)
        assert repr(start().pad("read", key="plan")) == repr({"found": True, "value": value})

    assert keys(tools) == ["plan"]
    assert tools.pad("read", key="Plan") == NOT_FOUND


@pytest.mark.parametrize(
    ("key", "value", "kept"),
    [
        ("plan", " Use ghp_{}\r\nthen go.\r\n", " Use [redacted]\r\nthen go.\r\n"),
        ("plan", "use\x00ghp_{}", "use [redacted]"),
        ("plan", "ghp_\x00{}", "[redacted]"),
        ("plan", "a <private>{}</private> b", "a [redacted] b"),
        ("db_password", "{}", "[redacted]"),
    ],
)
def test_only_secrets_are_taken_out_of_a_note(bare, tools, key, value, kept):
    secret = made_up.token(36)
    tools.pad("write", key=key, value=value.format(secret))

    assert tools.pad("read", key=key)["value"] == kept
    assert secret.encode() not in bare.stored_bytes()


def test_a_secret_is_refused_as_a_name(tools):
    secret = f"ghp_{made_up.token(36)}"
    for field in ("key", "namespace"):
        message = tools.refusal("memory.scratchpad_write", **{"key": "a", field: secret}, value=1)
        assert message.startswith(f"{field} holds a secret") and secret not in message


def test_grep_takes_a_literal_prefix_within_one_namespace(tools):
    for key in ("plan/b", "plan/a", "plan_c", "my plan", "%"):
        tools.pad("write", key=key, value=1)
    tools.pad("write", key="plan/z", value=2, namespace="other")

    assert keys(tools, "plan/") == ["plan/a", "plan/b"]
    assert (keys(tools, "plan_"), keys(tools, "%"), keys(tools, "p.*")) == (["plan_c"], ["%"], [])
    found = tools.pad("grep", pattern="plan", namespace="other")
    assert found == {"entries": [{"key": "plan/z", "value": 2}]}
    assert tools.pad("read", key="plan/z") == NOT_FOUND


@pytest.mark.parametrize(("notes", "size", "listed"), [(101, 1, 100), (3, 30_000, 2)])
def test_a_long_listing_says_that_it_was_cut(tools, notes, size, listed):
    for number in range(notes):
        tools.pad("write", key=str(number), value="a" * size)

    found = tools.pad("grep", pattern="")
    assert (len(found["entries"]), found["truncated"]) == (listed, True)


def test_notes_stay_out_of_memory_until_those_that_were_read_are_promoted(machine, talk, tools):
    tools.pad("write", key="fuel", value="Lanterns burn oil.")
    tools.pad("write", key="guess", value="Lanterns are red.")
    tools.pad("write", key="fuel", value="Lanterns burn gas.", namespace="other")
    tools.pad("read", key="fuel")
    tools.pad("read", key="fuel", namespace="other")
    assert keys(tools) == ["fuel", "guess"]  # Listing is not reading.
    assert tools.hits("lanterns") == tools("search", query="lanterns")["results"] == []
    assert (tools("list_memories")["memories"], talk().start()) == ([], "")

    assert tools.pad("consolidate") == {"status": "ok", "promotions": 1, "archives": 1}
    [hit] = tools.hits("lanterns")
    assert hit["content"] == "fuel: Lanterns burn oil."
    assert hit["source"] == "scratchpad:default/fuel"
    assert (keys(tools), keys(tools, namespace="other")) == ([], ["fuel"])
    assert tools.pad("consolidate") == {"status": "ok", "promotions": 0, "archives": 0}
    machine.lintai("rebuild", "--check")


def test_a_note_that_was_read_and_revised_is_promoted_as_revised_unless_emptied(tools):
    for key, revised in (("fuel", {"lanterns": "wax"}), ("colour", ""), ("size", None)):
        tools.pad("write", key=key, value="Lanterns, a draft.")
        tools.pad("read", key=key)
        tools.pad("write", key=key, value=revised)

    assert tools.pad("consolidate") == {"status": "ok", "promotions": 1, "archives": 2}
    assert tools.recalled("lanterns") == ['fuel: {"lanterns": "wax"}']


def test_servers_that_race_leave_one_value_for_a_key_and_promote_it_once(start, tools):
    def write(server):
        return [server.pad("write", key=key, value=f"Lantern {id(server)}.") for key in "abc"]

    servers = [start() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, servers))
        assert [tools.pad("read", key=key)["found"] for key in keys(tools)] == [True] * 3
        outcomes = list(pool.map(lambda server: server.pad("consolidate"), servers))

    assert sum(outcome["promotions"] for outcome in outcomes) == len(tools.hits("lantern")) == 3
    assert (sum(outcome["archives"] for outcome in outcomes), keys(tools)) == (0, [])


def test_while_the_fold_is_held_up_no_old_value_passes_for_the_latest(bare, tools, monkeypatch):
    tools.ingest("Lanterns burn oil.")
    tools.pad("write", key="plan", value="old")
    tools.pad("write", key="plan", value="new")
    with monkeypatch.context() as patch, locked(bare.store / "projections/lock", 1):
        patch.setattr(binding, "FOLD_TIMEOUT_SECONDS", 0.1)
        assert "Try again" in tools.refusal("memory.scratchpad_read", key="plan")
        assert tools("memory.recall", query="lanterns")["projection_lag"] == 2

    assert tools.pad("read", key="plan")["value"] == "new"
