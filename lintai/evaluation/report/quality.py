"""Judges whether a run did its task."""

import os
import re
import unicodedata
from pathlib import Path

from lintai.base import processes
from lintai.base.text import GAP
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.recording_reader import Archive
from lintai.evaluation.report.scenario import Fact, Scenario

COUNTED = ("passed", "finished")
VALIDATOR_SECONDS = 900  # The same as a replay's default timeout.
_STOPPED = ("interrupted", None)
_EMPHASIS = str.maketrans({"*": None, "`": None, "’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-"})


def recording(archive: Archive) -> Json:
    manifest = archive.manifest
    reasons = manifest["incomplete"] + (["damaged"] if archive.damage else [])
    return {
        "complete": manifest["complete"] and not reasons,
        "incomplete": reasons,
        "events": len(archive.events),
        "erased_events": manifest["erased_events"],
    }


def quality(archive: Archive, scenario: Scenario, validation: Json | None = None) -> Json:
    answers = [_last(turn, "answer") for turn in archive.turns]
    texts = [answer["text"] for answer in answers if answer]
    said = [_plain(text) for text in texts if text]
    is_whole = recording(archive)["complete"] and all(t is not None and GAP not in t for t in texts)
    validation = validation or _recorded_validation(archive, scenario)
    found: Json = {
        "expected_facts": [_look_for(fact, said, is_whole) for fact in scenario.expected_facts],
        "forbidden_facts": [_look_for(fact, said, is_whole) for fact in scenario.forbidden_facts],
        "validator": validation
        and {name: validation[name] for name in ("command", "passed", "exit_code", "ms")},
    }
    status, reasons = _status(archive, found)
    return {"status": status, "reasons": reasons} | found


def checks(found: Json) -> list[tuple[str, bool | None]]:
    """Returns each check in a run's `quality`, and whether it is met (None if unknown)."""
    rows = [(f"Says “{each['fact']}”", each["found"]) for each in found["expected_facts"]]
    for each in found["forbidden_facts"]:
        is_met = None if each["found"] is None else not each["found"]
        rows.append((f"Does not say “{each['fact']}”", is_met))
    validator = found["validator"]
    return rows + ([("The validator passes", validator["passed"])] if validator else [])


def validate(command: str, folder: Path) -> Json:
    """Runs the user's own command. Its output is not kept, since nothing here redacts."""
    with processes.catching_signals() as stop:
        ran = processes.run(command, folder, os.environ, VALIDATOR_SECONDS, stop)
    if stop.signal:
        raise KeyboardInterrupt
    status = ran.status if ran.ending == "exited" else None
    return {"command": command, "passed": status == 0, "exit_code": status, "ms": ran.ms}


def _status(archive: Archive, found: Json) -> tuple[str, list[str]]:
    state, results = recording(archive), checks(found)
    lacks = [f"The recording is incomplete: {', '.join(state['incomplete'])}."]
    reasons = {
        "failed": _errors(archive),
        "incomplete": [] if state["complete"] and archive.turns else lacks,
        "wrong": [f"Not met: {check}." for check, is_met in results if is_met is False],
        "unchecked": [f"Not known: {check}." for check, is_met in results if is_met is None],
    }
    if state["complete"] and not archive.turns:
        reasons["incomplete"] = ["The recording has no prompt."]
    status = next(filter(reasons.get, reasons), "passed" if results else "finished")
    return status, reasons.get(status, [])


def _errors(archive: Archive) -> list[str]:
    replay = archive.manifest["replay"]
    if replay and replay["outcome"] not in ("finished", *_STOPPED):
        reported = (*archive.of("replay_end"), *archive.of("replay_turn"))
        return [event["error"] for event in reported if event["error"]] or [replay["outcome"]]
    # A run has not failed if the user went on to an answer after an interruption or an error.
    last = _last(archive.turns[-1], "answer", "interruption") if archive.turns else None
    return [last["error"]] if last and last["type"] == "interruption" and last["error"] else []


def _recorded_validation(archive: Archive, scenario: Scenario) -> Json | None:
    """Returns the validator's recorded result. It cannot be run again, as the checkout is gone."""
    wanted = scenario.validator
    for event in archive.of("validation"):
        if not wanted or event["command"].split() == wanted.split():
            return event
    return {"command": wanted, "passed": None, "exit_code": None, "ms": None} if wanted else None


def _last(turn: list[Json], *types: str) -> Json | None:
    return next((event for event in reversed(turn) if event["type"] in types), None)


def _look_for(fact: Fact, answers: list[str], is_whole: bool) -> Json:
    wordings = [fact] if isinstance(fact, str) else fact
    is_found = any(_says(answer, _plain(wording)) for wording in wordings for answer in answers)
    return {"fact": wordings[0], "found": is_found or (False if is_whole else None)}


def _says(answer: str, wording: str) -> bool:
    """Matches whole words and numbers, so 45 is not found in 450 or 45.5.

    Scripts that have no spaces match anywhere.
    """
    before = r"(?<![a-z0-9à-ɏа-я])" if wording[:1].isalnum() else ""
    before += r"(?<!\d[.,])" if wording[:1].isdigit() else ""
    after = r"(?![a-z0-9à-ɏа-я])" if wording[-1:].isalpha() else ""
    after += r"(?![.,]?\d)" if wording[-1:].isdigit() else ""
    return bool(wording and re.search(before + re.escape(wording) + after, answer))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_EMPHASIS).casefold().split())
