"""What `make_fixture` stored, and how to tell that all of it is still there."""

from lintai import Message, SyncMemory
from tests.support.conversation import Conversation


def as_far_as(old, new):
    """The new value without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def memories(documents):
    """Summaries are folded from the others, and may improve."""
    own = (d for d in documents if d["concept"] != "session-summary")
    return sorted(own, key=lambda document: document["doc_id"])


def assert_remembers(machine, stored):
    old = memories(stored["source-documents"])
    assert as_far_as(old, memories(machine.view("source-documents"))) == old
    assert machine.search("Deploys go out on Monday")[0]["content"] == "Ship any day."
    assert machine.search("push to main")[0]["pinned"]
    assert b"Zanzibar" not in machine.stored_bytes()
    assert "integer cents" in Conversation(machine).start()
    machine.lintai("rebuild", "--check")


def assert_remembers_users(folder):
    with SyncMemory.open(folder) as memory:
        memory.add([Message("user", "I am allergic to peanuts.")], user_id="ada", request_id="r1")
        assert len(memory.list(user_id="ada")) == 1
        assert "peanuts" in memory.search("allergic", user_id="ada")[0].content
        assert len(memory.list(user_id="ada", session_id="r1")) == 1
        assert memory.list(user_id="ada", agent_id="any") == []
        assert memory.get("home", user_id="bo").content == "Lives in Lisbon."
