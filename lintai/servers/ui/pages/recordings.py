"""Recordings, their steps, and the report on their replays."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from starlette.responses import HTMLResponse

from lintai.base.errors import LintaiError, Refused
from lintai.evaluation.recordings import recorded_sessions, step_rows
from lintai.evaluation.report.build import build
from lintai.evaluation.report.page import page as report_page
from lintai.evaluation.report.page import problem_page
from lintai.memory.error_reporting import explain
from lintai.servers.ui.visit import View, Visit
from lintai.store.project_store import Store
from lintai_events.recorded import PromptStep
from lintai_projections.files.manifest import Json, manifest
from lintai_projections.folds import recordings
from lintai_projections.read_model import ReadModel

PAGE = 25
STEPS = 150
# Why a recording is incomplete, by the manifest's code.
_GAPS = {
    "no-start": "its start was not recorded",
    "no-end": "its end has not been recorded",
    "unfinished-turn": "its last prompt has no answer",
    "recording-off": "recording was off for a part of it",
    "too-many-steps": "a turn had too many steps to keep",
    "erased": "parts of it have been erased",
    "replay-stopped": "the replay stopped early",
}


def listing(visit: Visit) -> View:
    store = visit.site.store

    def query(read_model: ReadModel) -> View:
        left, replays = (
            recordings.with_steps(read_model.db)[::-1],
            _replays(store, read_model),
        )
        # A replay is listed under its baseline, unless that has expired or been forgotten.
        under = {each["session_id"] for own in left for each in replays.get(own.session, [])}
        found = [recording for recording in left if recording.session not in under]
        paging, rows = visit.paging(len(found), PAGE), []
        for recording in found[paging.rows]:
            prompts = recordings.events(read_model.db, store.log, recording, "prompt")
            texts = (step.text for _, step in prompts if isinstance(step, PromptStep))
            if facts := manifest(read_model.db, store.log, recording):
                rows.append((facts, next(texts, ""), replays.get(recording.session, [])))
        return View("recordings", {"rows": rows, "paging": paging})

    if not store.exists():
        return View("recordings", {"rows": []})
    return store.projections.read(query, visit.memory.deadline)


def page(visit: Visit) -> View:
    store, session = visit.site.store, _session(visit)
    steps = list(step_rows.steps(session, full=True))
    paging = visit.paging(len(steps), STEPS)

    def query(read_model: ReadModel) -> tuple[list[Json], set[str]]:
        left = {recording.session for recording in recordings.with_steps(read_model.db)}
        return _replays(store, read_model).get(session.id, []), left

    (replays, left), replay = store.projections.read(query), session.manifest["replay"]
    values = {
        "facts": session.manifest,
        "title": next((prompt.text for prompt in session.steps(PromptStep)), ""),
        "steps": steps[paging.rows],
        "paging": paging,
        "batches": _batches(replays),
        "gaps": [_GAPS.get(code, code) for code in session.manifest["incomplete"]],
        "has_baseline": bool(replay) and replay["baseline"] in left,
        "is_in_scope": session.scope == visit.memory.scope,
        "shows": visit["show"] or ("report" if replays else "steps"),
    }
    return View("recording", values)


def report(visit: Visit) -> HTMLResponse:
    """The page that `lintai report --html` writes, for a frame.

    It reports its own errors, because the browser refuses to frame any other page.
    """
    try:
        html, status = report_page(build(_folder(visit))), 200
    except Exception as error:
        if not (message := explain(error)):
            raise
        html, status = problem_page(message), getattr(error, "status", 200)
    digests = (
        sha256(css.encode()).digest() for css in re.findall("(?s)<style>(.*?)</style>", html)
    )
    styles = " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)
    policy = f"default-src 'none'; style-src {styles}; base-uri 'none'; frame-ancestors 'self'"
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


def _folder(visit: Visit) -> Path:
    recorded_sessions.manifests(visit.site.store)  # This writes deleted files of replays again.
    if not (folder := _session(visit).manifest["folder"]):
        raise LintaiError(
            "This recording's folder has damaged files, or another program's. Move them out, and "
            "lintai writes its own again. The recording is safe in the log."
        )
    return Path(folder)


def _batches(replays: list[Json]) -> list[list[Json]]:
    """Groups replays by the command that made them, oldest first. Each batch counts from run 1."""
    batches: dict[str, list[Json]] = {}
    for facts in sorted(replays, key=lambda facts: facts["started"]):
        batches.setdefault(facts["replay"]["batch"], []).append(facts)
    return list(batches.values())


def _session(visit: Visit) -> recorded_sessions.Session:
    try:
        return recorded_sessions.find(visit.site.store, visit["session"], visit["provider"] or None)
    except LintaiError as error:
        raise Refused(str(error), status=404) from error


def _replays(store: Store, read_model: ReadModel) -> dict[str, list[Json]]:
    """Returns the replays' manifests, grouped by baseline."""
    found: dict[str, list[Json]] = {}
    for recording in recordings.replays(read_model.db):
        if (facts := manifest(read_model.db, store.log, recording)) and facts["replay"]:
            found.setdefault(facts["replay"]["baseline"], []).append(facts)
    return found
