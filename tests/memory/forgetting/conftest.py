import pytest

from lintai.memory.service import MemoryService
from tests.support.stores import opened


@pytest.fixture
def memory(bare):
    with opened(bare) as store:
        store.create()
        yield MemoryService(store, "claude", {})
