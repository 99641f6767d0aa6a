import os
from unittest.mock import patch

import pytest

from tests.servers.ui.visitor import Visitor


@pytest.fixture
def ui(bare):
    """The pages of `bare`'s project, served inside the test's process."""
    with patch.dict(os.environ, bare.env, clear=True), Visitor(bare) as visitor:
        yield visitor
