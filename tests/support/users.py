"""Fixtures for the API and the library."""

import uuid

import pytest

from lintai import SyncMemory
from tests.support.serving import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A module's tests share this server, so each needs a `user` of its own."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex}"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture
def memory(folder):
    with SyncMemory.open(folder) as opened:
        yield opened


@pytest.fixture(params=["embedded", "remote"])
def place(request, folder):
    return folder if request.param == "embedded" else request.getfixturevalue("server").url


@pytest.fixture
def either(place):
    with SyncMemory.open(place) as opened:
        yield opened
