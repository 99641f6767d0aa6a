"""Gemini CLI's hooks and transcripts."""

import hashlib
import json
import random
from math import inf

import pytest

from lintai.base.fence import TAG
from lintai.capture.turns.turn_reader import Reader
from lintai.clients.gemini import GEMINI
from lintai_projections.folds import documents
from tests.support.command_line import put
from tests.support.gemini import Chat, as_context, call, now
from tests.support.stores import captured, opened, turn_draft

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"


pytestmark = pytest.mark.usefixtures("machine")


@pytest.fixture
def chat(bare):
    return Chat(bare)


def memories(cli):
    documents = cli.json("inspect", "--inspect-view", "source-documents")
    return [d for d in documents if d["concept"] in ("outcome", "checkpoint")]


def pairs(machine):
    with opened(machine) as store:
        found = (event.body for event in store.log.read(types=["TurnCaptured"]))
        return [(body.request, body.result) for body in found]


def turns_of(path):
    with path.open("rb") as file:
        reader = Reader(file, GEMINI.translate, 0, 0)
        return list(filter(None, [*reader, reader.last]))


def imported(cli, *paths):
    return cli.json("import", *paths, "--provider", "gemini")


def document(*texts, session="old-1"):
    messages = [
        {"id": f"{session}-{n}", "timestamp": f"2025-12-06T18:25:{n % 60:02}Z", "content": text}
        | {"type": ("user", "gemini")[n % 2]}
        for n, text in enumerate(texts)
    ]
    return {"sessionId": session, "lastUpdated": now(), "messages": messages}


def test_only_a_conversations_first_prompt_brings_the_briefing(chat, bare):
    chat.turn(DECISION)
    later = Chat(bare)
    others = ("session-start", "pre-compress", "after-tool", "before-model", "before-tool")

    assert [later.hook(event, source="startup") for event in others] == [""] * 5
    told = later.turn("Good morning.")
    assert REASON in told and " gemini " in told
    Chat(bare).turn("We decided to polish all lanterns on Fridays.")
    assert later.turn("Good evening.") == ""


def test_the_first_prompt_is_told_the_briefing_and_what_it_asks_for(chat, bare):
    chat.turn("Why did the totals of the invoices drift?", f"They drifted because {REASON}.")
    with opened(bare) as store:
        store.log.append([turn_draft(f"Rename widget{n}.", f"s{n}") for n in range(12)])

    assert "widget" in Chat(bare).ask("Good morning.")
    told = Chat(bare).ask("The totals of the invoices drift again. Why did they drift?")
    assert told.count(REASON) == 1 and "widget" in told and told.count(f"<{TAG}>") == 1


def test_unpaired_hooks_leave_no_blank_memory_and_no_wrong_answer(chat, bare):
    assert chat.hook("before-agent", prompt="") == ""
    chat.hook("after-agent", prompt="", prompt_response="[no response text]")
    chat.ask("Which port does the ledger use?")
    chat.model("Port 7001.")  # No AfterAgent follows.
    chat.hook("before-agent", prompt="")
    chat.user("And the mailer?")  # No BeforeAgent came.
    chat.model("Port 7002.")
    chat.hook("after-agent", prompt="Which port does the ledger use?", prompt_response="Port 7001.")
    chat.hook("after-agent", prompt="", prompt_response="Port 7001.\nPort 7002.")

    assert pairs(bare) == [
        ("Which port does the ledger use?", "Port 7001."),
        ("And the mailer?", "Port 7002."),
    ]


def test_the_next_conversation_picks_up_a_turn_that_no_hook_saw_end(chat, bare):
    chat.ask(DECISION)
    chat.model("Noted.")

    assert REASON in Chat(bare).ask("Good morning.")


def test_our_own_block_never_becomes_a_memory(cli, chat, bare):
    chat.turn(DECISION)
    for number in range(10):
        later = Chat(bare)
        told = later.hook("before-agent", prompt=f"Step {number}.")
        assert told
        glued = (as_context(told), told, as_context(told)[14:-15])[number % 3]
        later.user(as_context(told))
        later.user(f"{glued}\n\nStep {number}.", as_context(told))
        later.model("Done.", call("run_shell_command", {"command": "ls"}, as_context(told)))
        later.hook("after-agent", prompt=f"{glued}\n\nStep {number}.")

    assert captured(bare) == [DECISION, *(f"Step {number}." for number in range(10))]
    assert TAG.encode() not in bare.captured_bytes() and b"hook_context" not in bare.stored_bytes()


def test_without_a_transcript_the_payload_is_the_turn(chat, bare):
    chat.path.unlink()
    for prompt in ("Use tabs.", "Use tabs.", "Wrap at 100."):
        chat.hook("after-agent", prompt=as_context("x") + prompt, prompt_response="Done.")
    chat.hook("after-agent", prompt="Hello?", prompt_response="[no response text]")

    assert pairs(bare) == [("Use tabs.", "Done."), ("Wrap at 100.", "Done.")]


@pytest.mark.parametrize("is_automatic", [False, True])
def test_a_compression_copies_no_turn_and_is_followed_by_one_reminder(chat, bare, is_automatic):
    chat.turn(DECISION)
    chat.hook("pre-compress", trigger="auto")
    assert chat.turn("Carry on.") == ""
    if is_automatic:  # It comes between the hook and the prompt's row.
        assert chat.hook("before-agent", prompt="More.") == ""
    chat.compress("Carry on.", "Done.")
    if is_automatic:
        chat.user("More.")
        chat.model("Done.")

    assert REASON in chat.turn("Next.")
    assert chat.turn("Last.") == ""
    assert captured(bare) == [DECISION, "Carry on.", *["More."] * is_automatic, "Next.", "Last."]


def test_turns_that_a_rewind_took_back_are_marked(chat, bare):
    chat.turn("Add a cart.")
    taken_back = chat.user("We decided to store the cart in Redis.")
    chat.model("Done.")
    chat.hook("after-agent")
    chat.row({"$rewindTo": taken_back["id"]})
    chat.turn("We decided to store the cart in the session.")

    with opened(bare) as store:
        rewound = store.projections.read(
            lambda read_model: [
                d.content
                for d in documents.decoded(read_model.db.execute("SELECT document FROM documents"))
                if d.rewound
            ],
            inf,
        )
    assert ["Redis" in content for content in rewound] == [True]


def test_a_message_that_is_written_again_counts_once(chat):
    chat.user("Fix it.")
    first = chat.model("I will look.", call("read_file", {"file_path": "a.py"}))
    chat.model("Fixed.")
    chat.row(first | {"toolCalls": []})
    chat.row({"$patch": {"updates": [{"id": first["id"], "content": [{"text": "I will look."}]}]}})

    [turn] = turns_of(chat.path)
    assert (turn.prose, turn.finished, len(turn.calls)) == (["I will look.", "Fixed."], True, 1)


def test_what_the_client_says_as_the_user_is_no_prompt(chat):
    expanded = "Review\n--- Content from referenced files ---\nsecret\n--- End of content ---"
    chat.user("Here is the user's editor context as a JSON object. This is for your information")
    chat.user(expanded)
    chat.model("First,")
    chat.user("Please continue.")
    chat.user("User steering update:\n<user_input>\nSkip the docs.\n</user_input>\nInternal")
    chat.model("second.")
    chat.user("You are an auditor. Audit a.py.", displayContent=[{"text": "/audit a.py"}])
    chat.model("Reading.")
    chat.message("info", "Request cancelled.")

    found = [(t.prompt.text, t.messages()[1:], t.finished) for t in turns_of(chat.path)]
    assert found == [("Review", ["Skip the docs."], True), ("/audit a.py", [], False)]


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("Output: error: no ledger\nExit Code: 1\nProcess Group PGID: 7", "error: no ledger"),
        ("<untrusted_context>\nOutput: (empty)\nExit Code: 2\n</untrusted_context>", "failed"),
        ("Output: Exit Code: 1 is what it says\nok\nProcess Group PGID: 7", None),
        ("Command: make\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: (none)", None),
        ("Command: make\nOutput: no\nError: (none)\nExit Code: 4\nSignal: (none)", "failed"),
    ],
)
def test_a_commands_failure_is_read_from_its_text(chat, output, error):
    chat.user("Build.")
    chat.model("", call("run_shell_command", {"command": "make"}, output))

    failed = turns_of(chat.path)[0].effects.runs.failed
    assert [run.errors for run in failed] == ([[error]] if error else [])


def test_paths_are_the_repositorys_wherever_the_client_started(cli, bare):
    (bare.repo / "web").mkdir()
    chat = Chat(bare, bare.repo / "web")
    chat.ask("Tidy up.")
    edits = [("a.js", "success"), ("b.js", "error"), ("c.js", "cancelled"), ("../d.py", "success")]
    chat.model("", *(call("replace", {"file_path": path}, status=how) for path, how in edits))
    chat.model("Tidied.")
    chat.hook("after-agent")

    assert memories(cli)[0]["links"] == ["web/a.js", "d.py"]


def test_an_excluded_file_among_several_withholds_the_answer(cli, chat, bare):
    cli("config", "exclude-paths", "vault/*")
    chat.user("Summarise them.")
    chat.model("", call("read_many_files", {"include": ["README.md", "vault/plan.txt"]}))
    chat.model("The plan is to buy a quokka.")

    assert imported(cli)["imported"] == 1
    assert b"quokka" not in bare.stored_bytes()


@pytest.mark.parametrize("padding", [0, 150_000])
def test_a_document_that_is_rewritten_in_place_gives_each_turn_once(chat, bare, padding):
    chat.path, texts = chat.path.with_suffix(".json"), []
    for number in range(4):
        texts += [f"Question {number}?", f"Answer {number}." + " " * padding]
        put(chat.path, document(*texts))
        if number != 2:
            chat.hook("after-agent")
    put(chat.path, chat.path.read_text()[:-40])  # Caught half-way through a write.
    chat.hook("session-end")

    assert pairs(bare) == [(f"Question {n}?", f"Answer {n}.") for n in range(4)]


def test_import_finds_this_projects_conversations_in_both_forms(cli, chat, bare):
    chat.user("In the change log.")
    task = {"id": "t", "type": "user", "content": "Count the callers."}
    report = {"id": "r", "type": "gemini", "toolCalls": [call("complete_task", {"r": "Three."})]}
    rows = [{"sessionId": "agent-1", "kind": "subagent"}, task, report]
    put(chat.path.parent / chat.session / "agent-1.jsonl", "\n".join(map(json.dumps, rows)))
    hashed = bare.home / ".gemini/tmp" / hashlib.sha256(bytes(bare.repo)).hexdigest()
    put(hashed / "chats/session-1.json", document("In the document.", "Yes."))
    Chat(bare, bare.new_repo("other")).user("Elsewhere.")
    Chat(bare, bare.new_repo("shop/vendored")).user("In a repository of its own.")

    assert [imported(cli)["imported"] for _ in range(2)] == [3, 0]
    with opened(bare) as store:
        found = {e.body.request: e.session for e in store.log.read(types=["TurnCaptured"])}
    assert found == {
        "In the change log.": chat.session,
        "Count the callers.": chat.session,
        "In the document.": "old-1",
    }


def test_a_document_and_the_change_log_made_of_it_are_one_conversation(cli, bare):
    old = document("Use tabs.", "Done.")
    saved = json.dumps(old, indent=2).replace("\n", "\r\n")
    first = put(bare.home / "a.json", "\ufeff" + saved)
    compact = put(bare.home / "b.json", json.dumps(old))
    rows = [{"sessionId": "old-1"}, *document("Use tabs.", "Done.", "Why?", "Width.")["messages"]]
    second = put(bare.home / "a.jsonl", "\n".join(map(json.dumps, rows)))

    assert [imported(cli, path)["imported"] for path in (first, compact, second)] == [1, 0, 1]


def test_a_broken_document_is_named(cli, bare):
    path = put(bare.home / "a.json", json.dumps(document("Use tabs."), indent=2)[:-9])
    done = cli.run("import", path, "--provider", "gemini")

    assert done.status == 1 and "not one whole JSON document" in done.err


def test_no_shape_of_a_field_stops_the_reading(chat):
    chat.user("Fix it.")
    chat.model("Looking.", call("replace", {"file_path": "a"}), call("complete_task", {"r": "x"}))
    chat.compress("Fix it.")
    rows, chance = chat.path.read_text().splitlines(), random.Random(3)

    def spoilt(value):
        if chance.random() < 0.1:
            return chance.choice([None, 7, "", "\0", [], [None], {}, {"text": 1}, True])
        if isinstance(value, dict):
            return {key: spoilt(item) for key, item in value.items()}
        return list(map(spoilt, value)) if isinstance(value, list) else value

    last = json.dumps({"id": "z", "type": "user", "content": "The end."})
    for _ in range(300):
        put(chat.path, "\n".join([*(json.dumps(spoilt(json.loads(r))) for r in rows), last]))
        assert turns_of(chat.path)[-1].prompt.text == "The end."
