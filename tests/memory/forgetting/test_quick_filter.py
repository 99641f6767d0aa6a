"""The quick filter never rules out a body in which the full search finds the text."""

import random

from lintai.base.spelling import rendered
from lintai.memory.forgetting.quick_filter import QuickFilter
from lintai.memory.forgetting.stored_text import place_of, spellings
from lintai_events.bodies import TurnCaptured

PIECES = (
    *(
        "Zan",
        "zi",
        "bar",
        "n",
        "u0041",
        "7",
        "e",
        " ",
        " ",
        "\n",
        "\t",
        "\x01",
        "\\",
        '"',
        "*",
        "_",
    ),
    *("`", "> ", "[", "]", "](", ")", "[zi](http://x.example)", "[zi][1]", "![zi](a.png)", "]:"),
    *("<b>", "</b>", "<br>", "<T>", "<!-- no -->", "<?no?>", "&amp;", "&#65;", "&", "amp;"),
    *("é", "É", "\u0301", "ﬁ", "ß", "ı", "İ", "а", "ο", "Ａ", "²", "—", "’", "\u200b", "´", "語"),
)


def test_it_keeps_every_match():
    chance, matches = random.Random(0), 0
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=8))
        seen = chance.choice((text, rendered(text)))
        needles = spellings(seen[chance.randrange(3) :][: chance.randint(2, 12)])
        body = TurnCaptured(at=1, request=text)
        if needles and place_of(body, needles):
            matches += 1
            assert not QuickFilter(needles).rules_out(body), (text, needles)
    assert matches > 2000


def test_it_rules_out_ordinary_text_with_links_tags_and_typography():
    text = "It’s in [the guide](docs/a.md) — see `List<int>`, then run a && b.\nVoilà."
    assert QuickFilter(spellings("Zanzibar")).rules_out(TurnCaptured(at=1, result=text))
