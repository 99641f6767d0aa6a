"""Reads the public retrieval benchmarks into one format. The data is not part of lintai."""

import json
import lzma
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple


class Message(NamedTuple):
    id: str
    session: str
    role: str
    text: str
    at: int
    speaker: str = ""


class Question(NamedTuple):
    text: str
    messages: frozenset[str]  # The evidence, where the data names single messages.
    sessions: frozenset[str]
    asked: int


class Corpus(NamedTuple):
    """Messages that are searched together."""

    name: str
    messages: list[Message]
    questions: list[Question]


def locomo(path: Path) -> Iterator[Corpus]:
    """Reads categories 1-4. Drops evidence that names no turn, and questions left with none."""
    for sample in json.loads(path.read_bytes()):
        talk, messages = sample["conversation"], []
        for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            at = _ms(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            for place, turn in enumerate(talk[session]):
                caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
                text = " ".join(f"{turn['text']}{caption}".split())
                messages.append(
                    Message(turn["dia_id"], session, role, text, at + place, turn["speaker"])
                )
        session_of = {message.id: message.session for message in messages}
        questions = []
        for asked in (qa for qa in sample["qa"] if qa["category"] != 5):
            named = re.findall(r"D:?(\d+):(\d+)", " ".join(asked["evidence"]))
            gold = frozenset(f"D{int(a)}:{int(b)}" for a, b in named) & frozenset(session_of)
            if gold:
                sessions = frozenset(session_of[id] for id in gold)
                questions.append(Question(asked["question"], gold, sessions, messages[-1].at))
        yield Corpus(sample["sample_id"], messages, questions)


def longmemeval(path: Path) -> Iterator[Corpus]:
    """Skips unanswerable questions, and renumbers sessions because their ids reveal the label."""
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as file:
        for sample in map(json.loads, file):
            if sample["question_id"].endswith("_abs"):
                continue
            messages, gold, sessions = [], set(), set()
            keys = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
            for number, (id, date, turns) in enumerate(zip(*map(sample.get, keys), strict=True)):
                at = _ms(date, "%Y/%m/%d (%a) %H:%M")
                if id in sample["answer_session_ids"]:
                    sessions.add(f"s{number}")
                for place, turn in enumerate(turns):
                    name = f"{number}:{place}"
                    messages.append(
                        Message(name, f"s{number}", turn["role"], turn["content"], at + place)
                    )
                    gold |= {name} if turn.get("has_answer") else set()
            asked = _ms(sample["question_date"], "%Y/%m/%d (%a) %H:%M")
            question = Question(sample["question"], frozenset(gold), frozenset(sessions), asked)
            yield Corpus(sample["question_id"], messages, [question])


def devmembench(folder: Path) -> Iterator[Corpus]:
    """Skips unanswerable questions."""
    messages = []
    for session in json.loads((folder / "sessions.json").read_bytes()):
        name, at = session["sessionId"], _ms(session["metadata"]["date"], "%Y-%m-%d")
        for place, turn in enumerate(session["messages"]):
            messages.append(
                Message(f"{name}:{place}", name, turn["role"], turn["content"], at + place)
            )
    asked = max(message.at for message in messages)
    questions = [
        Question(question["question"], frozenset(), frozenset(sessions), asked)
        for question in json.loads((folder / "questions.json").read_bytes())
        if (sessions := question["haystackSessionIds"])
    ]
    yield Corpus("devmembench", messages, questions)


def _ms(text: str, form: str) -> int:
    return int(datetime.strptime(text, form).replace(tzinfo=UTC).timestamp() * 1000)
