from lintai.base import fence

STEPS = "\n".join(
    f"{n}. Check gauge {n} of the release, and write down its reading." for n in range(22)
)


def pinned(machine, cli, text):
    id = machine.memory().remember(text).id
    return id, cli.run("pin", id).err


def test_a_pinned_checklist_is_briefed_whole(machine, cli, talk):
    _, warning = pinned(machine, cli, STEPS)
    told = talk().start()
    assert all(step in told for step in STEPS.splitlines())
    assert "cut short" not in told and warning == ""


def test_a_pin_that_is_too_long_is_marked_and_the_user_is_told(machine, cli, talk):
    _, warning = pinned(machine, cli, f"{STEPS}\n\n{STEPS.replace('gauge', 'valve')}")
    assert "cut short" in talk().start() and "cuts 1 short" in warning


def test_pins_that_do_not_fit_are_counted_for_agent_and_user(machine, cli, talk):
    for number in range(18):
        _, warning = pinned(machine, cli, f"Harbour {number} is " + "very " * 50 + "deep.")
    told = talk().start()
    missing = 18 - len(fence.injected_ids(told))
    assert missing and f"did not fit here: {missing}." in told
    assert f"leaves out {missing}." in warning


def test_a_pin_follows_a_correction_and_comes_back_when_that_is_withdrawn(machine, cli, talk):
    old, _ = pinned(machine, cli, "The office opens at eight.")
    new = machine.memory().remember("The office opens at nine.").id
    cli("supersede", old, new)
    assert cli.json("show", new)["pinned"] and fence.injected_ids(talk().start()) == [new]
    cli("pin", old)
    assert fence.injected_ids(talk().start()) == [old]
    assert cli.found("office opens") == ["The office opens at eight."]


def test_two_pins_that_differ_in_one_sentence_are_both_given(machine, cli, talk):
    for place in ("Staging is in Dublin.", "Production is in Ohio."):
        pinned(machine, cli, f"Deploy with make release. Ask Dana first. {place}")
    told = talk().start()
    assert "Dublin" in told and "Ohio" in told


def test_a_pinned_turn_is_whole_and_leaves_its_conversation_in_the_briefing(machine, cli, talk):
    rule = "Invoices must be numbered without gaps."
    own = talk().turn("Here is some background on the shop. " * 5 + rule, "Understood.")
    cli("pin", machine.memory().recent(1)[0].id)
    own.turn("Add the numbering.", "Invoices now take their number from a sequence.")
    told = talk().start()
    assert rule in told and "from a sequence" in told
