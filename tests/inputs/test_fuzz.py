"""Seeded noise for the code that reads what others wrote. `metrics/linearity.py` times it."""

import json
import random
from math import inf
from types import SimpleNamespace

import msgspec
import pytest

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.project import find_project
from lintai.base.text import byte_size, printable
from lintai.capture.event_factory import EventFactory
from lintai.capture.importer import Importer, Transcript
from lintai.capture.live_capture import Capture, Ending
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.prompt_parts import split_prompt
from lintai.clients import adapter_for
from lintai.clients.conventions import json_object
from lintai.memory.transfer.validation import MAX_BODY_BYTES
from lintai.recall.ranking.dates import named_spans
from lintai_events.bodies import TurnCaptured
from lintai_events.event import Draft, event_id
from lintai_events.recorded import RecordingSet
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds import switches
from lintai_projections.folds.cursors import Cursor
from metrics.hostile import DATE_PIECES, TEXT_PIECES
from tests.capture.made_up import leaks, token
from tests.inputs.samples import DECISIONS, SAMPLES
from tests.support.cases import first

ODD_VALUES = [
    *(None, True, 0, -1, 2**70, 1e308, float("nan"), [], {}, [None], [[]], {"type": []}),
    *("", " ", "\0", "\ud83d", "é" * 3000, "../..", "0001-01-01T00:00:00", "9999-12-31T23:59:59Z"),
]


def noise(rng, pieces, most=12):
    return "".join(rng.choices(pieces, k=rng.randint(1, most)))


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutated(rng, clean):
    rows = [json.loads(line) for line in clean.splitlines()]
    spots = list(places(rows))
    for holder, key in rng.sample(spots, 25):
        other, at = rng.choice(spots)
        choices = (rng.choice(ODD_VALUES), noise(rng, TEXT_PIECES), other[at])
        holder[key] = json.loads(json.dumps(rng.choice(choices)))
    lines = [json.dumps(row).encode() + b"\n" for row in rows]
    for _ in range(rng.randrange(4)):
        line = rng.choice(lines)
        broken = line[: rng.randint(0, len(line))] + rng.randbytes(2)
        lines[rng.randrange(len(lines))] = rng.choice([b"", line, broken, b"[" * 5000 + b"\n"])
    return b"".join(lines)


@pytest.mark.parametrize("provider", SAMPLES)
@pytest.mark.parametrize("samples", [SAMPLES, DECISIONS], ids=["work", "decisions"])
@pytest.mark.parametrize("rounds", first(1, [16, 80]))
def test_any_transcript_gives_storable_turns_and_steps(tmp_path, samples, provider, rounds):
    log, rng = SqliteLog(tmp_path / "log.db"), random.Random(provider)
    (on,) = log.append([Draft(RecordingSet(on=True), event_id(), provider=provider)])
    path = samples[provider](SimpleNamespace(home=tmp_path, repo=tmp_path))
    clean, translate, turns = path.read_bytes(), adapter_for(provider).translate, 0
    state, redact = switches.fold(switches.Switches(), on), Redactor(excluded=["*.pem"])
    factory = EventFactory(find_project(tmp_path), log, redact, state, "project", provider)
    for _ in range(rounds):
        path.write_bytes(mutated(rng, clean))
        report = Importer(factory, translate, dry_run=True).run([Transcript(path)], lambda _: None)
        with path.open("rb") as file:  # No JSON object may make a translator fail.
            assert report.unreadable_rows <= sum(not json_object(line) for line in file)
        cursor, ending = Cursor(str(path), "project", provider, "s"), Ending("answered", "", "Yes.")
        for draft in Capture(factory, translate, cursor, ending).run(inf):
            stored = msgspec.json.encode(draft.body)
            assert msgspec.json.decode(stored, type=type(draft.body)) == draft.body
            if isinstance(draft.body, TurnCaptured):
                assert len(stored) <= MAX_BODY_BYTES["turn"] and times.rfc3339(draft.body.at)
                request, parts = draft.body.request, draft.body.request_parts
                assert "\n".join(request[part.start : part.end] for part in parts) == request
                turns += 1
    log.close()
    assert turns > rounds


def test_any_text_comes_out_printable_bounded_and_without_its_token():
    rng, redact = random.Random(1), Redactor([r"ACME-\d+"], ["*.pem"])
    for _ in range(1500):
        secret, limit = f"ghp_{token(36)}", rng.choice([1, 40, 2000])
        kept = redact(f"{noise(rng, TEXT_PIECES)} {secret} {noise(rng, TEXT_PIECES)}", limit)
        assert printable(kept) == kept and byte_size(kept) <= limit
        assert not leaks(secret[4:], kept)


def test_splitting_any_prompt_loses_none_of_its_words():
    rng = random.Random(4)
    pieces = [piece for piece in TEXT_PIECES if piece[0] != "<"]  # A client's tags are dropped.
    pieces += ["\n", "\n\n", "```", "> ", "Error: ", "He said:", "why? ", "word " * 20]
    for _ in range(1500):
        text = noise(rng, pieces, 30)
        kept = "".join(part for _, part in split_prompt(text))
        assert "".join(kept.split()) == "".join(text.split())


def test_any_query_names_only_spans_that_run_forward():
    rng, named = random.Random(2), 0
    for _ in range(5000):
        now = rng.choice([0, 1_709_164_800_000, 1_798_761_599_999, 32_503_680_000_000])
        spans, _rest = named_spans(noise(rng, DATE_PIECES, 8), now)
        assert all(span.start < span.end for span in spans)
        named += bool(spans)
    assert named > 500


@pytest.mark.parametrize("parse", [times.parse_time, times.parse_age])
def test_any_time_or_age_is_read_or_refused_in_a_short_line(parse):
    rng, read = random.Random(3), 0
    pieces = ["2026-03-01", "0001-01-01", "9999-12-31", "T23:59:59", "+23:59", "Z", "9", "y", "d"]
    for _ in range(5000):
        try:
            found = parse(noise(rng, rng.choice([pieces, DATE_PIECES, ["9" * 999]]), 3))
        except LintaiError as error:
            assert len(str(error)) < 400 and "\n" not in str(error)
        else:
            read += 1
            assert found > 0 if parse is times.parse_age else times.rfc3339(found)
    assert read > 20
