"""A replaced revision that shows a secret leaves the database and the teammates' stores too."""

import pytest

from tests.capture.made_up import token
from tests.support.conversation import Conversation
from tests.support.stores import holders

pytestmark = pytest.mark.postgres


def test_a_teammate_loses_the_secret_and_keeps_the_pinned_turn(clone):
    ada, bob, secret = clone("ada"), clone("bob"), token(14)
    talk = Conversation(ada)
    talk.user(f"Try {secret} there.")
    talk.hook("pre-compact")
    [turn] = bob.json("list")["memories"]
    bob.lintai("pin", turn["id"])
    assert holders(bob.store, secret)

    talk.stop(f"The password is {secret}.")

    for machine in (ada, bob, clone("eve")):
        machine.lintai("list")
        machine.lintai("rebuild", "--check")
        shown = machine.json("show", turn["id"])
        assert shown["pinned"] and "Try [redacted] there." in shown["content"]
        assert not holders(machine.store, secret)
