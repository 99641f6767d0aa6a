"""The pages of one checkout, while another writes to the same PostgreSQL log."""

import pytest

from tests.servers.ui.visitor import Visitor
from tests.support.command_line import CommandLine
from tests.support.machine import Machine
from tests.support.waiting import eventually

pytestmark = pytest.mark.postgres
NOTE = "The codename is Zanzibar."


def test_it_follows_a_teammate_and_tells_of_an_erasure_that_is_owed(
    bare, tmp_path, cluster, database
):
    teammate = Machine(tmp_path / "teammate", bare.env["TMPDIR"])
    for machine in (bare, teammate):
        machine.git("remote", "add", "origin", "git@example.com:acme/shop.git")
        machine.env["LINT_AI_STORAGE"] = database
        CommandLine(machine)("enable")
    with Visitor(bare, bare.env) as ui:
        assert ui.get().titles == []
        id = CommandLine(teammate).json("remember", NOTE)["id"]
        eventually(lambda: ui.get().titles == [NOTE])
        cluster.crash()
        assert "kept here" in ui.post("note", text="A note of mine.").text
        assert "cannot be used" in ui.post(f"memory/{id}/correct", 503, text="It is Oslo.").text
        assert ui.get().titles == ["A note of mine.", NOTE]
        ui.forget(id=id)
        assert "has not reached the shared log yet" in ui.get().text
