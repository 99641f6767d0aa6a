"""One node's steps, with another node's write at the worst moment between them."""

import json
from concurrent.futures import Future
from contextlib import ExitStack, closing

import pytest

from lintai.capture.redaction.redactor import Redactor
from lintai.tenants.checking import parse
from lintai.tenants.event_bodies import prepare
from lintai.tenants.tenant_service import Job, Service
from lintai.tenants.tenant_store import open_store

pytestmark = pytest.mark.postgres


@pytest.fixture
def nodes(tmp_path, database):
    with ExitStack() as stack:
        stores = (
            stack.enter_context(closing(open_store(tmp_path / n, online=False))) for n in "ab"
        )
        yield [Service(store, {"LINT_AI_STORAGE": database}) for store in stores]


def catch_up(node):
    node.memory.store.sync()
    while not node.read([]) or node.folded < node.head:
        pass


def write(node, operation, user, **fields):
    request = parse(operation, json.dumps({"user_id": user, **fields}).encode())
    while not node.write([Job(prepare(operation, request, Redactor()), Future(), 0)]):
        pass


def add(node, user):
    messages = [{"role": "user", "content": "The harbour is full."}]
    write(node, "add", user, session_id="s", request_id="r", messages=messages)


def delete(node, user):
    catch_up(node)
    write(node, "delete-user", user)


def test_searches_wait_for_what_another_node_wrote_just_before_our_write(nodes):
    one, two = nodes
    for node in nodes:
        catch_up(node)
    add(one, "ada")
    assert one.required == 0  # Its own is not acknowledged yet.
    add(two, "bob")
    assert two.required >= one.head


def test_a_tombstone_that_comes_with_our_own_write_is_purged(nodes):
    one, two = nodes
    catch_up(one)
    add(one, "ada")
    catch_up(two)
    delete(one, "ada")
    add(two, "bob")
    catch_up(two)
    assert two.maintainer.is_pending


def test_a_tombstone_that_comes_during_a_purge_gets_another(nodes, monkeypatch):
    one, two = nodes
    requests, request = [], two.maintainer.request
    monkeypatch.setattr(two.maintainer, "request", lambda s: requests.append(request(s)))
    for count, user in enumerate(("ada", "bob"), 1):
        catch_up(one)
        add(one, user)
        catch_up(two)
        assert len(requests) == count - 1
        delete(one, user)
        catch_up(two)
        assert len(requests) == count
