"""Input past the documented limits is refused, by processes with little memory and CPU time."""

import base64
import json
import os
import resource
from pathlib import Path

import pytest

from lintai.capture.turns.turn_reader import MAX_ROW_BYTES
from lintai.store import error_log
from lintai.tenants.schemas import MAX_VALUES
from tests.inputs.samples import REQUESTS, SAMPLES
from tests.support.cases import first
from tests.support.hooks import run_hook
from tests.support.rollout import Rollout
from tests.support.server import eventually
from tests.support.serving import serving
from tests.support.stores import captured, holders, needs_proc, recorded_faults

pytestmark = needs_proc

CAP_BYTES, CAP_SECONDS = 400_000_000, 20
# CPU time does not depend on what else the machine runs.
CAPPED = (
    "sh",
    "-c",
    f'ulimit -d {CAP_BYTES // 1024} && ulimit -t {CAP_SECONDS} && exec "$@"',
    "sh",
)
HUGE = 500_000_000


def cap(process):
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))


def swell(path, before=b"", after=b""):
    """With a line that is larger than the cap, and takes no room on the disk."""
    path.write_bytes(before)
    os.truncate(path, HUGE)
    with path.open("ab") as file:
        file.write(after)
    return path


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def capped(machine, *arguments):
    return machine.run(*CAPPED, *arguments, check=False, LINT_AI_EMBEDDER="off")


@pytest.mark.parametrize("provider", first(1, SAMPLES))
def test_a_transcripts_huge_line_is_named_and_the_rest_is_taken(bare, provider):
    path = SAMPLES[provider](bare)
    first, _, rest = path.read_bytes().partition(b"\n")
    swell(path, first + b"\n", b"\n" + rest)

    done = capped(bare, "lintai", "import", "--provider", provider)

    assert f"limit of {MAX_ROW_BYTES // 10**6} MB a line" in done.stderr
    assert done.returncode == 0 and captured(bare) == REQUESTS


@pytest.mark.slow
def test_a_rollout_of_a_gigabyte_is_imported_and_a_stop_reads_only_what_is_new(machine):
    def stop():
        payload = {"session_id": file.id, "turn_id": file.turn, "transcript_path": str(file.path)}
        before = bytes_read()
        run_hook("codex", "stop", payload, machine.repo)
        return bytes_read() - before

    image = base64.b64encode(os.urandom(9_000_000)).decode()
    file = Rollout(machine.home / "rollout.jsonl", machine.repo, shapes=["item_completed"])
    for number in range(4):
        file.ask(f"What is wrong with screen {number}?", f"data:image/png;base64,{image}")
        file.answer("The margin.")
        for _ in range(20):  # Lines as long as the image's, which take no room on the disk.
            os.truncate(file.path, file.path.stat().st_size + len(image))
            with file.path.open("ab") as end:
                end.write(b"\n")
    file.ask("And now?")
    file.answer("All is well.")
    assert file.path.stat().st_size > 10**9

    assert capped(machine, "lintai", "import", "--provider", "codex", file.path).returncode == 0
    assert len(captured(machine)) == 5 and not holders(machine.store, image[:40])
    eventually(lambda: stop() < len(image) / 4)
    file.ask("And after that?")
    file.answer("Still well.")
    assert stop() < len(image) / 4 and captured(machine)[-1] == "And after that?"
    file.path.unlink()


@pytest.mark.parametrize(
    ("command", "start", "cause"),
    [
        ("lintai import --provider gemini $0", b"{\n", "at most 48 MB"),
        ("lintai restore $0", b"", "longer than 32,000,000 bytes"),
        ("lintai remember - < $0", b"", "64,000 bytes"),
        (f"LINT_AI_SCOPE={'x' * 101} lintai list", b"", "1 to 100"),
        ("lintai-hook claude stop < $0", b"", "at most 32 MB"),
    ],
)
def test_a_huge_input_of_a_command_is_refused_in_one_line(machine, command, start, cause):
    done = capped(machine, "sh", "-c", command, swell(machine.home / "huge.json", start))

    assert cause in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
    assert done.returncode == (0 if "hook" in command else 1) and not machine.turns()


def test_a_huge_scenario_and_a_huge_file_of_the_project_are_not_read(machine, cli, talk):
    cli("record", "start")
    session = talk().turn("Use integer cents.", "Done.").session
    huge = swell(machine.repo / "huge.md", b"Zeppelins float.\n")

    (machine.repo / "dump.json").write_text('"zeppelins",\n' * 5000)
    refusal = capped(machine, "lintai", "report", session, "--scenario", huge).stderr
    assert "1,000,000 bytes" in refusal
    found = capped(machine, "lintai", "search", "--corpus", "workspace", "zeppelins")
    assert json.loads(found.stdout)["results"] == []


@pytest.mark.slow
def test_a_tree_with_too_many_files_leaves_memory_searchable(machine, cli):
    cli("remember", "Zeppelins float.")
    blob = machine.git("rev-parse", "HEAD:README.md")
    entries = "".join(f"100644 {blob}\tdocs/{number:06}.md\n" for number in range(200_000))
    machine.run("git", "update-index", "--index-info", stdin=entries)

    found = json.loads(capped(machine, "lintai", "search", "zeppelins").stdout)

    assert len(found["results"]) == 1 and "200,000" in found["diagnostics"]["workspace"]["note"]


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


NOTE = {"source": "s", "content": "c"}
DECISION = {"decision": "d", "rationale": "r"}
TOOL_CALLS = [
    ("memory.ingest", NOTE | {"content": "x" * 10_000_000}, "64,000"),
    ("memory.ingest", NOTE | {"source": "x" * 501}, "500"),
    ("memory.ingest", NOTE | {"metadata": {"a": "x" * 16_000}}, "16,000"),
    ("memory.ingest", NOTE | {"metadata": nested(17)}, "16 levels"),
    ("memory.ingest", NOTE | {"metadata": {"a": 2**64}}, "64 bits"),
    ("memory.record_decision", DECISION | {"alternatives": ["a"] * 51}, "50"),
    ("memory.ingest", NOTE | {"t_ref": "3000-01-02T00:00:00Z"}, "2999"),
    ("memory.record_decision", DECISION | {"rationale": "x" * 64_000}, "64,000"),
    ("memory.record_decision", DECISION | {"tags": ["t"] * 51}, "50"),
    ("memory.record_decision", DECISION | {"dedupe_key": "x" * 501}, "500"),
    ("memory.record_edit", {"path": "a", "after": "x" * 64_001}, "64,000"),
    ("memory.scratchpad_write", {"key": "k", "value": ["x"] * 500_000}, "64,000"),
    ("memory.scratchpad_write", {"key": "x" * 501, "value": 1}, "500"),
    ("memory.recall", {"query": "x" * 10_001}, "10000"),
    ("memory.forget", {"target": {"matching": "x" * 10_001}}, "10000"),
    ("search", {"query": "x" * 10_001}, "10000"),
]


@pytest.mark.slow
def test_the_mcp_server_names_each_limit_and_goes_on(machine, serve):
    server = serve(fresh=True, LINT_AI_EMBEDDER="off")
    cap(server.process)
    server.shake_hands()
    for tool, arguments, limit in TOOL_CALLS:
        result = server.request("tools/call", {"name": tool, "arguments": arguments})
        assert result["isError"] and limit in result["content"][0]["text"], (tool, result)
    for _ in range(HUGE // 10**6):
        server.send("x" * 10**6)
    server.send("\n")

    assert "16 MB" in server.receive()["error"]["message"]
    assert server.call("memory.status")["memories"] == 0 and recorded_faults(machine) == []


def test_the_http_server_names_each_limit_and_goes_on(tmp_path):
    hello = {"role": "user", "content": "Hello."}
    add = {"user_id": "u", "session_id": "s", "request_id": "r", "messages": [hello]}

    def upsert(**fields):
        return "/upsert", {"user_id": "u", "document": {"doc_id": "d", "content": "c", **fields}}

    requests = {
        "messages": ("/add", add | {"messages": [hello] * 100_001}),
        "user_id": ("/add", add | {"user_id": "x" * 257}),
        "options": ("/add", add | {"options": nested(33)}),
        "query": ("/search", {"user_id": "u", "query": "x" * (2**20 + 1)}),
        "limit": ("/list", {"user_id": "u", "limit": 1001}),
        "document.content": upsert(content="x" * (2**20 + 1)),
        "document.source": upsert(source="x" * 2001),
        "document.headings": upsert(headings=["h"] * 1001),
        "document.metadata": upsert(metadata={"a": "x" * 2**20}),
    }
    with serving(tmp_path, fresh=True, LINT_AI_EMBEDDER="off") as server:
        cap(server.process)
        for field, (route, body) in requests.items():
            answer = server.post(route, **body)
            assert (answer.status, answer.body["field"]) == (422, field)
        for metadata, cause in ((nested(17), "16 levels"), ({"a": 2**64}, "64 bits")):
            route, body = upsert(metadata=metadata)
            assert cause in server.post(route, **body).body["detail"]
        assert server.send("POST", "/add", b"{", {"Content-Length": str(HUGE)}).status == 413
        assert server.ok("/add", **add)["ids"]


@pytest.mark.slow
def test_the_largest_bodies_succeed_under_the_cap(tmp_path):
    def compact(**body):
        return json.dumps(
            {"user_id": "u", **body}, separators=(",", ":"), ensure_ascii=False
        ).encode()

    text = "😀 " + " ".join(f"harbour{n % 997} and the river." for n in range(50_000))[:1_000_000]
    nests = [{f"a{n}": {f"b{n}": {f"c{n}": {}}}} for n in range(MAX_VALUES // 4 - 1)]
    with serving(tmp_path, fresh=True) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        assert server.send("POST", "/search", compact(query="q", options=nests)).status == 200
        too_many = compact(query="q", options=[{}] * 5_000_000)
        assert server.send("POST", "/search", too_many).status == 413
        body = compact(request_id="r", messages=[{"role": "user", "content": text}] * 16)
        assert server.send("POST", "/add", body).status == 200
        assert len(server.search("u", "river")) == 10


@pytest.mark.slow
def test_100_000_equal_faults_take_a_fixed_space(machine):
    before = len(machine.stored_bytes())
    for _ in range(100_000):
        error_log.record(machine.store, "stop", "The store cannot be written.")

    assert len(machine.stored_bytes()) - before < 2.1 * error_log.MAX_FILE_BYTES
    assert len(machine.lintai("status").stdout) < 2000
