import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.capture import made_up
from tests.support.server import eventually
from tests.support.serving import serving, stored_bytes


def request(user, *texts, **fields):
    messages = [{"role": "user", "content": text} for text in texts]
    return {"user_id": user, "session_id": "s", "request_id": "r", "messages": messages} | fields


def ids(results):
    return [result["id"] for result in results]


def listed(server, user):
    return server.ok("/list", user_id=user, limit=1000)["data"]


def test_the_next_search_sees_an_add(server, user):
    added = server.ok("/add", **request(user, "I prefer dark mode.", "The cat is called Miso."))
    names = {
        "request_id": "r",
        "user_id": user,
        "session_id": "s",
        "skipped": 0,
        "skipped_parts": 0,
    }
    assert added == {"success": True, "ids": added["ids"], "redactions": 0, **names}
    (found,) = server.search(user, "what is the cat called?", top_k=1)
    assert (found["id"], found["content"]) == (added["ids"][1], "user: The cat is called Miso.")
    assert (found["session_id"], found["role"]) == ("s", "user")
    assert found["score"] > 0


def test_a_user_without_memories_gets_an_empty_list(server, user):
    assert server.ok("/search", user_id=user, query="anything", top_k=5) == {"data": []}


def test_lint_ais_own_fields_are_ignored_and_top_k_is_capped(server, user):
    body = request(user, options={"lang": "en"})
    body["messages"] = [{"role": "user", "content": f"Tea no. {n}"} for n in range(120)]
    server.ok("/add", **body)
    assert len(server.search(user, "tea", top_k=500, options=["a"])) == 100


@pytest.mark.parametrize("route", ["/delete", "/delete-user"])
def test_a_deletion_of_one_session_spares_the_others(server, user, route):
    for session in ("monday", "friday"):
        server.ok("/add", **request(user, "Tea.", "Cake.", session_id=session, request_id=session))
    assert server.ok(route, user_id=user, session_id="monday")["affected"] == 2
    assert [document["group_id"] for document in listed(server, user)] == ["friday"] * 2


def test_a_context_names_the_memory_behind_each_row(server, user):
    added = server.add(user, "I live in Berlin.", "I moved to Lisbon last month.")
    answer = server.ok("/context", user_id=user, query="Where do I live?")
    assert (answer["ids"], answer["context"].count("\n[")) == (added[::-1], 2)


def test_racing_retries_add_once(server, user):
    body = request(user, "Once only.", "And once more.")
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: server.ok("/add", **body), range(24)))
    assert all(answer == answers[0] for answer in answers)
    assert len(listed(server, user)) == 2


def test_of_racing_requests_with_one_id_and_other_content_one_wins(server, user):
    def add(count):
        return server.post("/add", **request(user, *[f"One of {count}."] * count))

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(add, range(1, 9)))
    assert sorted(answer.status for answer in answers) == [200] + [409] * 7
    (winner,) = (answer.body for answer in answers if answer.status == 200)
    assert {found["doc_id"] for found in listed(server, user)} == set(winner["ids"])


def test_a_request_id_is_per_user_and_not_for_other_content(server, user):
    server.ok("/add", **request(user, "First."))
    server.ok("/add", **request(f"other-{user}", "Second."))
    for other in (request(user, "Second."), request(user, "First.", session_id="t")):
        refused = server.post("/add", **other)
        assert (refused.status, refused.body["field"]) == (409, "request_id")


def test_a_retry_after_deletion_adds_nothing(server, user):
    first = server.ok("/add", **request(user, "My locker is number 77."))
    assert server.ok("/delete-user", user_id=user) == {"success": True, "affected": 1}
    eventually(lambda: not server.metric("lintai_purge_pending"))
    assert server.ok("/add", **request(user, "My locker is number 77.")) == first
    assert server.post("/add", **request(user, "Another.")).status == 409
    assert listed(server, user) == []
    assert server.add(user, "A new start.") == ids(server.search(user, "start"))


def test_no_id_of_another_user_works(server, user):
    (theirs,), (mine,) = server.add(f"other-{user}", "Their boat."), server.add(user, "My boat.")
    assert server.ok("/get", user_id=user, doc_id=theirs) == {"data": None}
    assert server.ok("/delete", user_id=user, doc_id=theirs)["affected"] == 0
    for old, new in ((theirs, mine), (mine, theirs)):
        assert server.post("/supersede", user_id=user, old_id=old, replacement_id=new).status == 404
    server.add(user, "My new car.", supersedes_id=theirs)
    server.ok("/delete-user", user_id=user)
    assert ids(server.search(f"other-{user}", "boat")) == [theirs]


def test_a_prefix_of_an_id_deletes_nothing(server, user):
    (id,) = server.add(user, "Keep me.")
    assert server.ok("/delete", user_id=user, doc_id=id[:8])["affected"] == 0


@pytest.mark.parametrize(
    "given", [1_772_375_400_250, 1_772_375_400_250.4, "2026-03-01T16:30:00.25+02:00"]
)
def test_a_timestamp_is_milliseconds_or_rfc_3339(server, user, given):
    server.add(user, "We sailed to Kea.", timestamp=given)
    assert server.search(user, "Kea")[0]["created_at"] == "2026-03-01T14:30:00.250000Z"


def test_superseding_shows_the_replacement_instead(server, user):
    old, new = server.add(user, "I live in Lisbon.", "Moved to Porto.")
    body = {"user_id": user, "old_id": old, "replacement_id": new}
    assert [server.ok("/supersede", **body)["affected"] for _ in range(2)] == [1, 0]
    assert ids(server.search(user, "Lisbon")) == [new]
    (newest,) = server.add(user, "Now it is Braga.", supersedes_id=new)
    assert ids(server.search(user, "Lisbon")) == [newest]


def test_a_message_is_hidden_when_it_expires_and_erased_by_expire(server, user):
    (lasting,) = server.add(user, "The gate is green.")
    deadline = time.time() + 1.5
    (passing,) = server.add(user, "The gate is open.", expires_at_ms=int(deadline * 1000))
    assert passing in ids(server.search(user, "gate")) or time.time() > deadline
    time.sleep(max(deadline - time.time(), 0))
    assert ids(server.search(user, "gate")) == [lasting]
    assert [server.ok("/expire", user_id=user)["affected"] for _ in range(2)] == [1, 0]
    assert ids(server.search(user, "gate")) == [lasting]


def test_deleted_text_leaves_every_file_while_the_server_runs(server, user):
    gone, kept = server.add(user, "Quaxolotl is my ferret.", "Brindlewort is my parrot.")
    assert gone in ids(server.search(user, "Quaxolotl"))
    assert b"Quaxolotl" in stored_bytes(server.index)
    assert [server.ok("/delete", user_id=user, doc_id=gone)["affected"] for _ in "12"] == [1, 0]
    assert gone not in ids(server.search(user, "Quaxolotl ferret"))
    eventually(lambda: not server.metric("lintai_purge_pending"))
    assert b"quaxolotl" not in stored_bytes(server.index).lower()
    assert ids(server.search(user, "Brindlewort")) == [kept]


def test_secrets_are_hidden_and_counted_and_ids_are_not_stored(server, user):
    secret = f"ghp_{made_up.token(36)}"
    body = request(user, f"Deploy with {secret}", request_id="request-zq", session_id=secret)
    assert server.ok("/add", **body)["redactions"] == 2
    assert server.search(user, "deploy")[0]["content"] == "user: Deploy with [redacted]"
    stored = stored_bytes(server.index)
    assert not [text for text in (secret, user, "request-zq") if text.encode() in stored]
    assert not list(server.index.rglob("*.md"))


def test_an_operator_can_turn_redaction_off(tmp_path):
    text = f"Deploy with ghp_{made_up.token(36)}"
    with serving(tmp_path, "--no-redact") as server:
        assert server.ok("/add", **request("u", text))["redactions"] == 0
        assert server.search("u", "deploy")[0]["content"] == f"user: {text}"


def test_lone_surrogates_are_replaced_and_jam_nothing(server, user):
    server.add(user, "before \udc88 walrus \ud83d after", name="Jo\ud83d")
    (found,) = server.search(user, "walrus \udc88")
    assert found["content"] == "user: before \ufffd walrus \ufffd after"
    (later,) = server.add(user, "The narwhal came later.")
    assert ids(server.search(user, "narwhal"))[0] == later


@pytest.mark.parametrize("query", ["用户身份", "校验", "auth"])
def test_chinese_is_found_by_its_parts(server, user, query):
    wanted, _ = server.add(user, "修复用户身份校验，重跑gen-auth后通过", "今天天气很好")
    assert ids(server.search(user, query))[0] == wanted


def test_a_conversation_of_five_megabytes_passes(server, user):
    line = "It rained on the hills and the river rose over the old stone bridge again. "
    body = request(user, *[f"Part {n}. {line * 135}" for n in range(500)], "Finally, a heron.")
    assert len(json.dumps(body)) > 5_000_000
    added = server.ok("/add", **body)
    assert ids(server.search(user, "heron"))[0] == added["ids"][-1]


def test_metrics_count_requests_and_name_no_user(server, user):
    name = 'lintai_requests_total{route="/search",status="200"}'
    before = server.metric(name)
    server.search(user, "anything")
    server.send("GET", f"/{user}")
    assert server.metric(name) == before + 1
    text = server.send("GET", "/metrics").body
    assert "lintai_request_seconds" in {
        family.name for family in text_string_to_metric_families(text)
    }
    assert user not in text
