"""Clones of one repository on several machines, through the installed commands."""

import json
import sys
from contextlib import closing

import pytest

from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.conversation import Conversation
from tests.support.postgres import ask, rows_of
from tests.support.server import ask_listener, eventually
from tests.support.stores import DECISION, QUESTION, holders, recorded_faults

pytestmark = pytest.mark.postgres

EMBEDDED = {"LINT_AI_STORAGE": "embedded"}


def listed(machine, **env):
    return [(m["author"], m["preview"]) for m in machine.json("list", **env)["memories"]]


def turns_sent(cluster, url):
    return ask(cluster, url, "SELECT count(*) FROM lintai.events WHERE type = 'TurnCaptured'")[0][0]


def has_copied(machine, kind):
    with closing(SqliteLog(machine.store / "log.db")) as log:
        return log.last([kind])


def test_clones_share_memory_by_their_remote_and_other_repositories_do_not(clone):
    ada, bob = clone("Ada"), clone("Bob", "https://example.com/Acme/shop")
    eve = clone("Eve", "https://example.com/acme/blog")
    Conversation(ada).turn(DECISION, "Understood.")

    told = Conversation(bob).ask(QUESTION)
    assert "integer cents" in told and "| by Ada |" in told
    assert {hit["author"] for hit in bob.search("integer cents")} == {"Ada"}
    assert (Conversation(eve).ask(QUESTION), listed(eve)) == ("", [])
    assert listed(eve, LINT_AI_STORAGE_NAME="example.com/acme/shop") == listed(ada)
    assert bob.json("rebuild", "--check")["differences"] == []


def test_a_teammates_rule_waits_and_is_forgotten_with_its_turn(clone):
    ada, bob = clone("Ada"), clone("Bob")
    rule = "From now on, sign every commit."
    Conversation(ada).turn(rule, "I will.")

    assert "<lint-ai-rules>" not in Conversation(bob).start()
    (waiting,) = bob.json("rules", "suggest")
    assert (waiting["text"], waiting["waiting"]) == (rule, True)
    bob.lintai("rules", "accept", waiting["id"])
    assert f"> {rule}\n</lint-ai-rules>" in Conversation(bob).start()
    (own,) = ada.json("rules")
    ada.lintai("forget", own["source"], "--yes")
    assert bob.json("rules") == ada.json("rules") == []


def test_switches_recordings_and_prompts_stay_on_their_machine(cluster, database, clone):
    ada, bob = clone("Ada"), clone("Bob")
    ada.lintai("record", "start")
    talk = Conversation(ada)
    talk.ask("Where is the lighthouse?")
    talk.user(DECISION)
    talk.tool("Bash", {"command": "cat albatross.txt"}, "It has landed.")
    talk.assistant("Understood.")
    talk.stop("Understood.")
    ada.lintai("disable")
    talk.turn("A private word about the walrus.", "Noted.")
    ada.lintai("status")

    assert holders(ada.store, "albatross")
    assert ask(cluster, database, "SELECT DISTINCT type FROM lintai.events") == [("TurnCaptured",)]
    held = rows_of(cluster, database)
    assert [
        word for word in ("lighthouse", "albatross", "walrus", str(ada.home)) if word in held
    ] == []
    assert bob.json("record", "status")["status_line"] == "Lint-AI:ON | Record:OFF"


def test_forgetting_reaches_the_database_and_a_clone_that_was_away(cluster, database, clone):
    ada, bob = clone("Ada"), clone("Bob")
    id = ada.json("remember", "The albatross is the code word.")["id"]
    assert bob.search("albatross") and holders(bob.store, "albatross")
    ada.lintai("forget", id, "--yes")

    assert "albatross" not in rows_of(cluster, database)
    Conversation(bob).start()
    assert not bob.search("code word")
    assert holders(ada.store, "albatross") == holders(bob.store, "albatross") == []


def test_export_and_restore_move_a_project_there_and_back(clone):
    ada, bob = clone("Ada"), clone("Bob")
    ada.lintai("remember", DECISION, **EMBEDDED)
    assert (ada.json("status")["storage"]["unshared"], listed(bob)) == (1, [])

    export = ada.lintai("export", **EMBEDDED).stdout
    assert [ada.json("restore", stdin=export)["restored"] for _ in range(2)] == [1, 0]
    assert ada.json("status")["storage"]["unshared"] == 0

    alone = clone("Cy", url="embedded")
    alone.lintai("restore", stdin=bob.lintai("export").stdout)
    assert listed(alone) == [("Ada", DECISION)]


def test_while_the_database_is_away_hooks_recall_and_captures_wait(cluster, database, clone):
    ada = clone("Ada")
    Conversation(ada).turn(DECISION, "Understood.")
    cluster.crash()
    talk = Conversation(ada)

    assert "integer cents" in talk.ask(QUESTION)
    talk.turn("Rename the basket module.", "Renamed it to cart.")
    status = ada.json("status")
    assert (status["storage"]["unsent"], status["fault_count"]) == (1, 1)
    assert "Connection refused" in status["storage"]["error"]
    assert "Connection refused" in ada.lintai("status").stdout
    assert "Connection refused" in ada.lintai("export", check=False).stderr
    findings = ada.json("doctor", check=False)["findings"]
    assert [f["status"] for f in findings if f["check"] == "storage"] == ["problem"]

    cluster.start()
    talk.stop("Renamed it to cart.")
    assert turns_sent(cluster, database) == 2
    assert ada.json("status")["storage"] | {"url": ""} == {
        "backend": "postgresql",
        "url": "",
        "name": "project:example.com/acme/shop",
        "error": None,
        "unsent": 0,
        "unshared": 0,
    }


def test_remember_and_import_say_when_the_team_does_not_have_it_yet(clone, line):
    ada = clone("Ada", url=line.url)
    assert ada.lintai("remember", "Sent at once.").stderr == ""
    line.set("cut")
    talk = Conversation(ada)
    talk.user(DECISION)
    talk.assistant("Understood.")

    for command in (("remember", "Kept."), ("remember", "Too.", "--json"), ("import", talk.path)):
        assert "kept here" in ada.lintai(*command).stderr


def test_a_forget_that_the_database_has_not_heard_of_says_so(cluster, database, clone, line):
    ada = clone("Ada", url=line.url)
    id = ada.json("remember", "The albatross is the code word.")["id"]
    line.set("cut")
    done = ada.lintai("forget", id, "--yes", check=False)

    assert "has not reached" in done.stderr and "write-ahead log" in done.stdout
    assert "were not searched" in ada.lintai("forget", "--matching", "walrus").stderr
    assert ada.json("status")["purge_pending"] and holders(ada.store, "albatross") == []
    line.set("open")
    assert not ada.json("status")["purge_pending"]
    assert "albatross" not in rows_of(cluster, database)


def test_a_cold_hook_gives_up_on_a_silent_database_and_the_next_does_not_try(clone, line):
    ada = clone("Ada", url=line.url)
    Conversation(ada).turn(DECISION, "Understood.")
    line.set("mute")

    for _ in range(2):
        assert "integer cents" in Conversation(ada).ask(QUESTION)
    assert len(line.calls) == 1
    assert ["does not answer" in fault for fault in recorded_faults(ada)] == [True]


def test_the_server_sends_fetches_and_purges_while_hooks_use_no_network(
    cluster, database, clone, line, serve
):
    ada, bob = clone("Ada"), clone("Bob", url=line.url)
    server = serve(on=bob).listening().shake_hands()
    assert server.call("memory.status")["backend"] == "postgresql"
    id = ada.json("remember", DECISION)["id"]
    eventually(lambda: has_copied(bob, "DocumentAdded"))

    line.set("mute")
    talk, env = Conversation(bob), {"LINT_AI_STORAGE": line.url, "LINT_AI_HOOK_TIMEOUT_MS": "20000"}
    assert "integer cents" in ask_listener(talk, "user-prompt-submit", env, prompt=QUESTION)
    talk.write("Rename the basket module.", "Renamed it to cart.")
    ask_listener(talk, "stop", env, last_assistant_message="Renamed it to cart.")
    assert turns_sent(cluster, database) == 0

    line.set("open")
    eventually(lambda: turns_sent(cluster, database) == 1)
    ada.lintai("forget", id, "--yes")
    eventually(lambda: has_copied(bob, "Forgotten") and is_clean(bob.store, "integer cents"))


def is_clean(folder, text):
    try:
        return not holders(folder, text)
    except FileNotFoundError:  # The purge is under way.
        return False


def test_status_warns_when_hooks_and_server_disagree(cluster, database, clone, serve):
    ada = clone("Ada")
    serve(on=ada, **EMBEDDED).listening()
    talk = Conversation(ada)
    talk.write(DECISION, "Understood.")
    ask_listener(talk, "stop", {"LINT_AI_STORAGE": database}, last_assistant_message="Understood.")

    eventually(lambda: recorded_faults(ada))
    assert "but the MCP server uses the embedded log" in ada.lintai("status").stdout
    assert turns_sent(cluster, database) == 1


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://lintai:{secret}@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user=lintai&password={secret}",
        "postgresql://lintai:%zz{secret}@127.0.0.1:{port}/postgres",
    ],
)
def test_the_password_is_in_no_output_and_not_in_the_store(cluster, clone, url):
    secret, ada = cluster.password[::-1], clone("Ada")
    del ada.env["LINT_AI_STORAGE"]
    said = [ada.lintai("config", "storage", url.format(secret=secret, port=cluster.port))]
    Conversation(ada).turn(DECISION, "Understood.")
    for command in (["config", "--json"], ["status"], ["search", "cents"], ["export"], ["doctor"]):
        said.append(ada.lintai(*command, check=False))

    assert "127.0.0.1" in said[0].stdout and ada.json("status")["storage"]["error"]
    assert [done.args for done in said if secret in done.stdout + done.stderr] == []
    assert holders(ada.store, secret) == []


def test_without_psycopg_captures_wait_and_status_names_the_extra(clone):
    ada = clone("Ada")
    run = "import sys; sys.modules['psycopg'] = None; from lintai.cli import main; main()"
    ada.run(sys.executable, "-c", run, "remember", DECISION)
    storage = json.loads(ada.run(sys.executable, "-c", run, "status", "--json").stdout)["storage"]

    assert storage["unsent"] == 1 and "lintai-memory[postgres]" in storage["error"]


def test_the_demo_leaves_the_database_alone(cluster, database, bare):
    bare.lintai("demo", LINT_AI_STORAGE=database)
    assert ask(cluster, database, "SELECT 1 FROM pg_namespace WHERE nspname = 'lintai'") == []
