"""Draws the page's charts as SVG. Each axis starts at zero, and the style sheet sets colours."""

from itertools import accumulate, takewhile
from math import floor, log10

from lintai.evaluation.report import arms, phrases
from lintai.evaluation.report.build import all_runs
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.markup import Markup, tag
from lintai.evaluation.report.measures import TOKEN_PARTS, Measure

WIDTH, LEFT, RIGHT, ROW = 480, 88, 80, 34
_PLOT = WIDTH - LEFT - RIGHT
_AXIS = 20  # The height of the axis labels.
_LINES_HEIGHT = 124


def strips(report: Json, measure: Measure) -> Markup | None:
    """Draws a bar to each arm's median, and a dot for each run."""
    runs = [run for run in all_runs(report) if measure.of(run) is not None]
    if not any(map(measure.of, runs)):
        return None
    ticks = _ticks(max(measure.of(run) or 0 for run in runs))
    scale, parts = _PLOT / ticks[-1], _grid(ticks, len(report["arms"]) * ROW, measure.unit)
    for row, arm in enumerate(report["arms"]):
        y, own, marks = (row + 0.5) * ROW, arms.runs_of(arm["name"], runs), []
        if figure := arm["figures"][measure.name]:
            end = LEFT + figure["median"] * scale
            marks.append(tag("rect.bar", x=LEFT, y=y - 10, width=end - LEFT, height=20))
            marks.append(tag("line.median", x1=end, x2=end, y1=y - 10, y2=y + 10))
        for number, run in enumerate(own):
            value = measure.of(run) or 0
            # Runs with equal values would hide each other.
            offset = 12 * (number / (len(own) - 1) - 0.5) if len(own) > 1 else 0.0
            title = f"{run['session']['session_id']}: {phrases.amount(value, measure.unit)}"
            dot = "circle" if arms.is_counted(run) else "circle.uncounted"
            marks.append(tag(dot, tag("title", title), cx=LEFT + value * scale, cy=y + offset, r=3))
        parts += _row(arm, y, marks, phrases.cell(report, arm, measure)[0])
    return _svg(f"{measure.label} of each run", len(report["arms"]) * ROW, parts)


def token_kinds(report: Json) -> Markup | None:
    """Draws a stacked bar for each arm, of the median for each kind of token."""
    medians = [
        [(arm["figures"][part.name] or {}).get("median") for part in TOKEN_PARTS]
        for arm in report["arms"]
    ]
    if not (largest := max(sum(filter(None, row)) for row in medians)):
        return None
    ticks = _ticks(largest)
    scale, parts = _PLOT / ticks[-1], _grid(ticks, len(medians) * ROW, "")
    for row, (arm, values) in enumerate(zip(report["arms"], medians, strict=True)):
        y, x, marks = (row + 0.5) * ROW, float(LEFT), []
        for kind, (part, value) in enumerate(zip(TOKEN_PARTS, values, strict=True)):
            if value:
                title = tag("title", f"{part.label}: {phrases.amount(value)}")
                box = {"x": x, "y": y - 10, "width": value * scale, "height": 20}
                marks.append(tag(f"rect.kind.kind{kind}", title, **box))
                x += value * scale
        parts += _row(arm, y, marks, "" if marks else phrases.UNKNOWN)
    return _svg("Parent tokens by kind", len(medians) * ROW, parts)


def tokens_by_turn(report: Json) -> Markup | None:
    """Draws a line for each run, as far as its tokens are known."""
    series = []
    for run in all_runs(report):
        counts = (turn["parent_tokens"] for turn in run["efficiency"]["turns"])
        series.append((run, [0, *accumulate(takewhile(lambda count: count is not None, counts))]))
    turns, largest = max(len(sums) for _, sums in series) - 1, max(s[-1] for _, s in series)
    if turns < 2 or not largest:
        return None
    ticks, parts, left = _ticks(largest), [], LEFT // 2
    across, up = (WIDTH - left - 12) / turns, (_LINES_HEIGHT - 8) / ticks[-1]
    for tick in ticks:
        y = _LINES_HEIGHT - tick * up
        parts.append(tag("line.grid", x1=left, x2=WIDTH - 12, y1=y, y2=y))
        parts.append(tag("text.tick.end", _short(tick, ""), x=left - 8, y=y + 4))
    for turn in range(0, turns + 1, turns // 10 + 1):
        parts.append(tag("text.tick", turn, x=left + turn * across, y=_LINES_HEIGHT + 15))
    for run, sums in series:
        points = (
            f"{left + n * across:.1f},{_LINES_HEIGHT - s * up:.1f}" for n, s in enumerate(sums)
        )
        line = f"polyline.{run['session']['arm']}.{'' if arms.is_counted(run) else 'uncounted'}"
        parts.append(tag(line, tag("title", run["session"]["session_id"]), points=" ".join(points)))
    return _svg("Parent tokens so far, after each prompt", _LINES_HEIGHT, parts)


def _row(arm: Json, y: float, marks: list[Markup], value: str) -> list[Markup]:
    return [
        tag("text", arm["name"], x=0, y=y + 4),
        tag(f"g.{arm['name']}", *marks),
        tag("text.value.end", value, x=WIDTH, y=y + 4),
    ]


def _ticks(largest: float) -> list[float]:
    """Returns up to four round steps, which are whole numbers unless the values are below one."""
    power = 10.0 ** floor(log10(largest / 4))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * 4 >= largest)
    step = max(step, 1) if largest >= 1 else step
    return [step * n for n in range(5) if step * (n - 1) < largest]


def _grid(ticks: list[float], height: int, unit: str) -> list[Markup]:
    parts = []
    for tick in ticks:
        x = LEFT + tick / ticks[-1] * _PLOT
        parts.append(tag("line.grid", x1=x, x2=x, y1=0, y2=height))
        parts.append(tag("text.tick", _short(tick, unit), x=x, y=height + 15))
    return parts


def _short(value: float, unit: str) -> str:
    if unit and value:
        return f"${value:g}" if unit == "usd" else phrases.amount(value, unit).replace(".0 ", " ")
    divisor, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / divisor:g}{suffix}"


def _svg(label: str, height: int, parts: list[Markup]) -> Markup:
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {height + _AXIS}", role="img", aria_label=label)
