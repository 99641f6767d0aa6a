import json
import random

import pytest

from lintai.clients.config_files.json_text import differing, rewrite

LAYOUTS = [
    {"indent": 2},
    {"indent": "\t"},
    {"separators": (",", ":")},
    {"separators": (" , ", " : ")},
]


def value(rng, depth=3):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return rng.choice([None, 2, 1.5, "", 'a", {[', "é\\", "\n"])
    items = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {rng.choice("abc,:}"): item for item in items}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rewritten_text_holds_the_new_value(layout):
    rng = random.Random(1)
    for _ in range(1000):
        old, new = ({"a": value(rng), rng.choice("bc"): value(rng)} for _ in range(2))
        assert json.loads(rewrite(json.dumps(old, **layout), new)) == new


@pytest.mark.parametrize("layout", LAYOUTS)
def test_adding_and_removing_gives_the_same_text_back(layout):
    rng = random.Random(2)
    for _ in range(300):
        old = {"list": [value(rng), value(rng)], "other": value(rng)}
        text = json.dumps(old, **layout)
        grown = rewrite(text, old | {"list": [*old["list"], {"ours": 1}], "new": {"ours": [1]}})
        assert rewrite(grown, old) == text


def test_untouched_members_keep_their_spelling():
    text = '{\n    "n": 1.50e3, "s": "\\u00e9\\/",\n\n    "list": [1,2],\n    "z": {}\n}'
    added = rewrite(text, json.loads(text) | {"new": {"a": 1}})
    assert added == text[:-2] + ',\n    "new": {\n        "a": 1\n    }\n}'


def test_the_last_of_a_repeated_key_is_the_one_changed():
    assert rewrite('{"a": 1, "a": 2}', {"a": 3}) == '{"a": 1, "a": 3}'


def test_differing_leaves_out_all_that_is_shared():
    old = {"key": "k", "hooks": [{"theirs": 1}, {"m": "x", "in": ["theirs", "old"]}]}
    new = {"key": "k", "hooks": [{"theirs": 1}, {"m": "x", "in": ["theirs", "new"]}], "add": 1}
    assert differing(old, new) == (
        {"hooks": [{"in": ["old"]}]},
        {"hooks": [{"in": ["new"]}], "add": 1},
    )
