import pytest

RULE = "Always squash merge pull requests."


@pytest.fixture
def later_briefing(talk, said):
    def briefing():
        for number, animal in enumerate(["otter", "heron", "lynx", "ibis", "newt", "vole"]):
            said(f"Draw the {animal} icon.", f"Drew the {animal} icon.", days=6 - number)
        return talk().start()

    return briefing


def test_a_standing_rule_is_told_once_however_many_conversations_ago(said, later_briefing):
    said(RULE, days=40)
    said(RULE + " Got that?", days=30)
    told = later_briefing()
    assert told.count(RULE) == 1 and "vole" in told


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't touch the zebra tests.",
        "The zebra job never finishes.",
        "The zebra page is always slow on Mondays.",
        "Never mind the zebra.",
    ],
)
def test_an_old_order_or_complaint_is_no_rule(said, later_briefing, prompt):
    said(prompt, days=40)
    assert "zebra" not in later_briefing()
