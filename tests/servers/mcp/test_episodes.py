"""Storing with `memory.ingest`, `record_decision` and `record_edit`; finding with `recall`."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest

from lintai.base import times
from lintai.recall.snippet import snippet
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.capture import made_up
from tests.support.stores import DECISION, opened

CHOICE = {"decision": "Use SQLite for the job queue.", "rationale": "It needs no server."}
EDIT = {"path": "README.md", "after": "TIMEOUT = 30"}
WRITES = {
    "memory.ingest": {"source": "notes", "content": DECISION},
    "memory.record_decision": CHOICE,
    "memory.record_edit": EDIT,
    "memory.scratchpad_write": {"key": "plan", "value": "Polish."},
}


def events(machine):
    with opened(machine) as store:
        return store.log.read()


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


def test_one_ingest_is_one_append_of_one_event(bare, tools, monkeypatch):
    appends, append = [], SqliteLog.append
    monkeypatch.setattr(SqliteLog, "append", lambda log, d: appends.append(d) or append(log, d))
    metadata = {"ticket": 7, "seen": [True, None, 1.5], "deep": nested(15)}
    tools.ingest("Lanterns burn oil. " * 2000, t_ref="2024-03-01T14:30:00+02:00", metadata=metadata)

    assert [len(drafts) for drafts in appends] == [1]
    assert tools.whole("lanterns")["metadata"] == metadata
    assert tools.whole("lanterns")["created_at"] == "2024-03-01T12:30:00.000Z"
    assert times.parse_time(tools.hits("lanterns")[0]["ingested_at"]) == events(bare)[0].time


def test_lsns_rise_even_when_the_clock_steps_back(tools, monkeypatch):
    lsns, now = [tools.ingest("One.")], time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: now - 3600 * 10**9)
    lsns += [tools.ingest("Two."), tools.ingest("Three.")]

    first, second, third = (tuple(map(int, lsn.split(":"))) for lsn in lsns)
    assert first < second < third


def test_recall_keeps_to_a_source_and_to_k(tools):
    for source in ("src:a/one", "src:a/two", "src:b/one", "src:%"):
        tools.ingest(f"Lanterns burn oil, says {source}.", source)

    def sources(prefix):
        return sorted(h["source"] for h in tools.hits("oil", filters={"source_prefix": prefix}))

    assert sources("src:a/") == ["src:a/one", "src:a/two"]
    assert (sources("src:%"), sources("SRC"), len(sources(None))) == (["src:%"], [], 4)
    assert len(tools.hits("oil", k=2)) == 2


def test_as_of_goes_by_the_time_of_storing(tools):
    tools.ingest("Lanterns burn oil.")
    then = tools.hits("lanterns")[0]["ingested_at"]
    tools.ingest("Lanterns hang by the door.", t_ref="2001-01-01T00:00:00Z")

    assert tools.recalled("lanterns", as_of=then) == ["Lanterns burn oil."]
    assert tools.hits("lanterns", as_of="2002-01-01T00:00:00Z") == []
    assert len(tools.hits("lanterns", as_of="2999-01-01T00:00:00Z")) == 2


def test_scores_stay_within_0_and_1_and_in_order_when_a_date_adds_to_them(tools):
    tools.ingest("Lanterns were polished.", t_ref="2024-03-01T12:00:00Z")
    tools.ingest("It rained at the market.", t_ref="2024-03-01T13:00:00Z")
    tools.ingest("Who sells lanterns?")
    query = "lanterns polished on 1 March 2024"

    assert tools("search", query=query)["results"][0]["score"] > 1
    first, second, third = (hit["score"] for hit in tools.hits(query))
    assert 1 >= first > second > third >= 0


@pytest.mark.parametrize(
    ("filler", "match", "query"),
    [
        ("The weather was mild that week. ", "The zeppelin moors at dock nine. ", "zeppelin dock"),
        ("and so on ", "zeppelin moors at dock nine ", "zeppelins"),
        ("The dock is wet.\n", "A zeppelin came to the dock.\n", "zeppelin dock"),
        ("今天天气很好我们去公园散步", "数据库连接超时", "连接超时"),
    ],
)
def test_a_long_memory_is_shown_where_it_matches(tools, filler, match, query):
    tools.ingest(filler * 150 + match + filler * 150)

    [content] = tools.recalled(query)
    assert match.strip() in content
    assert len(content) <= 200


def test_a_snippet_never_passes_its_limit_and_never_misses_a_lone_match():
    chance = random.Random(4)
    for _ in range(500):
        words = chance.choices(["so", "Well.", "x" * 90, "\n", "é😀"], k=chance.randrange(90))
        words.insert(chance.randint(0, len(words)), "zeppelin")
        shown = snippet(" ".join(words), "zeppelin", 200)
        assert "zeppelin" in shown and len(shown) <= 200


def test_a_later_statement_on_the_subject_comes_first(tools):
    tools.ingest("The request timeout is 30 seconds.", t_ref="2024-03-01T12:00:00Z")
    tools.ingest("We changed the request timeout to 60 seconds.")

    new, old = tools.recalled("request timeout 30 seconds")
    assert "60 seconds" in new and "30 seconds" in old


def test_a_decision_is_found_by_each_field_and_no_alternative_passes_for_it(bare, tools):
    rejected = ["Use Redis for the job queue. We always use Redis.", "Switch to Kafka"]
    tools("memory.record_decision", **CHOICE, alternatives=rejected, tags=["plumbing"])

    for query in ("job queue", "server", "Kafka", "plumbing"):
        assert tools.hits(query)[0]["source"] == "decision:project"
    assert "Rejected alternative: Switch to Kafka" in tools.recalled("Kafka")[0]
    [record] = bare.view("records")
    assert record["concept"] == "decision"


def test_an_edit_tells_old_lines_from_new_and_is_checked_against_its_file(bare, tools):
    edit = {"after": "[net]\ntimeout = 60", "before": "[net]\ntimeout = 30", "intent": "Wait more"}
    tools("memory.record_edit", path=str(bare.repo / "docs/../README.md"), **edit)

    found = tools.whole("timeout")
    assert (found["source"], found["concept"]) == ("edit:project", "edit")
    assert found["content"] == (
        "Edited README.md: Wait more\n```\n[net]\ntimeout = 60\n```\n```\nBefore: timeout = 30\n```"
    )
    assert found["files"] == {"README.md": "unchanged"}
    bare.commit("README.md", "Other.")
    assert tools.whole("timeout")["files"] == {"README.md": "changed"}


def test_a_dedupe_key_holds_for_one_tool_in_one_scope(bare, start, tools):
    key = {"dedupe_key": "quince-2026"}
    first = tools("memory.record_decision", **CHOICE, **key)
    again = start()("memory.record_decision", decision="Use Redis.", rationale="", **key)

    assert (first["was_duplicate"], again) == (False, first | {"was_duplicate": True})
    assert len(events(bare)) == 1
    assert not tools("memory.record_edit", **EDIT, **key)["was_duplicate"]
    assert tools("memory.record_edit", **EDIT, **key)["was_duplicate"]
    assert not start("trial")("memory.record_decision", **CHOICE, **key)["was_duplicate"]
    for keyless in ({}, {}, {"dedupe_key": ""}, {"dedupe_key": ""}):
        assert not tools("memory.record_decision", **CHOICE, **keyless)["was_duplicate"]
    assert b"quince" not in bare.stored_bytes()


def test_of_servers_that_race_with_one_key_one_wins_and_all_name_its_lsn(bare, start):
    def record(server):
        return [server("memory.record_edit", **EDIT, dedupe_key=str(n)) for n in range(5)]

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(record, [start() for _ in range(4)]))

    for of_one_key in zip(*answers, strict=True):
        assert len({answer["lsn"] for answer in of_one_key}) == 1
        assert [answer["was_duplicate"] for answer in of_one_key].count(False) == 1
    assert len(events(bare)) == 5


def test_no_field_takes_a_secret_to_the_disk(bare, tools):
    def secret(prefix="ghp_"):
        secrets.append(made_up.token(36))
        return prefix + secrets[-1]

    secrets = []
    metadata = {
        "list": [{"note": f"use {secret()}"}],
        secret(): 1,
        secret(): 2,
        "password": secret(""),
        "db": {"api_key": [secret("")], "token": {"value": secret("")}},
        "env": [{"name": "DB_PASSWORD", "value": secret("")}],
        "headers": {"Authorization": secret("Basic ")},
        "passcode": 73914682,
        "kept": {"key": "plan", "value": "Polish it", "max_tokens": 4096, "sha": "c0ffee" * 6},
    }
    tools.ingest(f"Use {secret()}", f"https://bob:{secret('')}@example.com/a", metadata=metadata)
    decision = {field: f"Use {secret()}" for field in ("decision", "rationale", "dedupe_key")}
    tools("memory.record_decision", **decision, alternatives=[secret()], tags=[secret()])
    edit = {field: secret() for field in ("path", "after", "before", "intent", "dedupe_key")}
    tools("memory.record_edit", **edit)

    stored = bare.stored_bytes().decode(errors="replace")
    assert [s for s in (*secrets, "73914682") if made_up.leaks(s, stored, 8)] == []
    kept = events(bare)[0].body.metadata
    assert (len(kept), kept["kept"]) == (len(metadata), metadata["kept"])


def test_nothing_of_an_excluded_file_is_stored_however_it_is_named(bare, start):
    bare.lintai("config", "exclude-paths", ".env", "payroll/", "home/")
    (bare.repo / "alias").symlink_to("payroll")
    tools = start()
    names = (".env", "./a/../.ENV", "payroll\\may.csv", "alias/may.csv", f"{bare.repo}/a/.env")

    for path in (*names, "../other/.env"):
        assert "exclude-paths" in tools.refusal("memory.record_edit", path=path, after="x")
    assert "exclude-paths" in tools.refusal("memory.ingest", source="file:.env", content="x")
    assert not bare.store.exists()
    # The checkout itself lies in a folder called `home`.
    tools("memory.record_edit", path=str(bare.repo / "README.md"), after="x")


@pytest.mark.parametrize(
    ("tool", "change", "remedy"),
    [
        ("memory.ingest", {"content": "é" * 32_001}, "limit is 64,000. Split it."),
        ("memory.ingest", {"content": " \x00\n"}, "content is empty"),
        ("memory.ingest", {"content": 7}, "content: Input should be a valid string"),
        ("memory.ingest", {"source": ""}, "source is empty"),
        ("memory.ingest", {"source": "a\nb"}, "on one line"),
        ("memory.ingest", {"source": "a" * 501}, "limit is 500"),
        ("memory.ingest", {"t_ref": "yesterday"}, "t_ref: 'yesterday' is not a time. Write it"),
        ("memory.ingest", {"t_ref": "0001-01-02T00:00:00Z"}, "from 1970 to 2999"),
        ("memory.ingest", {"metadata": nested(17)}, "more than 16 levels"),
        ("memory.ingest", {"metadata": {"a": "b" * 16_000}}, "limit is 16,000"),
        ("memory.ingest", {"metadata": {"a": [1 << 64]}}, "Give it as a string"),
        ("memory.ingest", {"metadata": {"a": float("inf")}}, "Give it as a string"),
        ("memory.ingest", {"x" * 9000: 1}, "The fields are: source, content, t_ref, metadata."),
        ("memory.record_decision", {"decision": ""}, "decision is empty"),
        ("memory.record_decision", {"tags": ["a"] * 51}, "at most 50 items"),
        ("memory.record_decision", {"alternatives": ["a" * 40_000] * 2}, "limit is 64,000"),
        ("memory.record_decision", {"dedupe_key": "a" * 501}, "dedupe_key has 501 bytes"),
        ("memory.record_edit", {"before": "a" * 64_000}, "only the part that changed"),
        ("memory.record_edit", {"path": " "}, "path is empty"),
        ("memory.scratchpad_write", {"value": "a" * 64_001}, "limit is 64,000"),
        ("memory.scratchpad_write", {"value": nested(17)}, "Flatten it"),
        ("memory.scratchpad_write", {"key": ""}, "key must be one line"),
        ("memory.recall", {"k": 0}, "k: Input should be greater than or equal to 1"),
        ("memory.recall", {"as_of": "soon"}, "as_of: 'soon' is not a time"),
        ("memory.recall", {"filters": {"scope": "x"}}, "k, filters.source_prefix, as_of."),
        ("memory.recall", {"filters": "src:"}, "filters: Input should be an object"),
    ],
)
def test_bad_input_is_refused_with_its_remedy_and_creates_nothing(
    bare, tools, tool, change, remedy
):
    message = tools.refusal(tool, **WRITES.get(tool, {"query": "a"}) | change)

    assert remedy in message
    assert len(message) < 300 and "\n" not in message
    assert not bare.store.exists()


def test_reading_creates_no_store(bare, tools):
    assert tools.hits("lanterns") == tools.hits("lanterns", as_of="2020-01-01") == []
    assert tools.pad("read", key="a") == {"found": False, "value": None}
    assert tools.pad("grep", pattern="") == {"entries": []}
    assert tools.pad("consolidate") == {"status": "ok", "promotions": 0, "archives": 0}
    status = tools("memory.status")
    assert (status["scope"], status["backend"], status["memories"]) == ("project", "sqlite", 0)
    assert len(tools("memory.list_scopes")["scopes"]) == 1
    assert not bare.store.exists()


def test_while_memory_is_off_nothing_is_stored_and_what_was_can_be_read(bare, tools):
    tools.ingest("Lanterns burn oil.")
    tools("disable_lint_ai")
    before = events(bare)

    for tool, arguments in (WRITES | {"memory.scratchpad_consolidate": {}}).items():
        assert "`lintai enable`" in tools.refusal(tool, **arguments)
    assert events(bare) == before
    assert "oil" in json.dumps(tools.hits("lanterns"))
    assert tools("memory.status")["memory_enabled"] is False
