"""Writes a report to the files that the user names."""

import json
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.page import page
from lintai.evaluation.report.recording_reader import EVENTS, MANIFEST


def write(
    report: Json, output: Path | None, html: Path | None, scenario: Path | None = None
) -> None:
    named = [path.resolve() for path in (output, html, scenario) if path]
    for path in filter(None, (output, html)):
        is_input = path.name in (MANIFEST, EVENTS) and path.with_name(EVENTS).exists()
        if is_input or named.count(path.resolve()) > 1:
            raise LintaiError(f"Writing {path} would overwrite another file. Choose a new name.")
    if output:
        _put(output, json.dumps(report, indent=2) + "\n")
    if html:
        _put(html, page(report))


def _put(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise LintaiError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
