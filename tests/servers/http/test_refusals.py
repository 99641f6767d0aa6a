import json
import socket
import subprocess
from contextlib import ExitStack, closing

import pytest
from starlette.datastructures import Headers

from lintai.base.errors import LintaiError, Refused
from lintai.servers.http.access import access_for
from lintai.servers.http.routes import MAX_IN_FLIGHT
from lintai.tenants.schemas import MAX_BODY_BYTES, MAX_CONTENT_CHARS, MAX_MESSAGES
from tests.capture import made_up
from tests.support.machine import SCRIPTS
from tests.support.server import eventually
from tests.support.serving import environment, serving

HELLO = {"role": "user", "content": "Hello."}
SEARCH = {"user_id": "u", "query": "hello"}


def add(*messages, **fields):
    names = {"user_id": "refused", "session_id": "s", "request_id": "r"}
    return "/add", names | {"messages": [HELLO, *messages]} | fields


def upsert(**fields):
    return "/upsert", {"user_id": "refused", "document": {"doc_id": "d", "content": "c"} | fields}


BAD = [
    ("user_id", ("/search", {"query": "q"})),
    ("user_id", add(user_id="")),
    ("user_id", add(user_id=7)),
    ("user_id", add(user_id="x" * 257)),
    ("user_id", add(user_id="a\ud83d")),
    ("request_id", add(request_id="a\0b")),
    ("messages", add(messages=[])),
    ("messages", add(messages=[HELLO] * (MAX_MESSAGES + 1))),
    ("messages[1]", add("text")),
    ("messages[1].role", add(HELLO | {"role": "robot"})),
    ("messages[1].content", add(HELLO | {"content": 7})),
    ("messages[1].content[0].type", add(HELLO | {"content": [{"text": "Hi."}]})),
    ("messages[1].content[0].text", add(HELLO | {"content": [{"type": "text", "text": 7}]})),
    ("messages[1].user_id", add(HELLO | {"user_id": "other"})),
    ("messages[1].metadata", add(HELLO | {"metadata": {"n": 2**80}})),
    ("metadata", add(*[HELLO] * 20, metadata={"a": "x" * 1_000_000})),
    ("run_id", add(run_id="other")),
    ("infer", add(infer=True)),
    ("app_id", ("/search", SEARCH | {"app_id": "a"})),
    ("filters.n.$near", ("/search", SEARCH | {"filters": {"n": {"$near": 1}}})),
    ("filters", ("/search", SEARCH | {"filters": {str(n): n for n in range(101)}})),
    ("since", ("/search", SEARCH | {"since": "2026-03-01"})),
    ("order", ("/list", {"user_id": "u", "order": "best"})),
    ("doc_id", ("/delete", {"user_id": "u"})),
    ("doc_id", ("/delete", {"user_id": "u", "doc_id": None, "agent_id": "a"})),
    ("doc_id", ("/delete-user", {"user_id": "u", "doc_id": "d"})),
    ("document.session", upsert(session="s")),
    ("messages[1].content", add(HELLO | {"content": "x" * (MAX_CONTENT_CHARS + 1)})),
    ("messages[1].timestamp", add(HELLO | {"timestamp": "yesterday"})),
    ("messages[1].timestamp", add(HELLO | {"timestamp": "2026-03-01T10:00:00"})),
    ("messages[1].timestamp", add(HELLO | {"timestamp": "9999-12-31T23:59:59-23:00"})),
    ("messages[1].timestamp", add(HELLO | {"timestamp": 10**400})),
    ("messages[1].timestamp", add(HELLO | {"timestamp": float("nan")})),
    ("messages[1].expires_at_ms", add(HELLO | {"expires_at_ms": 2**70})),
    ("options", add(options=json.loads("[" * 40 + "]" * 40))),
    ("top_k", ("/search", SEARCH | {"top_k": 0})),
    ("max_chars", ("/search", SEARCH | {"max_chars": "many"})),
    ("document.metadata", upsert(metadata={"n": 2**80})),
    ("document.doc_id", upsert(doc_id=f"ghp_{made_up.token(36)}")),
    ("replacement_id", ("/supersede", {"user_id": "u", "old_id": "a"})),
]


@pytest.mark.parametrize(("field", "sent"), BAD, ids=[field for field, _ in BAD])
def test_bad_input_names_the_field_and_stores_nothing(server, field, sent):
    answer = server.post(sent[0], **sent[1])
    assert (answer.status, answer.body["field"]) == (422, field)
    assert answer.body["detail"].startswith(field)
    assert len(answer.body["detail"]) < 200
    assert server.ok("/list", user_id="refused") == {"data": []}


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"null", b"\xff\xfe{", b"[" * 200_000, b"1" * 5000], ids=len
)
def test_a_body_that_is_no_json_object_is_refused(server, body):
    answer = server.send("POST", "/search", body)
    assert (answer.status, answer.body["field"]) == (422, "body")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_is_read(server, encoding):
    assert server.send("POST", "/search", json.dumps(SEARCH).encode(encoding)).status == 200


def test_a_body_that_is_declared_too_large_is_refused_unread(server):
    declared = {"Content-Length": str(MAX_BODY_BYTES + 1)}
    assert server.send("POST", "/add", b"{", declared).status == 413


def test_a_chunked_body_is_refused_once_it_is_too_large(server):
    assert server.send("POST", "/add", iter([b" " * (1 << 20)] * 17)).status == 413
    assert server.send("POST", "/search", iter([json.dumps(SEARCH).encode()])).status == 200


def test_unknown_routes_and_methods_get_json(server):
    assert server.send("GET", "/nothing").status == 404
    answer = server.send("GET", "/add")
    assert (answer.status, answer.headers["Allow"]) == (405, "POST")
    assert "openapi.json" in answer.body["detail"]


def test_overload_gets_429_with_retry_after_and_passes(server):
    unfinished = b"POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
    with ExitStack() as stack:
        for _ in range(MAX_IN_FLIGHT):
            connection = socket.create_connection(("127.0.0.1", server.port))
            stack.enter_context(connection).sendall(unfinished)
        eventually(lambda: server.metric("lintai_requests_in_flight") == MAX_IN_FLIGHT)
        answer = server.post("/search", **SEARCH)
        assert (answer.status, answer.headers["Retry-After"]) == (429, "1")
        assert server.send("GET", "/health").status == 200
    eventually(lambda: server.post("/search", **SEARCH).status == 200)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "example.com", "Origin": "http://example.com"},
    ],
    ids=str,
)
def test_a_foreign_origin_or_host_is_refused(server, headers):
    answer = server.post("/search", headers, **SEARCH)
    assert answer.status == 403
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert server.send("GET", "/metrics", None, headers).status == 403


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "[::1]:8080", "127.0.0.1:8080"])
def test_loopback_names_pass(server, host):
    assert server.post("/search", {"Host": host}, **SEARCH).status == 200


@pytest.mark.parametrize("variable", ["LINT_AI_SERVER_TOKEN", "SERVER_TOKEN"])
def test_a_token_that_is_set_is_needed(tmp_path, variable):
    token = made_up.token()
    with serving(tmp_path, **{variable: token}) as server:
        for value in (f"Bearer {token}", f"token {token}", token):
            assert server.post("/search", {"Authorization": value}, **SEARCH).status == 200
        behind_proxy = {"X-Api-Key": token, "Host": "memory.example.com"}
        assert server.post("/search", behind_proxy, **SEARCH).status == 200
        for wrong in ({}, {"X-Api-Key": token[:-1]}, {"Authorization": "Bearer é"}):
            answer = server.post("/search", wrong, **SEARCH)
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert server.send("GET", "/metrics").status == 401
        assert server.send("GET", "/health").status == 200


@pytest.mark.parametrize("bind", ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "example.com:80"])
def test_another_address_needs_a_token_or_the_flag(bind):
    with pytest.raises(LintaiError, match="--allow-unauthenticated"):
        access_for(bind, None, False)
    access_for(bind, None, True).check(Headers({"host": "memory.example.com"}))
    with pytest.raises(Refused, match="token"):
        access_for(bind, "set", True).check(Headers({"host": "memory.example.com"}))


@pytest.mark.parametrize("bind", ["8080", ":8080", "localhost", "localhost:99999", "::1:80"])
def test_a_malformed_address_is_explained(bind):
    with pytest.raises(LintaiError, match=r"like 127\.0\.0\.1:8080"):
        access_for(bind, None, False)


def test_an_empty_token_is_not_taken_for_none():
    with pytest.raises(LintaiError, match="empty"):
        access_for("127.0.0.1:8080", "", False)


def lintai_http(home, *flags):
    options = {"env": environment(home, COLUMNS="200"), "capture_output": True, "text": True}
    return subprocess.run([SCRIPTS / "lintai", "http", *flags], timeout=60, **options)


def test_the_default_address_is_loopback(tmp_path):
    assert "127.0.0.1:8080]" in lintai_http(tmp_path, "--help").stdout


def test_a_taken_port_or_a_bad_folder_gets_one_line(tmp_path):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        busy = lintai_http(tmp_path, "--bind", f"127.0.0.1:{taken.getsockname()[1]}")
    (tmp_path / "file").touch()
    misplaced = lintai_http(tmp_path, "--bind", "127.0.0.1:0", "--index", tmp_path / "file")
    for done, cause in ((busy, "Change --bind"), (misplaced, "as a folder")):
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert cause in done.stderr
