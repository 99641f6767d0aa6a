"""Reading recordings that are not as they were written, and writing the report."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

import pytest

from lintai.base.errors import LintaiError
from lintai.evaluation.report import saving, terminal
from lintai.evaluation.report.build import build
from lintai.evaluation.report.page import page
from lintai_events import recorded as steps
from tests.evaluation.report.recordings import Recording, experiment, replay
from tests.support import stand_in
from tests.support.command_line import CommandLine, put
from tests.support.recordings import Talk

SCRIPT = Path(__file__).parents[3] / "metrics/generate_session_metric_report.py"


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def bare_python(*arguments):
    command = [sys.executable, "-I", "-S", SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env={}, cwd="/")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"),
        lambda text: text + b'{"type": "prompt", "at_',  # Still being written.
    ],
)
def test_line_ends_and_a_line_being_written_change_nothing(tmp_path, change):
    folder = experiment(tmp_path)
    clean = build(folder)
    edit(folder / "events.jsonl", change)
    assert build(folder) == clean


def test_a_recording_that_is_cut_anywhere_is_incomplete(tmp_path):
    folder = experiment(tmp_path)
    whole = (folder / "events.jsonl").read_bytes()
    for size in range(len(whole) - 1):
        put(folder / "events.jsonl", whole[:size])
        report = build(folder)
        assert report["quality"]["status"] == "incomplete"
        assert "events.jsonl is damaged" in report["warnings"][0]
        assert report["efficiency"]["parent_tokens"]["total"] is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"Done."', b"\0\xff", "line 3 is not JSON"),
        (b'"input": 100', b'"input": NaN', "line 4 has no valid `tokens`"),
        (b'"input": 100', b'"input": 1', "changed since it was written"),
    ],
)
def test_damage_is_named(tmp_path, old, new, cause):
    folder = experiment(tmp_path)
    edit(folder / "events.jsonl", lambda text: text.replace(old, new))
    report = build(folder)
    assert cause in report["warnings"][0] and report["recording"]["incomplete"] == ["damaged"]


@pytest.mark.parametrize("name", ["manifest.json", "events.jsonl"])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version": 1', b'"version": 2', "version 2 of the format.*Upgrade"),
        (b"lintai-recording", b"other", "is not a lintai recording"),
        (b'"base"', b'"else"', "different sessions"),
    ],
)
def test_a_newer_or_foreign_file_is_refused(tmp_path, name, old, new, cause):
    folder = experiment(tmp_path)
    edit(folder / name, lambda text: text.replace(old, new))
    with pytest.raises(LintaiError, match=cause):
        build(folder)


def test_new_fields_and_types_of_event_are_ignored(tmp_path):
    folder = Recording(tmp_path).prompt().add(steps.GapStep, reason="x").answer().save()
    edit(folder / "events.jsonl", lambda text: text.replace(b'"gap"', b'"new"'))
    edit(folder / "manifest.json", lambda text: text.replace(b"{", b'{"new": 1, ', 1))
    assert build(folder)["quality"]["status"] == "finished"


def test_no_wrong_value_crashes_a_report(tmp_path):
    run = replay(tmp_path, True).prompt().call("read", "a").answer()
    folder = run.add(steps.ValidationStep, command="x", passed=True, ms=1).save()
    baseline, chance, made = experiment(tmp_path, off=(5,)), random.Random(1), 0
    for _ in range(120):
        path = chance.choice(sorted(folder.iterdir()))
        whole = path.read_text()
        row = chance.choice(rows := [json.loads(row) for row in whole.splitlines()])
        row[chance.choice(list(row))] = chance.choice([None, -1, 1e400, "", "\ud800", [], {}, True])
        put(path, "\n".join(map(json.dumps, rows)))
        with suppress(LintaiError):
            report = build(baseline)
            assert page(report).encode() and terminal.text(report).encode()
            made += bool(json.dumps(report, allow_nan=False))
        put(path, whole)
    assert made > 70


def test_stored_text_stays_text_and_the_page_fetches_nothing(tmp_path):
    text = '"><script>x</script><img src=x>\x1b[31m'
    run = replay(tmp_path, True, models=[text], session_id=text, client_version=text)
    run.add(steps.InjectionStep, hook=text, memory=text, reason=text, score=1, text="Private too.")
    run.prompt().call("read", text).call("read", text).answer("Private answer.").save(
        "failed", text
    )
    scenario = put(tmp_path / "s.json", {"name": text, "forbidden_facts": [text]})
    report, seen, parser = build(experiment(tmp_path, (5, 6), (3,)), (), scenario), [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: seen.extend([name, *dict(attributes)])
    parser.feed(html := page(report))

    assert "svg" in seen and not {"script", "img", "link", "src", "href"} & set(seen)
    assert "&lt;script&gt;x" in html and "url(" not in html and "@import" not in html
    assert "\x1b" not in html + terminal.text(report)
    assert "private" not in json.dumps(report).lower()


def test_a_report_overwrites_none_of_its_inputs(tmp_path):
    folder, scenario = experiment(tmp_path), put(tmp_path / "s.json", {})
    for path in (folder / "manifest.json", scenario):
        with pytest.raises(LintaiError, match="would overwrite"):
            saving.write(build(folder), path, None, scenario)
    assert build(folder, (), scenario)["recording"]["complete"]


def test_the_script_needs_nothing_installed(tmp_path):
    baseline, run = experiment(tmp_path), replay(tmp_path, True, 60).save()
    output, html = tmp_path / "new/report.json", tmp_path / "report.html"
    given = ("--session", baseline, "--compare-session", run, "--output", output, "--html", html)
    done = bare_python(*given)

    assert (done.returncode, done.stderr) == (0, "") and "−40 (−40.0%)" in done.stdout
    assert json.loads(output.read_text()) == build(baseline, [run])
    assert "<svg" in html.read_text()
    refused = bare_python("--session", tmp_path)
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1
    assert "not a recording's folder" in refused.stderr


def test_the_command_takes_an_id_and_says_what_the_script_says(machine, monkeypatch):
    stand_in.install(machine)
    monkeypatch.setattr("tempfile.tempdir", machine.env["TMPDIR"])
    cli = CommandLine(machine)
    cli("record", "start")
    session = Talk(machine).whole(("Which is it?", "This.")).session
    cli("replay", session, "--memory", "off", "--repeat", 2)
    shutil.rmtree(machine.store / "claude-sessions")

    report = cli.json("report", session[:8])

    assert [arm["counted"] for arm in report["arms"]] == [1, 2]
    folder = machine.store / "claude-sessions" / session
    assert cli("report", folder, cwd=machine.home) == bare_python("--session", folder).stdout
    assert "There is no recording 'nope'" in cli.refusal("report", session, "nope")
