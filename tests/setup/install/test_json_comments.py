"""Editing JSON that has comments."""

import json
import random
import re

import pytest

from lintai.clients.config_files.json_text import rewrite, without_comments


def parsed(text):
    return json.loads(without_comments(text))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1 // one\n}\n', '{\n  "a": 1, // one\n  "b": 2\n}\n'),
        ('{\r\n\t"a": 1\r\n\t// "c": 3\r\n}', '{\r\n\t"a": 1,\r\n\t// "c": 3\r\n\t"b": 2\r\n}'),
        ("// top\n{\n  // none yet\n}\n", '// top\n{\n  // none yet\n  "b": 2\n}\n'),
        ('{"u": "http://x/*" /* " */} // }', '{"u": "http://x/*", /* " */ "b": 2} // }'),
    ],
)
def test_a_comment_stays_with_its_member_when_another_comes_and_goes(before, after):
    assert rewrite(before, parsed(before) | {"b": 2}) == after
    assert rewrite(after, parsed(before)) == before


def test_a_comment_that_never_ends_is_not_json():
    with pytest.raises(ValueError, match="Extra data"):
        parsed("{} /* ")


def test_no_change_loses_or_reorders_a_comment():
    chance = random.Random(7)

    def value(depth):
        keys = chance.sample("abcd", chance.randrange(4))
        if not depth:
            return chance.choice([1, "//", "/*"])
        inner = [value(depth - 1) for _ in keys]
        return inner if depth == 1 else dict(zip(keys, inner, strict=True))

    def commented(token):
        n = f"c{chance.randrange(10**6)}"
        return token[0] + chance.choice(["", "", " ", "\n  ", f" // {n}\n", f"/* {n} */"])

    for _ in range(1000):
        old, new = value(3), value(3)
        text = re.sub(r'"[^"]*"|\S', commented, json.dumps(old))
        changed = rewrite(text, new)
        assert parsed(changed) == new, (text, changed)
        assert re.findall(r"c\d+", changed) == re.findall(r"c\d+", text), (text, changed)
