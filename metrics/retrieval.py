"""Recall on LoCoMo, LongMemEval-S and DevMemBench, beside plain BM25."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from lintai.recall.ranking.signals import WEIGHTS
from metrics import datasets
from metrics.bench import Bench, bench, paired, print_table
from metrics.datasets import Corpus, Message
from metrics.plain_bm25 import PlainBm25

DEPTH = 50  # How many results are scanned to find five different sessions.
_NOT_IN_CHATS = ("graph", "standing", "named", "recent", "branch")
LEFT_OUT = [signal for signal in WEIGHTS if signal not in _NOT_IN_CHATS]
Found = list[tuple[str, str]]  # Message and session, best first.
Search = Callable[[Corpus, str], Found]


class Stores:
    """Stores each corpus in a scope of its own."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._messages: dict[str, Message] = {}
        self._plain: dict[str, PlainBm25] = {}

    def add(self, corpus: Corpus, as_turns: bool = False) -> Corpus:
        if as_turns:
            corpus = corpus._replace(name=f"{corpus.name}-turns")
            self._bench.import_sessions(corpus.name, paired(corpus.messages))
        else:
            self._messages |= self._bench.add_messages(corpus.name, corpus.messages)
        return corpus

    def lintai(self, corpus: Corpus, question: str, **env: str) -> Found:
        results = self._bench.memory(corpus.name, **env).search(question, DEPTH)
        documents = (result.document for result in results)
        return [(getattr(self._messages.get(d.id), "id", ""), d.session) for d in documents]

    def plain(self, corpus: Corpus, question: str) -> Found:
        if corpus.name not in self._plain:
            texts = [f"{message.speaker}: {message.text}" for message in corpus.messages]
            self._plain = {corpus.name: PlainBm25(texts)}
        rows = self._plain[corpus.name].search(question, DEPTH)
        return [(corpus.messages[row].id, corpus.messages[row].session) for row in rows]


def recalls(corpora: list[Corpus], search: Search) -> tuple[float, float]:
    """Returns recall in percent, of messages in the top 10 and of sessions in the top 5."""
    messages, sessions = [], []
    for corpus in corpora:
        for question in corpus.questions:
            found = search(corpus, question.text)
            if question.messages:
                top = {message for message, _ in found[:10]}
                messages.append(len(top & question.messages) / len(question.messages))
            top = set(list(dict.fromkeys(session for _, session in found))[:5])
            sessions.append(len(top & question.sessions) / len(question.sessions))
    return 100.0 * mean(messages or [0]), 100.0 * mean(sessions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that docs/reference/benchmarks.md describes"
    )
    parser.add_argument("--leave-out", action="store_true", help="also without each signal")
    given = parser.parse_args()
    with bench() as here:
        stores = Stores(here)
        locomo = [stores.add(c) for c in datasets.locomo(given.data / "locomo-dev.json")]
        long = datasets.longmemeval(given.data / "longmemeval-s-dev.jsonl.xz")
        longmemeval = [stores.add(corpus) for corpus in long]
        (dev,) = datasets.devmembench(given.data / "devmembench")
        as_messages, as_turns = [stores.add(dev)], [stores.add(dev, as_turns=True)]
        here.memory().flush(vectors=True)

        def row(name: str, search: Search) -> list[object]:
            sessions = [recalls(corpora, search)[1] for corpora in (as_messages, as_turns)]
            return [name, recalls(locomo, search)[0], *recalls(longmemeval, search), *sessions]

        def rows() -> Iterator[list[object]]:
            yield row("Plain BM25", stores.plain)
            yield row("**lintai**", stores.lintai)
            yield row("`embedder off`", partial(stores.lintai, LINT_AI_EMBEDDER="off"))
            yield row("`graph true`", partial(stores.lintai, LINT_AI_GRAPH="true"))
            for signal in LEFT_OUT if given.leave_out else ():
                with patch.dict(WEIGHTS, {signal: 0}):
                    yield row(f"without {signal}", stores.lintai)

        measures = ("LoCoMo turns@10", "LongMemEval turns@10", "LongMemEval sessions@5")
        heading = ["", *measures, "DevMemBench sessions@5", "the same, imported as turns"]
        print_table(heading, rows())


if __name__ == "__main__":
    main()
