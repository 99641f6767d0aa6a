import random

import pytest

from lintai.memory.workspace.block_postings import Analyser
from lintai.memory.workspace.blocks import MAX_BLOCK_CHARS, split
from lintai_projections.language.terms import packed_terms

SAMPLES = {
    "a.md": (
        "---\ntitle: x\n---\n# Shop\n\n## Money ##\nCents.\n```sh\n# no heading\n```\n"
        "### C#\nToo.\n\nTaxes\n-----\nVAT.\n",
        ["", "Shop/Money", "Shop/Money/C#", "Shop/Taxes"],
    ),
    "a.rst": ("Shop\n====\nHi.\n\nMoney\n-----\nCents.\n", ["Shop", "Shop/Money"]),
    "a.adoc": ("= Shop\nHi.\n\n== Money\nCents.\n", ["Shop", "Shop/Money"]),
    "a.py": (
        "import os\n\nclass Cart:\n    x = 1\n\n    @cache\n    async def total(self):\n"
        "        def local(): ...\n\nLIMIT = 3\n\ndef pay(\n    a,\n): ...\n",
        ["", "Cart", "Cart/total", "", "pay"],
    ),
    "a.ts": (
        "export class Cart {\n  async total(a: number): Promise<number> {\n    if (a) {\n    }\n"
        "  }\n}\n\nexport const pay = async (a) => {\n};\n\nexport default function ship() {}\n",
        ["Cart", "Cart/total", "pay", "ship"],
    ),
    "a.go": (
        "package a\n\ntype Cart struct {\n}\n\n// Total adds.\nfunc (c *Cart) Total() int {\n}\n",
        ["", "Cart", "Total"],
    ),
    "a.rs": (
        "pub struct Cart {}\n\nimpl<T> Sum for Cart {\n    pub(crate) fn total() {}\n}\n",
        ["Cart", "Cart", "Cart/total"],
    ),
    "A.java": (
        "public class Cart {\n  @Override\n  public List<Item> items(int a) throws Oops {\n"
        "    for (Item i : all) {\n    }\n  }\n}\n",
        ["Cart", "Cart/items"],
    ),
    "a.c": ("static int *\ntotal(struct cart *c)\n{\n  struct item i;\n}\n", ["", "total"]),
    "a.rb": ("class Cart\n  def empty?\n  end\n\nend\n", ["Cart", "Cart/empty?"]),
    "a.sql": ("CREATE TABLE IF NOT EXISTS carts (\n  id int\n);\n", ["carts"]),
    "a.toml": ("a = 1\n[tool.ruff]\nb = 2\n", ["", "tool.ruff"]),
    "a.unknown": ("def total():\n", [""]),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_blocks_follow_headings_and_definitions(path):
    text, names = SAMPLES[path]
    assert ["/".join(block.names) for block in split(path, text)] == names


def test_a_definition_keeps_its_comment_and_decorator():
    text = "x = 1\n\n# Why.\n@cache\ndef total(): ...\n"
    assert split("a.py", text)[-1].text == "# Why.\n@cache\ndef total(): ..."


def test_any_text_is_cut_into_bounded_blocks_that_lose_and_repeat_nothing():
    chance = random.Random(1)
    rows = [row for text, _ in SAMPLES.values() for row in text.split("\n")] + ["word " * 700]
    for path in list(SAMPLES) * 15:
        text = "\n".join(chance.choices(rows, k=chance.randrange(60)))
        blocks = split(path, text)
        assert "".join("".join(b.text for b in blocks).split()) == "".join(text.split())
        assert all(text.startswith(b.text, b.start) for b in blocks)
        assert all(len(b.text) <= MAX_BLOCK_CHARS for b in blocks)


def test_the_terms_are_those_of_memory():
    text = "self.getUserId(a_b)=>{C++,'x'} `src/a/b.py`; doesn't std::map<K|V> 金额用整数(分) café!"
    pieces = [*"._.-/:'#+s1É ", "_", "get", "URL", "Id", "the", "users", "c", "n't", "x" * 80]
    chance = random.Random(2)
    for own in [text, *("".join(chance.choices(pieces, k=5)) for _ in range(10_000))]:
        assert Analyser().term_ids(own) == packed_terms(own), own
