"""The Injections page, `lintai why` and its slash command show what the hooks really printed."""

import html
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from lintai.base.project import find_project
from lintai.memory.forgetting.traces import NO_TRACE
from lintai.memory.rules import rulebook
from lintai.memory.service import MemoryService
from lintai.recall.injection.line_checksums import checksums
from lintai.store.project_store import Store
from lintai_events.bodies import Considered, HookRan, LinesInjected
from lintai_events.event import Draft, event_id
from tests.servers.ui.visitor import keep, plain
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk
from tests.support.stores import DECISION, QUESTION, holders, opened

OLD = "We decided to use quillon for invoices."
NEW = "We switched invoices from quillon to zanzibar."
LONG = (
    "The Lisbon printer stamps quillon on thermal paper, " + "and then it waits, " * 30 + "twice."
)
ASKED = "Does the Lisbon printer stamp invoices with the name quillon?"
PERSONAL = "Sign commits with the marzipan key."
ERROR = "ModuleNotFoundError: No module named 'ledgerkit'"


def on_page(ui, **query):
    """Returns the title and the printed text of each hook, oldest first."""
    found, last = [], None
    for number in range(1, 10):
        articles = re.findall(
            "(?s)<article.*?</article>", ui.get("injections", page=number, **query).main
        )
        if articles == last:
            break
        for article in (last := articles):
            title = plain(re.search("(?s)<h3.*?</h3>", article)[0])
            printed = "".join(re.findall('(?s)<pre class="printed">(.*?)</pre>', article))
            found.append((title, html.unescape(re.sub("</?em>", "", printed))))
    return found[::-1]


def add_personal_rule(machine):
    with closing(Store(find_project(machine.repo))) as store:
        return rulebook.add(
            MemoryService(store, "claude", {}), PERSONAL, "command", is_personal=True
        )


def queue(talk, prompt):
    told = talk.ask(prompt)
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"}
    now = datetime.now(UTC).isoformat()
    talk.bookkeeping("attachment", attachment=attachment, uuid=event_id(), timestamp=now)
    return told


def test_a_played_history_is_shown_line_for_line(machine, ui):
    cli, talk, expected = CommandLine(machine), Talk(machine), []
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    Talk(machine, at=yesterday).turn("Tune the <b>harbour</b> `cache`.", "It holds 512 **ships**.")
    Talk(machine, at=yesterday).turn("Widen the sidebar.", "It is 300 pixels wide.")
    old = Talk(machine, at=(datetime.now(UTC) - timedelta(days=40)).isoformat())
    old.turn(OLD, LONG)
    old.at = (datetime.now(UTC) - timedelta(days=39)).isoformat()
    old.turn(NEW, "Noted.")
    cli("pin", cli.json("remember", "Releases need two approvals.")["id"])
    cli("rules", "add", "Open pull requests as drafts.")
    add_personal_rule(machine)

    def told(title, text):
        expected.append((title, text))
        newest = cli.json("why", "--session", talk.session)["recalls"][0]
        assert newest["printed"] == text and text in cli("why")
        return text

    def prompted(prompt):
        text = told(f"“{prompt}”", talk.ask(prompt))
        talk.turn(prompt, "Answered.")
        assert cli.json("why")["recalls"][0]["prompt"] == prompt
        return text

    briefing = told("At the start of a conversation", talk.start())
    assert "| pinned" in briefing and PERSONAL in briefing and "as drafts" in briefing
    recalled = prompted(ASKED)
    assert "Later in that conversation" in recalled
    assert not prompted("yes")

    listed = talk.ask("/lint-ai-why")
    expected.append(("On a command that lists what was told", ""))
    for text in (briefing, recalled):
        rows = (row for row in text.split("\n") if not re.fullmatch("</?lint-ai-[a-z]+>", row))
        assert "\n".join(f"> {row}" for row in rows) in listed
    assert f"For the prompt “{ASKED}”" in listed

    told("“Rename the widget.”", talk.ask("Rename the widget."))
    talk.user("Rename the widget.")
    note = cli.json("remember", "tax.py is generated, so never edit it.")["id"]
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.repo / "tax.py")}}
    assert told("On reading a file", talk.hook("post-tool-use", **read))
    cli("remember", f"On {ERROR}, run make vendor.")
    failed = talk.hook("post-tool-use-failure", tool_name="Bash", error=ERROR)
    assert told("After a failed command", failed)
    talk.tool("Task", {"prompt": ASKED}, None)
    assert told("At the start of a subagent", talk.hook("subagent-start", agent_id="a1"))
    for prompt in ("Also rename the gadget.", "And keep the old name as an alias."):
        told(f"“{prompt}”", queue(talk, prompt))
    talk.assistant("Renamed.")
    talk.stop("Renamed.")

    Talk(machine, at=yesterday).turn("Paint the lighthouse stairs.", "They are ochre now.")
    assert "ochre" in prompted("What did we do yesterday?")
    assert told("After a compaction", talk.start("compact"))
    assert on_page(ui) == expected
    assert on_page(ui, show="silent") == [e for e in expected if not e[1] and "“" in e[0]]

    ui.post(f"memory/{note}/correct", text="tax.py is written by hand.")
    assert on_page(ui) == expected and "corrected or retired since" in ui.get("injections").text

    done = ui.forget(matching="zanzibar")
    assert "Forgot 1 memory." in done.text and NO_TRACE in done.text + ui.get().text
    gone = re.compile(r"> Later in that conversation:(\n>.*)+")
    assert dict(on_page(ui))[f"“{ASKED}”"] == gone.sub("[forgotten since]", recalled)
    assert not holders(machine.store, "zanzibar")


def test_a_prompt_is_found_although_its_transcript_has_another_clock(machine, ui):
    prompts = ["Rename the widget.", "yes", "Widen the sidebar."]
    Talk(machine, at="2020-01-01T00:00:00Z").whole(*((prompt, "Done.") for prompt in prompts))
    assert [title for title, _ in on_page(ui)] == [f"“{prompt}”" for prompt in prompts]


def test_a_prompt_that_was_not_kept_is_not_given_its_neighbours_words(machine, ui):
    keep(machine, DECISION)
    Talk(machine).whole((QUESTION, "Yes."), ("Rename the widget.", "Done."))
    ui.forget(matching=QUESTION)
    first, second = (title for title, _ in on_page(ui)[1:])
    assert "not kept" in first and second == "“Rename the widget.”"


@pytest.mark.parametrize("with_memory", [False, True])
def test_a_personal_rule_is_shown_without_being_stored_in_the_project(machine, ui, with_memory):
    if with_memory:
        keep(machine, DECISION)
    rule, told = add_personal_rule(machine), Talk(machine).start()
    assert on_page(ui) == [("At the start of a conversation", told)]
    assert PERSONAL in told and not holders(machine.store, "marzipan")

    with opened(machine) as store:
        rulebook.remove(MemoryService(store, "claude", {}), rule)
    assert on_page(ui)[0][1] == told.replace(f"> {PERSONAL}", "[forgotten since]")


def test_the_events_of_an_earlier_release_show_the_lines_that_are_known(machine, ui):
    id = keep(machine, DECISION)
    asked = HookRan(hook="user-prompt-submit", shown=(Considered(id=id, reason="asked"),))
    lines = LinesInjected(place=0, checksums=tuple(checksums(DECISION)))
    drafts = [Draft(asked, event_id(), session="t"), Draft(lines, event_id(), session="t")]
    with opened(machine) as store:
        store.log.append([drafts[0], replace(drafts[1], subject=id)])
    for text in (ui.get("injections").text, CommandLine(machine)("why")):
        assert f"Request: {DECISION}" in text and "An earlier release kept no exact text" in text
        assert "At the start" not in text and "injected nothing" not in text
