"""Renders a report as plain text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import fill

from lintai.evaluation.report import arms, phrases
from lintai.evaluation.report.build import all_runs
from lintai.evaluation.report.figures import Json, median
from lintai.evaluation.report.measures import GROUPS, TOKEN_PARTS, Measure
from lintai.evaluation.report.phrases import one_line
from lintai.evaluation.report.quality import checks

WIDTH = 100
_REASON_WIDTH = 300
_LABEL_WIDTH = 36


def text(report: Json) -> str:
    names = [arm["name"] for arm in report["arms"]]
    deltas = report["deltas"][:1]
    rows: list[list[str]] = [["", *names, *(f"{d['to']} vs {d['from']}" for d in deltas)]]
    described = [phrases.conditions(arm) for arm in report["arms"]]
    rows += [[label, *(each[label] for each in described)] for label in described[0]]
    rows += [*_checks(report)]
    for measures in GROUPS.values():
        rows += [[], *(row for measure in measures for row in _rows(report, measure, deltas))]
    runs = [arms.runs_of(name, filter(arms.is_counted, all_runs(report))) for name in names]
    injected = (median(run["memory"]["injected"] for run in own) for own in runs)
    rows.append(["Memories injected", *map(phrases.amount, injected)])
    failures = [
        f"{run['session']['session_id']} does not count ({run['quality']['status']}). "
        + one_line(" ".join(run["quality"]["reasons"]))[:_REASON_WIDTH]
        for run in all_runs(report)
        if not arms.is_counted(run)
    ]
    warnings = [f"Warning: {warning}" for warning in report["warnings"]]
    notes = ([phrases.LEGEND], failures, warnings, phrases.findings(report))
    return "\n\n".join([_table(rows), *("\n".join(map(_wrap, part)) for part in notes if part)])


def _checks(report: Json) -> Iterator[list[str]]:
    runs = [(run["session"]["arm"], dict(checks(run["quality"]))) for run in all_runs(report)]
    for check in dict.fromkeys(check for _, results in runs for check in results):
        row = [check if len(check) <= _LABEL_WIDTH else f"{check[: _LABEL_WIDTH - 1]}…"]
        for arm in report["arms"]:
            counts = Counter(results.get(check) for name, results in runs if name == arm["name"])
            known = counts[True] + counts[False]
            row.append(f"{counts[True]} of {known}" if known else phrases.UNKNOWN)
        yield row


def _rows(report: Json, measure: Measure, deltas: list[Json]) -> Iterator[list[str]]:
    cells = [phrases.cell(report, arm, measure) for arm in report["arms"]]
    row = [f"  {measure.label}" if measure in TOKEN_PARTS else measure.label]
    row += [figure for figure, _ in cells]
    for delta in (each["figures"][measure.name] for each in deltas):
        verdict = delta["verdict"] if delta and delta["change"] else ""
        row.append(f"{phrases.change(delta, measure)} {verdict}")
    yield row
    if any(span for _, span in cells):
        yield ["", *(span and f"[{span}]" for _, span in cells)]


def _table(rows: Sequence[Sequence[str]]) -> str:
    cells = [["  " * text.startswith("  ") + one_line(text) for text in row] for row in rows]
    widths = [max(len(row[n]) for row in cells if n < len(row)) for n in range(len(cells[0]))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _wrap(note: str) -> str:
    return fill(one_line(note), WIDTH, break_long_words=False, break_on_hyphens=False)
