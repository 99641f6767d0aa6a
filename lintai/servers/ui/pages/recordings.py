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
from lintai.servers.ui.visit import View, Visit
from lintai.store.project_store import Store
from lintai_events.recorded import PromptStep
from lintai_projections.files.manifest import Json, manifest
from lintai_projections.folds import recordings
from lintai_projections.read_model import ReadModel

PAGE = 25
STEPS = 150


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
    replays = store.projections.read(lambda read_model: _replays(store, read_model)).get(
        session.id, []
    )
    values = {
        "facts": session.manifest,
        "title": next((prompt.text for prompt in session.steps(PromptStep)), ""),
        "steps": steps[paging.rows],
        "paging": paging,
        "replays": replays,
        "shows": visit["show"] or ("report" if replays else "steps"),
    }
    return View("recording", values)


def report(visit: Visit) -> HTMLResponse:
    """The page that `lintai report --html` writes, for a frame."""
    recorded_sessions.manifests(
        visit.site.store
    )  # Brings back the files of replays, if they were deleted.
    if not (folder := _session(visit).manifest["folder"]):
        raise LintaiError("Other files are in this recording's folder. Move them out.")
    html = report_page(build(Path(folder)))
    digests = (
        sha256(css.encode()).digest() for css in re.findall("(?s)<style>(.*?)</style>", html)
    )
    styles = " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)
    policy = f"default-src 'none'; style-src {styles}; base-uri 'none'; frame-ancestors 'self'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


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
