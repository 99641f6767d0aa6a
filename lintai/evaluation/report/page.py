"""Renders a report as one HTML page, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lintai.evaluation.report import arms, charts, phrases
from lintai.evaluation.report.build import all_runs
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.markup import Markup, tag
from lintai.evaluation.report.measures import GROUPS, MEASURES, TOKEN_PARTS, Measure
from lintai.evaluation.report.quality import checks

_HEAD = (
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
    """style-src 'unsafe-inline'">"""
)
_CHARTED = (
    *("all_tokens.total", "parent_tokens.total", "duration_ms", "process_ms"),
    *("first_response_ms", "cost_usd", "tool_calls", "repeated_exploration"),
)
_MARKS = {True: ("good", "✓"), False: ("bad", "✗"), None: ("faint", phrases.UNKNOWN)}
_STATUS_TONES = {"passed": "good", "finished": "", "failed": "bad", "wrong": "bad"}
_LISTED = 20  # The most rows in a tally. The JSON report has them all.


def page(report: Json) -> str:
    subject = report["scenario"] or report["session"]["session_id"]
    sections = {
        "Charts": _charts,
        "Runs": _runs,
        "Figures": _figures,
        "Memory events": _injections,
        "Repeated exploration": _repeats,
    }
    body = [
        tag("header", tag("p.eyebrow", "lintai report"), tag("h1", subject)),
        tag("div.findings", *(tag("p", finding) for finding in phrases.findings(report))),
        *(tag("p.warning", warning) for warning in report["warnings"]),
        tag("div.arms", *map(_card, report["arms"])),
        *(
            tag("section", tag("h2", title), *parts)
            for title, section in sections.items()
            if (parts := list(section(report)))
        ),
    ]
    return _document(subject, body)


def problem_page(message: str) -> str:
    """Returns a page that says why there is no report."""
    warning = tag("p.warning", "The report cannot be made. ", message, role="alert")
    return _document("no report", [warning])


def _document(subject: str, body: list[Markup]) -> str:
    style = Markup(Path(__file__).with_name("page.css").read_text("utf-8"))
    head = tag("head", Markup(_HEAD), tag("title", f"lintai: {subject}"), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('main', *body)), lang='en')}\n"


def _card(arm: Json) -> Markup:
    rows = phrases.conditions(arm).items()
    facts = tag("dl", *(part for name, text in rows for part in (tag("dt", name), tag("dd", text))))
    return tag("div.card", tag("h3", _arm(arm["name"])), facts)


def _charts(report: Json) -> Iterator[Markup]:
    kinds = [tag(f"span.key.kind{n}", part.label) for n, part in enumerate(TOKEN_PARTS)]
    names = [_arm(arm["name"]) for arm in report["arms"]]
    drawn: list[tuple[str, Markup | None, list[Markup]]]
    drawn = [(MEASURES[name].label, charts.strips(report, MEASURES[name]), []) for name in _CHARTED]
    drawn += [
        ("Parent tokens by kind", charts.token_kinds(report), kinds),
        ("Parent tokens so far, after each prompt", charts.tokens_by_turn(report), names),
    ]
    figures = [
        tag("figure.card", tag("figcaption", title), svg, tag("div.legend", *keys))
        for title, svg, keys in drawn
        if svg
    ]
    if figures:
        note = "A bar ends at the median. Each dot is a run. Hollow and dashed runs do not count."
        yield from (tag("p.note", note), tag("div.charts", *figures))


def _figures(report: Json) -> Iterator[Markup]:
    head = [tag("th"), *(tag("th.number", _arm(arm["name"])) for arm in report["arms"])]
    head += [tag("th.number", d["to"], tag("small", f"vs {d['from']}")) for d in report["deltas"]]
    rows = []
    for group, measures in GROUPS.items():
        rows.append(tag("tr.group", tag("th", group, colspan=len(head))))
        rows += [tag("tr", *_cells(report, measure)) for measure in measures]
    yield tag("p.note", phrases.LEGEND, " A difference in grey may be chance.")
    yield _table(head, rows)
    for each in report["deltas"]:
        if caveats := "; ".join(each["caveats"]):
            yield tag("p.note.after", f"{each['to']} vs {each['from']} is unclear: {caveats}.")


def _cells(report: Json, measure: Measure) -> Iterator[Markup]:
    yield tag("th.part" if measure in TOKEN_PARTS else "th", measure.label, scope="row")
    for arm in report["arms"]:
        figure, span = phrases.cell(report, arm, measure)
        tone = "" if arm["figures"][measure.name] else "faint"
        yield tag(f"td.number.{tone}", figure, tag("small", span))
    for delta in (each["figures"][measure.name] for each in report["deltas"]):
        tone = {"saving": "good", "cost": "bad"}.get(delta["verdict"] if delta else "", "")
        verdict = tag("small", delta["verdict"] if tone else "")
        yield tag(f"td.number.change.{tone or 'faint'}", phrases.change(delta, measure), verdict)


def _runs(report: Json) -> Iterator[Markup]:
    runs = [(run, dict(checks(run["quality"]))) for run in all_runs(report)]
    names = list(dict.fromkeys(check for _, results in runs for check in results))
    rows = []
    for run, results in runs:
        session, status = run["session"], run["quality"]["status"]
        # The marks already say what a wrong or unchecked run lacks.
        reasons = run["quality"]["reasons"] if status in ("failed", "incomplete") else []
        pill = tag(f"span.pill.{_STATUS_TONES.get(status, 'doubt')}", status)
        figures = (run["efficiency"]["all_tokens"]["total"], run["memory"]["injected"])
        # All checks share one cell, because a column for each would not fit the page.
        marks = [_check(name, results.get(name)) for name in names]
        cells = [
            tag("td", _arm(session["arm"]), tag("small.id", session["session_id"])),
            tag("td", pill, tag("small.prose", " ".join(reasons))),
            *([tag("td.checks", *marks)] if marks else []),
            *(tag("td.number", phrases.amount(figure)) for figure in figures),
        ]
        rows.append(tag("tr", *cells))
    head = [tag("th", "Run"), tag("th", "Status"), *([tag("th", "Checks")] if names else [])]
    yield _table([*head, tag("th.number", "Tokens"), tag("th.number", "Memories")], rows)


def _check(name: str, has_passed: bool | None) -> Markup:
    tone, mark = _MARKS[has_passed]
    return tag("span.check", tag(f"b.{tone}", mark), " ", name)


def _injections(report: Json) -> Iterator[Markup]:
    counts: Counter[tuple[str, ...]] = Counter(
        (run["session"]["arm"], event["memory"], event["hook"], event["reason"])
        for run in all_runs(report)
        for event in run["memory"]["events"]
    )
    if counts:
        yield tag(
            "p.note", "What was injected. ", tag("code", "lintai show ID"), " prints a memory."
        )
        yield from _tally(("Memory", "Hook", "Reason"), counts)


def _repeats(report: Json) -> Iterator[Markup]:
    counts: Counter[tuple[str, ...]] = Counter()
    for run in all_runs(report):
        for each in run["efficiency"]["repeats"] or ():
            key = (run["session"]["arm"], each["target"] or phrases.UNKNOWN, each["tool"])
            counts[key] += each["times"]
    if counts:
        yield from _tally(("Read or searched again", "Tool"), counts)


def _tally(titles: Iterable[str], counts: Counter[tuple[str, ...]]) -> Iterator[Markup]:
    rows = []
    for key, count in sorted(
        counts.most_common(_LISTED), key=lambda row: arms.ARMS.index(row[0][0])
    ):
        arm, first, *rest = key
        cells = [tag("td", _arm(arm)), tag("td", tag("code", first)), *(tag("td", t) for t in rest)]
        rows.append(tag("tr", *cells, tag("td.number", count)))
    head = [tag("th", title) for title in ("Arm", *titles)]
    yield _table([*head, tag("th.number", "Times, in all runs")], rows)
    if len(counts) > _LISTED:
        yield tag("p.note.after", f"The JSON report has {len(counts) - _LISTED:,} more.")


def _arm(name: str) -> Markup:
    return tag(f"span.key.{name}", name)


def _table(head: Iterable[Markup], rows: Iterable[Markup]) -> Markup:
    return tag("div.card.scroll", tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows)))
