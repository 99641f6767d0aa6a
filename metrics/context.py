"""Measures how often `context` includes the fact that a request needs, among 500 other messages.

The other messages are invented small talk, in which a fifth of the user's messages state a lasting
personal fact. `--longmemeval` also uses that benchmark's chats as the other messages, and asks its
questions.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from lintai import Message, SyncMemory
from metrics import datasets
from metrics.bench import START, load, print_table

OTHERS = 500
BUDGET = 2000
SESSION = 10
HOUR = 3_600_000
SHARES = {"lasting": 0.2, "passing": 0.4, "impersonal": 0.4}
Said = tuple[str, str]  # The role and the text.
Case = dict[str, Any]


def small_talk(number: int) -> list[Said]:
    chance, filler, said = random.Random(number), load("context-filler.json"), []
    for kind in chance.choices(list(SHARES), list(SHARES.values()), k=OTHERS // 2):
        words = {name: chance.choice(own) for name, own in filler["words"].items()}
        said.append(("user", chance.choice(filler[kind]).format(**words)))
        said.append(("assistant", chance.choice(filler["answers"]).format(**words)))
    return said


def store(memory: SyncMemory, user: str, case: Case, others: list[Said]) -> None:
    """Stores the case's messages in order, at random positions among the others."""
    places = random.Random(case["query"]).sample(range(0, len(others), 2), len(case["said"]))
    said = list(others)
    for place, text in reversed(list(zip(sorted(places), case["said"], strict=True))):
        said.insert(place, ("user", text))
    messages = [Message(*each, timestamp=START + n * HOUR) for n, each in enumerate(said)]
    for first in range(0, len(messages), SESSION):
        memory.add(messages[first : first + SESSION], user_id=user)


def is_answered(case: Case, text: str) -> bool:
    """Returns whether the text has the needed fact, ahead of any fact that it replaced.

    Only quotes of the case's own messages count, since other messages may use the same words.
    """
    pieces = (p.strip() for row in text.splitlines() for p in row.partition("user: ")[2].split("…"))
    quoted = "\n".join(p for p in pieces if p and any(p in said for said in case["said"]))
    needed, outdated = quoted.find(case["needed"]), quoted.find(case.get("outdated", "\0"))
    return needed >= 0 and not 0 <= outdated < needed


def by_search(memory: SyncMemory, user: str, query: str) -> str:
    found = memory.search(query, user_id=user, max_chars=BUDGET)
    return "\n".join(result.content for result in found)


def cases(
    memory: SyncMemory, part: str, others: Callable[[int], list[Said]], shows_misses: bool
) -> tuple[str, str]:
    own, hits, searched = load(f"context-{part}.json")["cases"], 0, 0
    for number, case in enumerate(own):
        store(memory, user := f"{others.__name__} {part} {number}", case, others(number))
        text = memory.context(case["query"], user_id=user, max_chars=BUDGET, timeout=120)
        hits += is_answered(case, text)
        searched += is_answered(case, by_search(memory, user, case["query"]))
        if shows_misses and not is_answered(case, text):
            print(case, text, sep="\n")
    return _share(hits, len(own)), _share(searched, len(own))


def questions(memory: SyncMemory, corpora: Sequence[datasets.Corpus]) -> tuple[str, str]:
    """Measures how often the context includes all or part of a message marked as evidence."""
    hits = searched = 0
    for corpus in corpora:
        (question,), evidence = corpus.questions, set()
        for session, group in groupby(corpus.messages, lambda message: message.session):
            own = list(group)
            messages = [Message(m.role, m.text, timestamp=m.at) for m in own]
            ids = memory.add(messages, user_id=corpus.name, session_id=session).ids
            evidence |= {id for id, m in zip(ids, own, strict=True) if m.id in question.messages}
        text = memory.context(question.text, user_id=corpus.name, max_chars=BUDGET, timeout=120)
        marked = [memory.get(id, user_id=corpus.name) for id in evidence if id]
        wholes = [" ".join(document.content.split()) for document in marked if document]
        hits += _quotes_any(text, wholes)
        searched += _quotes_any(by_search(memory, corpus.name, question.text), wholes)
    return _share(hits, len(corpora)), _share(searched, len(corpora))


def _quotes_any(text: str, wholes: Sequence[str], chars: int = 40) -> bool:
    text = " ".join(text.split())
    pieces = (whole[at : at + chars] for whole in wholes for at in range(0, len(whole) - chars, 10))
    return any(piece in text for piece in pieces)


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})"


def measure(given: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    corpora = list(islice(datasets.longmemeval(given.longmemeval), 40)) if given.longmemeval else []

    def chats(number: int) -> list[Said]:
        messages = corpora[number].messages + corpora[number - 1].messages
        return [(message.role, message.text) for message in messages[:OTHERS]]

    with tempfile.TemporaryDirectory() as folder, SyncMemory.open(folder) as memory:
        for part in given.only:
            yield f"{part}, in small talk", *cases(memory, part, small_talk, given.misses)
            if corpora:
                yield f"{part}, in LongMemEval's chats", *cases(memory, part, chats, given.misses)
        if corpora:
            yield "LongMemEval's own questions", *questions(memory, corpora)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("tuning", "held-out")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--longmemeval", type=Path, help="LongMemEval-S, or a part of it")
    parser.add_argument("--misses", action="store_true", help="print the contexts that miss")
    print_table(["Cases", "`context`", "`search` alone"], list(measure(parser.parse_args())))


if __name__ == "__main__":
    main()
