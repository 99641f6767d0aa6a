import pytest


@pytest.fixture(autouse=True)
def recording(machine, cli):
    """Memory and recording are on."""
    cli("record", "start")


@pytest.fixture
def with_contents(cli):
    cli("config", "recording-contents", "true")
