"""Puts a report's figures and findings into words, for both the terminal and the page."""

from shlex import quote
from unicodedata import normalize

from lintai.base.text import printable
from lintai.evaluation.report import arms
from lintai.evaluation.report.build import all_runs
from lintai.evaluation.report.figures import Figure, Json, median
from lintai.evaluation.report.measures import MEASURES, Measure

UNKNOWN = "n/a"
LEGEND = (
    "Medians of the runs that count, with their range. n/a: not exposed by the client, or not "
    "applicable. (In parentheses): from runs that do not count."
)
# For each unit, from largest to smallest: the least value, the divisor and the format.
_FORMS: dict[str, tuple[tuple[float, float, str], ...]] = {
    "ms": ((600_000, 60_000, "{:,.1f} min"), (1000, 1000, "{:.1f} s"), (0, 1, "{:.0f} ms")),
    "bytes": ((1e6, 1e6, "{:,.1f} MB"), (1000, 1000, "{:.1f} kB"), (0, 1, "{:.0f} B")),
    "usd": ((1, 1, "${:,.2f}"), (0, 1, "${:.4f}")),
    "": ((100, 1, "{:,.0f}"), (0, 1, "{:g}")),
}
_LEADING = ("all_tokens.total", "parent_tokens.total", "parent_tokens.output", "tool_calls")


def one_line(text: object) -> str:
    return " ".join(normalize("NFC", printable(str(text))).split())


def amount(value: Figure, unit: str = "") -> str:
    if value is None:
        return UNKNOWN
    _, divisor, form = next(row for row in _FORMS[unit] if value >= row[0])
    return form.format(value / divisor)


def cell(report: Json, arm: Json, measure: Measure) -> tuple[str, str]:
    """Returns an arm's figure, and its range if it has one."""
    if figure := arm["figures"][measure.name]:
        low, high = (amount(figure[end], measure.unit) for end in ("min", "max"))
        return amount(figure["median"], measure.unit), f"{low}–{high}" if low != high else ""
    value = median(map(measure.of, arms.runs_of(arm["name"], all_runs(report))))
    return UNKNOWN if value is None else f"({amount(value, measure.unit)})", ""


def change(delta: Json | None, measure: Measure) -> str:
    if delta is None:
        return UNKNOWN
    if not delta["change"]:
        return "0"
    text = ("+" if delta["change"] > 0 else "−") + amount(abs(delta["change"]), measure.unit)
    percent = delta["percent"]
    return text if percent is None else f"{text} ({percent:+,.1f}%)".replace("-", "−")


def conditions(arm: Json) -> dict[str, str]:
    values = {
        "Client": arm["clients"],
        "Model": arm["models"],
        "Revision": [revision[:12] for revision in arm["revisions"]],
    }
    found = {label: ", ".join(texts) or UNKNOWN for label, texts in values.items()}
    return found | {"Runs that count": f"{arm['counted']} of {arm['runs']}"}


def findings(report: Json) -> list[str]:
    """Returns a few sentences on what the first comparison shows."""
    if not report["deltas"]:
        statuses = ", ".join(dict.fromkeys(run["quality"]["status"] for run in all_runs(report)))
        replay = report["session"]["replay"]
        baseline = quote(replay["baseline"] if replay else report["session"]["session_id"])
        step = f"report {baseline}" if replay else f"replay {baseline} --memory both --repeat 5"
        return [f"Status: {statuses}.", f"There is nothing to compare yet. Try `lintai {step}`."]
    deltas, named = report["deltas"][0], {arm["name"]: arm for arm in report["arms"]}
    before, after = named[deltas["from"]], named[deltas["to"]]
    is_checked = any(run["quality"]["status"] in ("passed", "wrong") for run in all_runs(report))
    counts = (
        f"{after['counted']} of {after['runs']} {after['name']} runs "
        f"{'passed' if is_checked else 'finished'}, and {before['counted']} of {before['runs']} "
        f"{before['name']} runs{'' if is_checked else '; their results were not checked'}."
    )
    name = next(filter(deltas["figures"].get, _LEADING), _LEADING[0])
    if deltas["caveats"] or not (delta := deltas["figures"][name]):
        why = "; ".join(deltas["caveats"]) or "the client exposed too little"
        return [counts, f"No saving is claimed: {why}."]
    subject = f"Median {MEASURES[name].label.lower()}, {after['name']} against {before['name']}"
    endings = {
        "saving": "The ranges do not overlap: this is a saving.",
        "cost": "The ranges do not overlap: this is a cost.",
        "same": "All runs took the same.",
        "unclear": "The ranges overlap, so this may be chance.",
    }
    return [counts, f"{subject}: {change(delta, MEASURES[name])}. {endings[delta['verdict']]}"]
