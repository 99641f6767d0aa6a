"""`lintai export` and `lintai restore`."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from lintai import SyncMemory
from lintai.memory.transfer import export_reader
from lintai.memory.transfer.export_format import checksum
from lintai_events.event import digest
from tests.support.machine import store_of
from tests.support.stores import holders

WORD = "zanzibar"
SECRET = f"We decided to call the merger {WORD}."


@pytest.fixture
def other(bare):
    return bare.new_repo("other")


@pytest.fixture
def exported(bare, cli):
    def export(*arguments, **options):
        path = bare.home / f"export-{len(list(bare.home.glob('export-*')))}.jsonl"
        cli("export", "-o", path, *arguments, **options)
        return path

    return export


@pytest.fixture
def rows(cli, exported):
    """The lines of an export: its header, three notes, and its end."""
    for text in (SECRET, "Prices are in € and ¥.", "Deploy on Fridays."):
        cli("remember", text)
    return exported().read_bytes().splitlines(keepends=True)


def view(cli, name="source-documents", *arguments, **options):
    return cli.json("inspect", "--inspect-view", name, *arguments, **options)


def signed(row, **changes):
    """As a program would write it that knows the format."""
    fields = json.loads(row)
    del fields["check"]
    fields |= changes | ({"body": fields["body"] | changes["body"]} if "body" in changes else {})
    return json.dumps(fields | {"check": checksum(fields)}).encode() + b"\n"


def rebodied(row, kind, body):
    return signed(json.dumps(json.loads(row) | {"type": kind, "body": body}))


def test_memory_moves_with_its_times_and_curation_but_without_switches(machine, talk, cli, other):
    cli("enable")
    talk().turn(SECRET, "Noted.").turn("Rename the widget.", "Renamed.")
    old, new = (cli.json("remember", f"The host is {name}.")["id"] for name in "ab")
    cli("supersede", old, new)
    cli("pin", new)
    cli("disable")
    text = machine.lintai("export").stdout
    assert "restored" in machine.lintai("restore", "--json", cwd=other, stdin=text).stdout
    assert view(cli, cwd=other) == view(cli)
    assert cli.json("record", "status", cwd=other)["status_line"] == "Lint-AI:ON | Record:OFF"
    there, here = view(cli, "events", cwd=other), {e["id"]: e for e in view(cli, "events")}
    assert {e["type"] for e in there} == {"TurnCaptured", "DocumentAdded", "Superseded", "Pinned"}
    assert all(
        (e["time"], e["node"]) == (here[e["id"]]["time"], here[e["id"]]["node"]) for e in there
    )
    assert cli.json("rebuild", "--check", cwd=other)["differences"] == []


def test_the_documented_example_restores(cli, other):
    page = (Path(__file__).parents[3] / "docs/reference/formats.md").read_text()
    (file := other / "e.jsonl").write_text(page.partition("```json")[2].partition("```")[0])
    cli("restore", file, cwd=other)
    assert cli.found("money", cwd=other) == ["Money is kept as integer cents."]


def test_recordings_move_only_when_asked(machine, talk, cli, other, exported):
    cli("record", "start")
    conversation = talk()
    conversation.user("List the files.")
    conversation.tool("Bash", {"command": "ls"}, f"{WORD}.txt")
    conversation.assistant("One file.")
    conversation.stop("One file.")
    assert WORD not in exported().read_text()
    cli("restore", exported("--with-recordings"), cwd=other)
    path = f".git/lintai/claude-sessions/{conversation.session}/events.jsonl"
    assert (other / path).read_text() == (machine.repo / path).read_text()


def test_restoring_merges_repeats_and_counts_from_the_original_times(cli, other, exported):
    cli("remember", "The first note.")
    between = view(cli, "events")[-1]["time"]
    cli("remember", "A later note.", cwd=other)
    file = exported()
    assert file.stat().st_mode & 0o077 == 0
    assert cli.json("restore", file, "--dry-run", cwd=other)["restored"] == 1
    assert [cli.json("restore", file, cwd=other)["restored"] for _ in range(2)] == [1, 0]
    past = view(cli, "source-documents", "--as-of", between, cwd=other)
    assert [document["content"] for document in past] == ["The first note."]
    assert len(view(cli, "events", "--as-of", between, cwd=other)) == 1
    lsns = [tuple(map(int, e["lsn"].split(":"))) for e in view(cli, "events", cwd=other)]
    assert lsns[0] < lsns[1]


@pytest.mark.parametrize("order", [1, -1])
def test_a_tombstone_wins_in_either_order(cli, other, exported, order):
    cli("remember", SECRET)
    cli("remember", "Deploy on Fridays.")
    before = exported()
    cli("forget", "--matching", WORD, "--yes")
    reports = [cli.json("restore", file, "-y", cwd=other) for file in [before, exported()][::order]]
    assert (reports[1]["erased"], reports[1]["restored"]) == ((1, 1) if order == 1 else (0, 0))
    assert len(view(cli, cwd=other)) == 1 and not holders(other, WORD)


def test_what_an_export_would_erase_is_shown_and_needs_a_yes(cli, other, exported):
    cli("remember", SECRET)
    cli("restore", exported(), cwd=other)
    cli("forget", "--matching", WORD, "--yes")
    cli("remember", "Deploy on Fridays.")

    refused = cli.run("restore", exported(), cwd=other)
    assert refused.status == 1 and WORD in refused.out and "--yes" in refused.err
    assert WORD in cli("restore", exported(), "--dry-run", cwd=other)
    assert [memory["content"] for memory in view(cli, cwd=other)] == [SECRET]


def test_your_own_patterns_and_excluded_paths_apply_to_an_export(
    machine, talk, cli, other, exported
):
    cli("record", "start")
    chat = talk().turn("Is ACME-123456789012 paid? Say so.", "ACME-123456789012 is paid.")
    chat.user("Tidy the wages.")
    chat.tool("Edit", {"file_path": str(machine.repo / "payroll/wages.csv")})
    chat.assistant("Okonkwo earns the most.")
    chat.stop()
    cli("remember", "Bill ACME-987654321098 monthly.")
    cli("config", "redact-patterns", r"ACME-\d+", cwd=other)
    cli("config", "exclude-paths", "payroll/", cwd=other)

    cli("restore", exported("--with-recordings"), cwd=other)
    assert not any(holders(other, text) for text in ("ACME-", "wages.csv"))
    contents = "\n".join(memory["content"] for memory in view(cli, cwd=other))
    assert "Request: Is [redacted] paid? Say so.\n" in contents and "Okonkwo" not in contents
    assert "Bill [redacted] monthly." in contents


def test_an_age_limit_does_not_erase_a_teammates_memory(machine, talk, cli, other, exported):
    talk(at="2020-01-01T00:00:00Z").write(SECRET, "Noted.")
    cli("import")
    cli("restore", exported(), cwd=other)
    cli("config", "retention", "30d")
    cli("restore", exported(), cwd=other)
    assert not view(cli) and view(cli, cwd=other)


def test_all_scopes_move_unless_one_is_asked_for(cli, exported):
    cli("remember", "Deploy on Fridays.")
    cli("remember", SECRET, LINT_AI_SCOPE="private")
    assert WORD in exported().read_text() and WORD not in exported("--this-scope").read_text()


def test_the_users_of_a_moved_store_can_still_be_found(bare, cli, exported):
    first, new, used = (bare.home / name for name in ("first", "new", "used"))
    for folder in (first, used):
        with SyncMemory.open(folder) as memory:
            memory.add([{"role": "user", "content": SECRET}], user_id="ann", session_id="s")
    file = exported("--index", first)
    cli("restore", file, "--index", new)
    with SyncMemory.open(new) as memory:
        assert len(memory.search("merger", user_id="ann")) == 1
        assert not memory.search("merger", user_id="bob")
    assert "new store" in cli.refusal("restore", file, "--index", used)


@pytest.mark.parametrize(
    "resave",
    [
        lambda rows: b"\xef\xbb\xbf" + b"".join(rows),
        lambda rows: b"".join(rows).replace(b"\n", b"\r\n"),
        lambda rows: b"\n" + b"  \n".join(rows).rstrip(),
        lambda rows: "\n".join(
            json.dumps(json.loads(r), sort_keys=True, ensure_ascii=False) for r in rows
        ).encode(),
    ],
)
def test_a_file_that_was_saved_another_way_restores_alike(cli, other, rows, resave):
    (file := other / "e.jsonl").write_bytes(resave(rows))
    cli("restore", file, cwd=other)
    assert view(cli, cwd=other) == view(cli)


def changed(**changes):
    return lambda rows: [*rows[:2], signed(rows[2], **changes), *rows[3:]]


@pytest.mark.parametrize(
    ("damage", "line", "cause"),
    [
        (lambda rows: [], 1, "header"),
        (lambda rows: rows[1:], 1, "header"),
        (lambda rows: [b"".join(rows).decode().encode("utf-16")], 1, "UTF-8"),
        (lambda rows: rows[:-1], 4, "stops"),
        (lambda rows: [*rows[:3], rows[3][:50]], 4, "cut short"),
        (lambda rows: [*rows[:2], *rows[3:]], 4, "had 3 events"),
        (lambda rows: [r.replace(b"Fridays", b"Mondays") for r in rows], 4, "checksum"),
        (lambda rows: rows + rows, 6, "one export at a time"),
        (lambda rows: [signed(rows[0], version=2), *rows[1:]], 1, "Upgrade"),
        (lambda rows: [rows[0], b"[" * 5000 + b"\n"], 2, "JSON"),
        (lambda rows: [rows[0], b"x" * 20_000], 2, "longer"),
        (changed(type="Dreamed"), 3, "Upgrade"),
        (changed(body={"mood": 1}), 3, "Upgrade"),
        (changed(provider="../../out"), 3, "provider"),
        (changed(provider="claude\n"), 3, "provider"),
        (changed(session="a\x1b[2J"), 3, "session"),
        (changed(scope="everyone"), 3, "scope"),
        (changed(subject=""), 3, "subject"),
        (changed(subject=digest("summary", "claude", "s"), session="s"), 3, "summary"),
        (changed(id="zz"), 3, "id"),
        (changed(body={"at": 10**17}), 3, "range"),
        (lambda rows: [rows[0], rebodied(rows[1], "TurnCaptured", {"at": 1})], 2, "no text"),
        (changed(body={"content": 5}), 3, "content"),
        (changed(body={"metadata": {"n": 10**30}}), 3, "int"),
        (changed(body={"stamp": {"revision": "--output=x"}}), 3, "revision"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_changes_nothing(
    cli, other, rows, monkeypatch, damage, line, cause
):
    monkeypatch.setattr(export_reader, "MAX_LINE_BYTES", 10_000)
    (file := other / "e.jsonl").write_bytes(b"".join(damage(rows)))
    refusal = cli.refusal("restore", file, cwd=other)
    assert f"line {line}:" in refusal and cause in refusal.partition("line")[2]
    assert not store_of(other).exists()


def test_a_file_cannot_set_a_switch(cli, other, rows):
    (file := other / "e.jsonl").write_bytes(
        b"".join([rows[0], rebodied(rows[1], "MemoryEnabled", {}), *rows[2:]])
    )
    cli("restore", file, cwd=other)
    assert {event["type"] for event in view(cli, "events", cwd=other)} == {"DocumentAdded"}


def test_a_merge_that_fails_halfway_stores_nothing(memory, cli, rows):
    def events():
        for event in memory.store.log.read():
            yield replace(event, id=digest(event.id, size=16))
        raise OSError

    with pytest.raises(OSError):
        memory.store.log.merge(events())
    assert memory.store.log.head() == 3
