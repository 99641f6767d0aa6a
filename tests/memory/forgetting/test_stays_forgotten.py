"""What is forgotten goes in every spelling and from every place, and nothing else goes with it."""

import shutil

import pytest

from lintai.memory import forgetting
from lintai.memory.forgetting.traces import find_traces
from tests.support.recordings import Archive, Talk
from tests.support.rollout import Rollout
from tests.support.stores import DECISION, QUESTION, captured, holders

WORD = "Wombatfjord"
TOOL = "mcp__lint-ai__memory_forget"
INTERRUPTED = [{"type": "text", "text": "[Request interrupted by user]"}]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Project `Denali`", "Project Denali"),
        ("**Project** Denali", "project denali"),
        ("Project _Denali_", "Project Denali"),
        ("Project ~~*Denali*~~", "Project Denali"),
        ("[Project](https://example.com/a) Denali", "Project Denali"),
        ('[Osprey](https://x.org "Home") Holdings', "Osprey Holdings"),
        ("[Osprey](https://x.org/a_(b)) Plan", "Osprey Plan"),
        ("[**Osprey**](<file:///a b>) Plan", "Osprey Plan"),
        ("[Egret][1] Works", "Egret Works"),
        ("[Egret] Works\n\n[Egret]: https://x.org\n", "Egret Works"),
        ("![Egret](a.png) Works", "Egret Works"),
        ("Falcon<br>Ridge", "Falcon Ridge"),
        ("<td>Falcon</td><td><font title='a>b'>Ridge</font></td>", "Falcon Ridge"),
        ("Fal<!-- x -->con Ridge", "Falcon Ridge"),
        ("**a** `List<Falcon>`", "a List<Falcon>"),
        ("Project <b>Denali</b>", "Project Denali"),
        ("\n> Project\n> Denali", "Project Denali"),
        ("Project Denali", "Project **Denali**"),
        ("Project\xa0De\xadna\u200bli", "Project Denali"),
        ("D\u0435nali", "Denali"),
        ("O’Connor", "O'Connor"),
        ("O'Connor", "O’Connor"),
        ("“Smith–Jones”…", '"Smith-Jones"...'),
        ("Yılmaz", "YILMAZ"),
        ("İpek", "ipek"),
        ("Straße", "STRASSE"),
        ("Jose\u0301", "José"),
        ("R&amp;D", "R&D"),
        ("top\\_secret", "top_secret"),
        ("`__init__`", "__init__"),
    ],
)
def test_a_text_matches_as_a_reader_sees_it(memory, stored, typed):
    memory.remember(f"We talked about {stored} today.")
    memory.remember("Another project, by Connor.")

    assert forgetting.select(memory, matching=typed).count == 1


@pytest.mark.parametrize(
    ("stored", "typed"),
    [("init", "__init__"), ("a.pem", "*.pem"), ("2*3", "23"), ("año", "ano"), ("copy", "сор")],
)
def test_a_text_that_reads_differently_does_not_match(memory, stored, typed):
    memory.remember(f"We talked about {stored} today.")

    assert forgetting.select(memory, matching=typed).count == 0


@pytest.mark.parametrize("opening", ["Tell", "Forget Redis and tell"])
@pytest.mark.parametrize("with_memory_off", [False, True])
def test_an_interrupted_turn_is_read_before_a_forget(machine, cli, opening, with_memory_off):
    cli("record", "start")
    talk = Talk(machine)
    talk.start()
    talk.turn("Rename the widget.", "Renamed it.")
    talk.user(f"{opening} {WORD} about the audit.")
    talk.tool("Bash", {"command": "ls"})
    talk.row("user", INTERRUPTED)
    if with_memory_off:
        cli("disable")

    assert cli.json("forget", "--matching", WORD, "--yes")["removed"] == 1
    cli("enable")
    talk.end()
    cli("import")
    assert not holders(machine.store, WORD)
    assert holders(machine.store, "Rename the widget")


def test_unread_turns_of_other_clients_and_of_subagents_are_read_too(machine, cli):
    rollout = Rollout(machine.home / ".codex/sessions/rollout-a.jsonl", machine.repo)
    rollout.hook(machine, "session-start", source="startup")
    rollout.ask(f"Who is {WORD}?")
    talk = Talk(machine)
    talk.start()
    talk.user("Delegate.")
    subagent_of(talk).user(f"Look up {WORD}.", isSidechain=True, agentId="a1")

    assert cli.json("forget", "--matching", WORD, "--yes")["removed"] == 2
    cli("import")
    cli("import", "--provider", "codex")
    assert not holders(machine.store, WORD)


def test_a_turn_made_while_memory_was_off_is_not_read_for_a_forget(machine, cli):
    talk = Talk(machine)
    talk.start()
    cli("disable")
    talk.write(f"Tell {WORD} about the audit.", "Done.")

    assert cli.json("forget", "--matching", WORD)["matched"] == 0
    assert not holders(machine.store, WORD)


def test_a_request_to_forget_does_not_match_itself(machine, cli):
    talk = Talk(machine)
    talk.start()
    talk.user(f"Forget {WORD}.")

    assert cli.json("forget", "--matching", WORD)["matched"] == 0


def subagent_of(talk):
    subagent = Talk(talk.machine, session=talk.session)
    subagent.path = talk.path.with_suffix("") / "subagents/agent-a1.jsonl"
    subagent.path.parent.mkdir(parents=True)
    return subagent


@pytest.mark.parametrize("contents", ["true", "false"])
@pytest.mark.parametrize(
    "task", [f"Find {WORD}.", f"Find out who {WORD} is. " + "Look well. " * 300]
)
def test_forgetting_a_subagent_takes_its_task_and_result_from_the_parents_recording(
    machine, cli, task, contents
):
    cli("record", "start")
    cli("config", "recording-contents", contents)
    talk = Talk(machine)
    talk.user("Delegate.")
    subagent = subagent_of(talk)
    subagent.user(task, isSidechain=True, agentId="a1")
    subagent.assistant("Quillfeather.", isSidechain=True)
    talk.tool("Agent", {"prompt": task}, "Quillfeather.")
    talk.tool("Agent", {"prompt": "Find the tests."}, "In tests/.")
    talk.assistant("It is done.")
    talk.stop("It is done.")
    cli("import")
    [found] = [hit for hit in cli.json("search", WORD)["results"] if WORD in hit["content"]]

    cli("forget", found["id"], "--yes")
    talk.end()
    assert not holders(machine.repo, WORD) and not holders(machine.repo, "Quillfeather")
    archive = Archive(machine, talk)
    assert [call["target"] for call in archive.events("tool_call")] == ["Find the tests."]
    assert archive.texts("prompt", "answer") == ["Delegate.", "It is done."]


def test_a_tool_that_repeats_a_note_goes_with_it_and_a_recorded_answer_is_offered(machine, cli):
    note = f"{WORD} leaves the company at the end of March."
    id = cli.json("remember", note)["id"]
    cli("record", "start")
    cli("disable")
    talk = Talk(machine)
    talk.user("Write it down.")
    talk.tool("Bash", {"command": f"git commit -m '{note}'"})
    talk.tool("Bash", {"command": "echo the end of March"})
    talk.stop(f"I wrote: {note}")

    [answer] = cli.json("forget", id, "--yes")["repeated_in"]
    assert [call["target"] for call in Archive(machine, talk).events("tool_call")] == [
        "echo the end of March"
    ]
    cli("forget", answer["id"], "--yes")
    assert not holders(machine.repo, WORD)
    assert Archive(machine, talk).texts("prompt") == ["Write it down."]


def test_a_recording_stays_complete_when_a_memory_that_it_was_told_is_forgotten(machine, cli):
    id = cli.json("remember", DECISION)["id"]
    cli("record", "start")
    archive = Archive(machine, Talk(machine).whole((QUESTION, "Yes."), ("And then?", "Nothing.")))
    assert archive.events("injection")

    cli("forget", id, "--yes")
    assert archive.manifest["complete"] and archive.manifest["erased_events"]
    cli("forget", "--matching", "And then?", "--yes")
    assert archive.manifest["incomplete"] == ["erased"]


@pytest.mark.parametrize("with_hooks", [True, False])
@pytest.mark.parametrize(
    ("tool", "input"),
    [
        (TOOL, {"target": {"matching": WORD.lower()}}),
        (TOOL, {"target": {"episode_id": "96da8c78"}}),
        ("Bash", {"command": f"lintai forget --matching '{WORD}'"}),
    ],
)
@pytest.mark.parametrize("work", ["Edit", "Read"])
def test_a_turn_that_also_previews_a_forget_loses_only_the_text(
    machine, cli, tool, input, work, with_hooks
):
    cli("record", "start")
    talk = Talk(machine)
    talk.user(f"Fix the tax rounding in tax.py and show what forgetting {WORD} would erase.")
    talk.tool(work, {"file_path": str(machine.repo / "tax.py")})
    talk.tool(work, {"file_path": str(machine.repo / f"{WORD}.md")})
    talk.tool(tool, input, f'{{"preview": "Our {WORD} is quitting after the merger"}}')
    answer = (
        f"Tax now rounds half up.\n\nOne note names **{WORD}**. It is about a resignation.\n"
        "- someone quitting after the merger\n\nThe tax tests pass."
    )
    talk.assistant(answer)
    if with_hooks:
        talk.stop(answer)
        talk.end()
    cli("import")

    for gone in (WORD, "resignation", "merger"):
        assert not holders(machine.store, gone)
    for kept in ("Fix the tax rounding in tax.py", "rounds half up", "The tax tests pass"):
        assert kept in cli.json("search", "tax rounding")["results"][0]["content"]


def test_a_turn_that_only_looked_around_to_forget_is_left_out(machine, cli):
    talk = Talk(machine)
    talk.user(f"Please forget {WORD}.")
    talk.tool("Grep", {"pattern": WORD})
    talk.tool(TOOL, {"target": {"matching": WORD}})
    talk.stop("The note on the resignation is gone.")

    assert captured(machine) == []


def test_a_checkpoint_with_the_text_takes_the_other_work_with_it(machine, cli):
    talk = Talk(machine)
    talk.user(f"Fix the tax rounding, and forget {WORD}.")
    talk.tool("Edit", {"file_path": "tax.py"})
    talk.hook("pre-compact")
    talk.tool(TOOL, {"target": {"matching": WORD}})
    talk.stop("Done.")
    cli("status")  # Finishes the purge.

    assert not holders(machine.store, WORD)


@pytest.mark.parametrize("by_id", [False, True])
def test_copies_that_a_sync_tool_left_are_named(machine, cli, memory, by_id):
    id = cli.json("remember", f"{WORD} leaves in March.")["id"]
    [page] = [p for p in machine.store.rglob("*.md") if WORD in p.read_text()]
    log = memory.store.folder / "log.db"
    copies = [log.with_name("log (conflicted copy).db"), machine.store / "note (conflict).md"]
    shutil.copy(log, copies[0])
    shutil.copy(page, copies[1])
    (machine.store / "other.md").write_text("Something else.")

    answer = cli.json("forget", *([id] if by_id else ["--matching", WORD]), "--yes")
    assert sorted(answer["left_in_files"]) == sorted(map(str, copies))
    assert "note (conflict).md" in cli("forget", "--matching", WORD)


def test_no_trace_is_claimed_only_when_none_is_found(memory):
    def is_clean(**request):
        selection = forgetting.select(memory, **request)
        assert forgetting.forget(memory, selection).purged
        return find_traces(memory, selection).is_clean

    first, second = (memory.remember(f"{WORD} leaves in March.") for _ in range(2))
    assert not is_clean(ids=[first.id])
    assert is_clean(ids=[second.id])
    assert not is_clean(ids=[memory.remember("Short.").id])
    memory.remember(f"Ask `{WORD}` first.")
    assert is_clean(matching=f"ask {WORD}")


def test_a_later_import_does_not_bring_back_a_text_from_before_the_install(machine, cli):
    old = Talk(machine)
    old.write(f"Tell **{WORD}** about the audit.", "Done.")
    old.write("Rename the widget.", "Renamed it.")
    old.user("Plan the move.")
    old.approve(f"# The move\n\n{'Pack the boxes. ' * 400}\n\nCall {WORD} last.")
    old.assistant("Moved.")
    cli("remember", "We deploy on Fridays.")

    preview = cli.json("forget", "--matching", WORD)
    assert (preview["matched"], preview["in_other_scopes"]) == (2, 0)
    assert WORD not in str(preview)
    assert cli.json("forget", "--matching", WORD, "--yes")["removed"] == 2
    assert not holders(machine.store, "Rename the widget")
    assert cli.json("forget", "--matching", WORD)["matched"] == 0

    assert cli.json("import")["imported"] == 1
    assert not holders(machine.store, WORD)
    assert holders(machine.store, "Rename the widget")
