"""Secrets that nothing gives away but their look."""

import string
from base64 import b64encode

import pytest

from lintai.capture.redaction.redactor import Redactor
from lintai.capture.scopes import resolve_scope
from lintai.memory.agent.episodes import ingest
from lintai.memory.forgetting import select
from lintai.memory.service import MemoryService
from tests.capture.made_up import ALNUM, HEX, chars, leaks, token
from tests.support.recordings import Talk
from tests.support.stores import holders, opened

LOWER = string.ascii_lowercase + string.digits
ALPHABETS = [ALNUM, LOWER, LOWER.upper(), HEX, ALNUM + "+/", ALNUM + "-_", ALNUM + "!@#$%^&*"]
PLACES = [
    "§",
    "try § instead",
    "./deploy § --force",
    'connect("§")',
    "https://mainnet.example.io/v3/§",
    "https://example.com/hook?id=§&page=2",
    '{"a":"x\\n§"}',
    "これは§です",
]


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("length", [24, 32, 64, 300])
def test_nearly_every_random_string_is_hidden(alphabet, length):
    secrets = [(place, chars(length, alphabet)) for place in PLACES * 10]
    missed = [s for place, s in secrets if leaks(s, Redactor()(place.replace("§", s)), 8)]
    assert len(missed) <= len(secrets) // 20, missed


@pytest.mark.parametrize(
    "kept",
    [*PLACES, "STRIPE=§", "https://docs.example.com/document/§/edit", "branch feature-§.", "`§`"],
)
def test_the_words_around_a_random_string_stay(kept):
    secret = "x7Qz" + token(28)
    assert Redactor()(kept.replace("§", secret)) == kept.replace("§", "[redacted]")


def test_an_encoded_secret_is_hidden():
    encoded = b64encode(b"admin:correct horse battery").decode()
    assert Redactor()(f"it sends {encoded} now") == "it sends [redacted] now"


@pytest.mark.parametrize(
    ("start", "groups"), [("4", (4, 4, 4, 4)), ("52", (16,)), ("37", (4, 6, 5))]
)
@pytest.mark.parametrize("separator", " -")
def test_a_card_number_is_hidden_only_with_its_check_digit(start, groups, separator):
    body = start + chars(sum(groups) - len(start) - 1, string.digits)
    results = []
    for last in string.digits:
        digits = iter(body + last)
        number = separator.join("".join(next(digits) for _ in range(size)) for size in groups)
        results.append(Redactor()(f"Charge {number} 12/29, please."))
    assert results.count("Charge [redacted] 12/29, please.") == 1


def test_a_turn_keeps_its_random_path_but_no_random_text(machine, cli):
    secret, path = token(), f"dist/index-{token(20)}.js"
    talk = Talk(machine)
    talk.user(f"Try {secret} there.")
    talk.tool("Edit", {"file_path": str(machine.repo / path)})
    talk.stop(f"It accepts {secret}.")

    assert not holders(machine.store, secret)
    assert holders(machine.store, path)


def test_a_random_source_still_finds_its_memory(machine):
    source = f"chat:{token()}"
    with opened(machine) as store:
        memory = MemoryService(store, "claude", {})
        ingest(memory, source, "Deploys go out on Monday.")
        assert select(memory, source_prefix=source).count == 1


def test_a_scope_with_a_random_name_keeps_it():
    name = token()
    assert resolve_scope(name, None, "") == f"name:{name}"
