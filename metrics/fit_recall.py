"""Fits the weights in lintai/recall/injection/gate.py and excerpts.py, and prints them.

It also evaluates the gate on each history with that history left out of the fit. The prompts of
coding-queries.json and the held-out changes are never used, so that other benchmarks can check the
result.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lintai.recall import excerpts
from lintai.recall.injection import gate
from lintai.recall.injection.gate import Evidence
from metrics import recall_cases
from metrics.bench import bench, print_table
from metrics.histories import holds, measure, rows
from metrics.history_player import Json, labels_of
from metrics.recall_cases import Case

# Of the prompts that reach the gate but need no memory, this share may pass. It differs for a
# conversation's first prompt and for later ones.
NOISE = {"opens": 0.48, "later": 0.04}
# The weight of each kind of case. A prompt that the labeller was unsure of counts as a weak need.
COUNTS = {"need": 2, "question": 0.5, "unsure": 0.15, "none": 1}
COUNTS |= {"answerable": 0.15, "unrelated": 0.15}
NEEDING = ("need", "question", "unsure", "answerable")
RIDGE = 1.0
NEWTON_STEPS = 15
Plays = dict[str, tuple[Json, list[Json]]]  # A history's labels and lines, by its name.


def fit_gate(cases: Sequence[Case], names: Sequence[str], vectors: bool) -> Evidence:
    found = [(case, own) for case in cases if (own := _evidence(case, vectors))]
    # A question about the past deserves its answer in the middle of a conversation too.
    asked = ("question", "answerable", "unrelated")
    found += [(c, own | {"opens": 0, "later": 1}) for c, own in found if c.kind in asked]
    x = np.array([[own[name] for name in names] for _, own in found])
    y = np.array([case.kind in NEEDING for case, _ in found], float)
    counts = np.array([COUNTS[case.kind] for case, _ in found])
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (counts * p * (1 - p))) @ x + RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curvature, x.T @ (counts * (p - y)) + RIDGE * weights)
    model = dict(zip(names, weights.tolist(), strict=True))
    for place, share in NOISE.items():
        own = [_sum(model, e) for case, e in found if case.kind == "none" and e[place]]
        model[place] -= sorted(own, reverse=True)[int(share * len(own))]
    return {name: round(weight, 2) for name, weight in model.items()}


def fit_passages(cases: Sequence[Case]) -> Evidence:
    """Maximises the chance of choosing a passage that holds the labelled fact."""
    names = list(excerpts.WEIGHTS)
    groups = [
        (
            np.array([[own[name] for name in names] for _, own in case.seen.passages]),
            np.array([holds(case.label, text) for text, _ in case.seen.passages]),
        )
        for case in cases
        if case.label
    ]
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        slope, curvature = RIDGE * weights, RIDGE * np.eye(len(names))
        for x, is_right in (group for group in groups if group[1].any()):
            chances = np.exp(x @ weights)
            p, right = chances / chances.sum(), chances * is_right / (chances @ is_right)
            slope = slope + x.T @ (p - right)
            curvature += (x.T * p) @ x - np.outer(x.T @ p, x.T @ p)
        weights -= np.linalg.solve(curvature, slope)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def left_out(cases: Sequence[Case], plays: Plays, names: Sequence[str]) -> Iterator[list[str]]:
    """Yields each history's figures under a gate that was fitted without that history."""
    measured = []
    for name, (labels, lines) in plays.items():
        model = fit_gate([case for case in cases if case.source != name], names, True)
        own = (case for case in cases if case.source == name and passes(model, case))
        blocks = {id(case.line): case.seen.block for case in own}
        measured.append(
            measure(labels, [n | {"told": blocks.get(id(n), n["told"])} for n in lines])
        )
    return (row for row in rows(measured) if "earch" not in row[0] and "Rules" not in row[0])


def passes(model: Evidence, case: Case, vectors: bool = True) -> bool:
    return gate.log_odds(model, _evidence(case, vectors)) >= 0


def _evidence(case: Case, vectors: bool) -> Evidence:
    return case.seen.with_vectors if vectors else case.seen.without_vectors


def _sum(model: Evidence, evidence: Evidence) -> float:
    return sum(weight * evidence.get(name, 0) for name, weight in model.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that docs/reference/benchmarks.md describes"
    )
    parser.add_argument("histories", type=Path, nargs="+")
    given = parser.parse_args()
    with bench() as here:
        cases = list(recall_cases.invented(here, given.data))
    plays: Plays = {}
    for history in given.histories:
        lines, own = recall_cases.of_history(history)
        plays[history.name] = labels_of(history), lines
        cases += own
    report(cases, plays)


def report(cases: Sequence[Case], plays: Plays) -> None:
    print("WEIGHTS =", fit_passages(cases))
    for name, vectors in (("WITH_STATIC_VECTORS", True), ("WITHOUT_VECTORS", False)):
        print(name, "=", fit_gate(cases, list(getattr(gate, name)), vectors))
    heading = ["", *(f"`{name}`" for name in plays), "Pooled"]
    print_table(heading, left_out(cases, plays, list(gate.WITH_STATIC_VECTORS)))


if __name__ == "__main__":
    main()
