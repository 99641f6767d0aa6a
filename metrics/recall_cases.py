"""The cases that recall is fitted on, each with the evidence that the product gathers for it."""

import json
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from msgspec.structs import replace

from lintai.base.project import find_project
from lintai.hooks.handler import handle
from lintai.recall import excerpts
from lintai.recall.injection import gate, matches
from lintai.recall.injection.block import PROMPT_BYTES, Block
from lintai.recall.injection.gate import Evidence
from lintai.store.project_store import Store
from metrics import changes, datasets
from metrics.bench import Bench, Session, Turn, invented_sessions, load, paired
from metrics.histories import holds
from metrics.history_player import Client, Json, kebab, labels_of, play

UNRELATED_PER_TINY_STORE = 12
HOOK_SECONDS = 20


class Seen(NamedTuple):
    """What the prompt hook considered for one prompt."""

    with_vectors: Evidence
    without_vectors: Evidence
    block: str  # What the hook would inject if the gate allowed it.
    passages: list[tuple[str, Evidence]]


class Case(NamedTuple):
    source: str  # A history's name, or "invented".
    kind: str  # "need", "question", "unsure" or "none"; or, if invented, "answerable", "unrelated".
    seen: Seen
    label: Json | None = None
    line: Json | None = None  # The line from `history_player.play`.


@contextmanager
def watching() -> Iterator[list[Seen]]:
    """Makes the prompt hook record what it considers, and inject no match."""
    seen: list[Seen] = []
    weigh = matches.weigh

    def watch(read_model: Any, scope: Any, injector: Any, situation: Any, ranker: Any) -> Any:
        own = weigh(read_model, scope, injector, situation, ranker)
        plain = weigh(read_model, scope, injector, situation, replace(ranker, embedder=None))
        if own.matches:
            block = Block(injector.block.project, PROMPT_BYTES)
            for item in matches.items(injector, own):
                block.add(item)
            each = (pair for p in own.matches for pair in excerpts.evidence(own.ranking, p))
            passages = [(passage.text, evidence) for passage, evidence in each]
            seen.append(Seen(own.evidence, plain.evidence, block.text(), passages))
        return replace(own, confidence=0.0)

    with patch.object(matches, "weigh", watch), patch.object(gate, "could_pass", lambda *_: True):
        yield seen


def run_hook(store: Store, event: str, payload: Json, env: dict[str, str]) -> str:
    answers: list[bytes] = []
    raw, deadline = json.dumps(payload).encode(), time.monotonic() + HOOK_SECONDS
    request = ("claude", kebab(event), "", str(store.project.root), env, raw, deadline)
    handle(request, lambda _: store, answers.append)
    return answers[0].decode()


class InProcess(Client):
    """Runs the hooks in this process, where they can be watched."""

    def __init__(self, work: Path) -> None:
        super().__init__(work)
        os.environ["HOME"] = self.env["HOME"]
        self._store = Store(find_project(self.repo), self.env, online=False)

    def answer(self, event: str, payload: Json) -> str:
        return run_hook(self._store, event, payload, self.env)

    def search(self, query: str) -> str:
        return ""


def of_history(history: Path) -> tuple[list[Json], list[Case]]:
    """Plays a history without injecting matches. Returns its lines, and the cases among them."""
    labels, lines, cases = labels_of(history), [], []
    needs = {need["prompt"]: need for need in labels["needs"]}
    questions = iter(labels["questions"])
    with tempfile.TemporaryDirectory() as work, watching() as seen:
        client = InProcess(Path(work))
        for line in play(history, client):
            lines.append(line)
            if line["hook"] == "question":
                kind, label = "question", next(questions)
            elif label := needs.get(line.get("id")):
                kind = "need"
            else:
                kind = "unsure" if line.get("id") in labels["unsure"] else "none"
            if seen:
                own = seen.pop()
                own = own if label else own._replace(passages=[])
                cases.append(Case(history.name, kind, own, label, line))
        for number, prompt in enumerate(_unrelated()):
            client.hook("UserPromptSubmit", f"unrelated-{number}", prompt=prompt)
        cases += [Case(history.name, "unrelated", own._replace(passages=[])) for own in seen]
    return lines, cases


def invented(bench: Bench, data: Path) -> Iterator[Case]:
    """Yields invented cases that no history has: small stores, short notes, unrelated prompts."""
    with watching() as seen:
        for scope, prompt, is_answer in list(_invented_prompts(bench, data)):
            payload = json.loads(bench.prompt_payload(prompt))
            run_hook(bench.store, "UserPromptSubmit", payload, {"LINT_AI_SCOPE": scope})
            own = seen.pop()._replace(passages=[]) if seen else None
            if own and (is_answer is None or is_answer(own.block)):
                yield Case("invented", "answerable" if is_answer else "unrelated", own)


def _invented_prompts(
    bench: Bench, data: Path
) -> Iterator[tuple[str, str, Callable[[str], bool] | None]]:
    """Yields each prompt, its scope, and a test of the block (None if no block can answer)."""

    def holding(*texts: str) -> Callable[[str], bool]:
        return lambda block: holds({"must_contain": texts}, block)

    bench.import_files("real", sorted((data / "transcripts/claude").glob("*.jsonl")))
    for asked in load("transcript-prompts.json")["answerable"]:
        yield "real", asked["query"], holding(*asked["memories"])
    bench.import_sessions("invented", invented_sessions())
    for asked in load("coding-conversations.json")["answerable"]:
        yield "invented", asked["query"], holding(*asked["must_contain"])
    (shop,) = datasets.devmembench(data / "devmembench")
    bench.import_sessions("shop", paired(shop.messages))
    yield from (("shop", question.text, bool) for question in shop.questions[::4])
    for part in range(changes.STORES["tuning"]):
        own = load("changes-tuning.json")["changes"][part :: changes.STORES["tuning"]]
        changes.store(bench, f"changes{part}", own)
        for case in own:
            yield f"changes{part}", case["query"], holding(case["old"]["prompt"][:40])

    unrelated, sample = _unrelated(), random.Random(0).sample
    for number, (note, *prompts) in enumerate(load("short-notes.json")["notes"]):
        tiny = f"tiny{number}"
        bench.memory("notes").remember(note)
        bench.import_sessions(tiny, [Session(f"t{number}", [Turn(note, "Noted.")])])
        yield from ((scope, p, holding(note)) for scope in ("notes", tiny) for p in prompts)
        yield from ((tiny, p, None) for p in sample(unrelated, UNRELATED_PER_TINY_STORE))
    for scope in ("real", "invented", "shop", "notes"):
        yield from ((scope, prompt, None) for prompt in unrelated)


def _unrelated() -> list[str]:
    names = ("coding-conversations.json", "transcript-prompts.json")
    return [prompt for name in names for prompt in load(name)["unrelated"]]
