"""Scores the hooks and `search` on real projects' histories, against their labels."""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean

from metrics.bench import print_table
from metrics.history_player import Client, Json, labels_of, play

Values = dict[str, list[float]]


def plain(text: str) -> str:
    """Returns the text without case, emphasis, quotation marks or JSON escapes."""
    text = text.replace("\\n", " ").replace('\\"', '"').replace("\n> ", " ")
    return " ".join(text.replace("`", "").replace("*", "").lower().split())


def holds(label: Json, text: str) -> bool:
    text = plain(text)
    return any(plain(phrase) in text for phrase in label["must_contain"])


def measure(labels: Json, lines: list[Json]) -> Values:
    """Returns each measure's values, one for each case."""
    prompts = {line["id"]: line for line in lines if line["hook"] == "UserPromptSubmit"}
    sessions: dict[str, list[Json]] = defaultdict(list)
    for line in lines:
        if "session" in line:
            sessions[line["session"]].append(line)

    def told_by_the_end_of(id: str) -> str:
        own = sessions[prompts[id]["session"]]
        place = own.index(prompts[id])
        return "\n".join(n["told"] for at, n in enumerate(own) if at <= place or n["id"] == id)

    excused = {*labels["unsure"], *(need["prompt"] for need in labels["needs"])}
    asked = ([n for n in own if n["hook"] == "UserPromptSubmit"] for own in sessions.values())
    openers = [own[0] for own in asked if own]
    needs = [need for need in labels["needs"] if need["prompt"] in prompts]
    answers = (line for line in lines if line["hook"] == "question")
    questions = list(zip(labels["questions"], answers, strict=True))
    return {
        "Noise": [bool(line["told"]) for id, line in prompts.items() if id not in excused],
        "Noise on opening prompts": [bool(n["told"]) for n in openers if n["id"] not in excused],
        "Needs met": [holds(need, told_by_the_end_of(need["prompt"])) for need in needs],
        "Questions answered by the hook": [holds(q, line["told"]) for q, line in questions],
        "Questions answered by `search`": [holds(q, line["found"]) for q, line in questions],
        "Bytes in a search's answer": [len(line["found"].encode()) for _, line in questions],
        "Bytes injected in a conversation": [
            sum(len(line["told"].encode()) for line in own) for own in sessions.values()
        ],
        **_rules(labels, lines, prompts),
    }


def _rules(labels: Json, lines: list[Json], prompts: dict[str, Json]) -> Values:
    briefing = next(line["told"] for line in lines if line["hook"] == "last-briefing")
    rules = next(line for line in lines if line["hook"] == "rules")
    stating = (id for rule in labels["rules"] for id in rule["stated"] if id in prompts)
    stated = plain(" ".join(prompts[id]["prompt"] for id in stating))
    return {
        "Rules briefed or suggested": [
            holds(rule, briefing + rules["suggested"]) for rule in labels["rules"]
        ],
        "Rules taken unasked that are real": [
            plain(rule["text"]) in stated for rule in json.loads(rules["told"] or "[]")
        ],
    }


def rows(measured: list[Values]) -> Iterator[list[str]]:
    """Yields the table's rows, with a column for each history and one for all together."""

    def cell(name: str, values: list[float]) -> str:
        if not values:
            return ""
        is_size = name.startswith("Bytes")
        return f"{mean(values):,.0f}" if is_size else f"{mean(values):.1%} of {len(values):,}"

    for name in measured[0]:
        columns = [own[name] for own in measured]
        pooled = [value for column in columns for value in column]
        yield [name, *(cell(name, column) for column in (*columns, pooled))]


def played(history: Path, keep: Path | None) -> list[Json]:
    with tempfile.TemporaryDirectory(prefix="lintai-history-") as work:
        client = Client(Path(work))
        with client.serving():
            lines = list(play(history, client))
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        (keep / f"{history.name}.jsonl").write_text("".join(json.dumps(n) + "\n" for n in lines))
    return lines


def report(histories: list[Path], plays: Iterable[list[Json]]) -> None:
    measured = [measure(labels_of(h), lines) for h, lines in zip(histories, plays, strict=True)]
    print_table(["", *(f"`{history.name}`" for history in histories), "Pooled"], rows(measured))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path, nargs="+", help="see docs/reference/benchmarks.md")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for all that was injected")
    given = parser.parse_args()
    report(given.histories, (played(history, given.keep) for history in given.histories))


if __name__ == "__main__":
    main()
