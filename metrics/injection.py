"""Checks that the prompt hook injects an answer where there is one, and nothing otherwise."""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean

from lintai.recall.injection.block import PROMPT_BYTES
from metrics import datasets
from metrics.bench import Bench, bench, invented_sessions, load, paired, print_table
from metrics.plain_bm25 import PlainBm25

LARGE_STORE_CORPORA = 40
PLAIN_ITEMS = 3


def plain_hook(bench: Bench, scope: str) -> Callable[[str], str]:
    """Returns a baseline hook that injects the best turns by plain BM25, within the same budget."""
    texts = [document.content for document in bench.memory(scope).recent(10**9)]
    index = PlainBm25(texts)
    share = PROMPT_BYTES // PLAIN_ITEMS
    return lambda prompt: "\n".join(texts[row][:share] for row in index.search(prompt, PLAIN_ITEMS))


def rates(prompts: dict, told: Callable[[str], str]) -> list[str]:
    def answered(asked: dict) -> bool:
        text = " ".join(told(asked["query"]).replace("\n> ", "\n").split())
        return any(wanted in text for wanted in asked["must_contain"])

    groups = [
        [answered(asked) for asked in prompts["answerable"] if asked["style"] == style]
        for style in ("identifier", "paraphrase")
    ]
    groups.append([bool(told(prompt)) for prompt in prompts["unrelated"]])
    return [f"{mean(group):.0%} ({sum(group)}/{len(group)})" for group in groups]


def rows(bench: Bench, data: Path) -> Iterator[list[str]]:
    transcripts = sorted((data / "transcripts/claude").glob("*.jsonl"))
    about_real = json.loads((data / "coding-queries.json").read_bytes())
    for scope in ("real", "large"):
        bench.import_files(scope, transcripts)
    chats = datasets.longmemeval(data / "longmemeval-s-dev.jsonl.xz")
    for corpus in islice(chats, LARGE_STORE_CORPORA):
        bench.import_sessions("large", paired(corpus.messages, corpus.name))
    bench.import_sessions("invented", invented_sessions())
    bench.memory().flush(vectors=True)
    stores = {
        "real": ("Real transcripts", about_real),
        "large": ("The same among chats", about_real),
        "invented": ("Invented conversations", load("coding-conversations.json")),
    }
    with bench.server():
        for scope, (name, prompts) in stores.items():
            name += f", {bench.memory(scope).read(lambda _, found: found.documents, 0):,} turns"
            yield [name, "**lintai**", *rates(prompts, partial(bench.told, scope))]
            yield ["", "plain BM25", *rates(prompts, plain_hook(bench, scope))]
            if scope == "real":
                told = partial(bench.told, scope, LINT_AI_GRAPH="true")
                yield ["", "`graph true`", *rates(prompts, told)]
                told = partial(bench.told, scope, LINT_AI_EMBEDDER="off")
                yield ["", "`embedder off`", *rates(prompts, told)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that docs/reference/benchmarks.md describes"
    )
    heading = (
        "Store",
        "",
        "Identifier prompts answered",
        "Paraphrases",
        "Unrelated, given any text",
    )
    with bench() as here:
        print_table(heading, rows(here, parser.parse_args().data))


if __name__ == "__main__":
    main()
