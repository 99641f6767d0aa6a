"""What the user said, decided and took back in Codex, and what Codex says in the user's name."""

import json

import pytest

from lintai.clients.codex import CODEX
from tests.support.hooks import run_hook
from tests.support.requests import requests_in, stored_requests
from tests.support.rollout import Rollout

IMPORT = ("import", "--provider", "codex")
OPTIONS = [{"label": "CSV", "description": "As now"}, {"label": "Later"}]
QUESTION = {"id": "q", "question": "Which format?", "options": OPTIONS}
ASKED = [("typed", "Plan the export."), ("question", "Which format?")]


@pytest.fixture
def new(machine):
    def make(name="a", day="01", cwd=machine.repo, **header):
        path = machine.home / f".codex/sessions/2026/03/{day}/rollout-{name}.jsonl"
        return Rollout(path, cwd, **header)

    return make


def requests(file):
    file.answer("Done.")
    return requests_in(file.path, CODEX.translate)


def stop(file):
    payload = {"session_id": file.id, "cwd": file.cwd, "transcript_path": str(file.path)}
    run_hook("codex", "stop", payload | {"turn_id": file.turn}, file.cwd)


@pytest.mark.parametrize(
    ("answers", "parts"),
    [
        (["CSV"], [("chosen", "CSV: As now")]),
        (["CSV", "user_note: Gzipped."], [("chosen", "CSV: As now"), ("typed", "Gzipped.")]),
        (["None of the above", "user_note: Parquet"], [("typed", "Parquet")]),
    ],
)
def test_an_answer_is_kept_with_its_question(new, answers, parts):
    (file := new()).ask("Plan the export.")
    output = json.dumps({"answers": {"q": {"answers": answers}}})
    file.call("request_user_input", {"questions": [QUESTION]}, output)
    assert requests(file) == [ASKED + parts]


def test_the_answer_to_a_secret_question_is_left_out(new):
    (file := new()).ask("Plan the export.")
    output = json.dumps({"answers": {"q": {"answers": ["swordfish"]}}})
    file.call("request_user_input", {"questions": [QUESTION | {"isSecret": True}]}, output)
    assert requests(file) == [ASKED[:1]]


@pytest.mark.parametrize("is_late", [False, True])
def test_an_answer_that_comes_as_a_message_is_kept_once(new, is_late):
    (file := new()).ask("Plan the export.")
    question = {"title": "Which format?", "options": ["CSV", "Later"]}
    file.call("request_user_input_async", {"questions": [question]}, "{}")
    reply = json.dumps([{"question": "Which format?", "answer": "CSV", "questionItemId": "x"}])
    send = file.ask if is_late else file.steer
    send(f"<send_user_message_question_reply>\n{reply}\n</send_user_message_question_reply>")
    parts = [*ASKED, ("chosen", "CSV")]
    assert requests(file) == ([parts[:1], parts[1:]] if is_late else [parts])


def test_a_plan_is_stored_when_it_is_accepted(new, machine):
    def plans():
        return [d["content"] for d in machine.view("source-documents") if d["concept"] == "plan"]

    file = new()
    for plan in ("# First\nCopy it.", "# Second\nLink it."):
        file.ask("Plan it.")
        file.item("Plan", text=plan)
        stop(file)
    file.exchange("Is that safe?")
    stop(file)
    assert plans() == []
    file.exchange("Implement the plan.")
    stop(file)
    assert plans() == ["# Second\nLink it."]


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
@pytest.mark.parametrize(
    "context",
    [
        '<in-app-browser-context source="ui">\nURL: https://bank.example\n</in-app-browser-context>',
        "# Files mentioned by the user:\n\n## a.png: /tmp/a.png",
    ],
)
def test_the_desktop_apps_context_is_not_the_request(new, context, heading):
    (file := new()).ask(f"{context}\n\n{heading}\nCentre the logo.")
    assert requests(file) == [[("typed", "Centre the logo.")]]


@pytest.mark.parametrize(
    ("header", "origin"),
    [({"source": "exec"}, "script"), ({"thread_source": "automation"}, "scheduled")],
)
def test_a_prompt_that_nobody_typed_is_marked(new, header, origin):
    (file := new(**header)).ask("Never ask questions.")
    assert requests(file) == [[(origin, "Never ask questions.")]]


def test_copies_of_another_clients_turns_are_left_out_and_later_work_is_kept(new):
    file = new()
    for number in (1, 2):
        file.event("task_started", turn_id=f"external-import-turn-{number}")
        file.message("user", "Draft the notice.")
        file.event("user_message", message="Draft the notice.")
        file.event("agent_message", message="Drafted.")
    file.ask("Now send it.")
    assert requests(file) == [[("typed", "Now send it.")]]


@pytest.mark.parametrize("is_live", [False, True])
def test_turns_that_were_rolled_back_are_marked(new, machine, cli, is_live):
    file = new()
    for step in ("Kept", "Redis", "Cluster", 2, "Memcached", "Sharded", 1, 1, "Files"):
        if isinstance(step, int):
            file.event("thread_rolled_back", num_turns=step)
        else:
            file.exchange(step)
            if is_live:
                stop(file)
    if not is_live:
        cli(*IMPORT)
    assert stored_requests(machine, rewound=False) == ["Files", "Kept"]
    assert len(machine.turns()) == 6


@pytest.mark.parametrize(("name", "rewound"), [("2-t_u", ["Redis"]), ("2-fork", [])])
def test_a_later_rollout_takes_turns_back_unless_it_is_a_fork(new, machine, cli, name, rewound):
    (first := new("1-t", id="t")).exchange("Kept")
    base = {"thread_id": "t", "end_byte_offset": first.path.stat().st_size}
    first.exchange("Redis")
    second = new(name, "02", id=name[2:].partition("_")[0], history_base=base)
    second.rows = 600  # A minute later.
    second.exchange("Files")
    cli(*IMPORT)
    assert stored_requests(machine, rewound=True) == rewound


def test_a_removed_worktrees_conversation_is_found_by_its_remote(new, machine, cli):
    machine.git("remote", "add", "origin", "git@example.net:acme/shop.git")
    gone = machine.home / ".codex/worktrees/90af/shop"
    for owner in ("acme", "else"):
        git = {"repository_url": f"https://example.net/{owner}/shop.git"}
        new(owner, cwd=gone, git=git).exchange(f"Of {owner}")
    clone = {"repository_url": "https://example.net/acme/shop.git"}
    new("clone", cwd=machine.new_repo("clone"), git=clone).exchange("Of a clone with its own store")
    cli(*IMPORT)
    assert stored_requests(machine) == ["Of acme"]
