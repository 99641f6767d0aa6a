import math
from datetime import datetime

import pytest

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.recall.ranking.dates import named_spans
from lintai_events.bodies import DocumentAdded
from tests.support.stores import fill

WORDS_ONLY = {"LINT_AI_EMBEDDER": "off"}


@pytest.fixture
def add(machine):
    def add(*texts, session="", env=None, **fields):
        bodies = [DocumentAdded(at=times.now(), content=text, **fields) for text in texts]
        return [added.id for added in machine.memory(**env or {}).add(bodies, session)]

    return add


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("Call getUserId first.", ["getUserId", "get_user_id", "user id"]),
        (
            "It is in src/auth/token_store.py.",
            ["src/auth/token_store.py", "token_store.py", "auth"],
        ),
        ("修复用户身份校验，重跑gen-auth后通过", ["用户身份", "校验", "auth"]),
        ("デフォルトのポートは3000です", ["ポート"]),
        ("데이터베이스를 교체했습니다", ["데이터베이스"]),
        ("Le café est déjà réglé.", ["cafe", "DÉJÀ", "cafe\u0301"]),
        ("We are migrating the tables.", ["migration table"]),
        (
            "Error: x in std::vec, so pass --force to foo(",
            ["Error: x", "std::vec", "--force", "foo("],
        ),
    ],
)
def test_words_match_in_every_form(add, found, text, queries):
    wanted, *_ = add(text, "The sidebar is narrow.", "侧边栏很窄")
    for query in queries:
        assert found(query, env=WORDS_ONLY) == [wanted], query


@pytest.mark.parametrize("query", ["", " ", '"', "AND", "a:b OR (", "*", "\0", "x" * 100_000])
def test_no_query_is_syntax(machine, found, query):
    fill(machine, 100)
    assert found(query, env=WORDS_ONLY) == []
    assert all(math.isfinite(result.score) for result in machine.memory().search(query, 5))


def test_the_whole_identifier_beats_its_parts(add, found):
    whole, _ = add("It is set in getUserId.", "Get the id of a user.")
    assert found("getUserId")[0] == whole


def test_a_plain_word_finds_its_jargon_but_the_word_itself_comes_first(add, found):
    jargon, _ = add("Vite it is.", "The sidebar is narrow.")
    assert found("bundler", env=WORDS_ONLY) == [jargon]
    (plain,) = add("The bundler stays.")
    assert found("bundler", env=WORDS_ONLY) == [plain, jargon]


def test_meaning_finds_what_shares_no_word(add, found):
    wanted, _ = add("My puppy barks at night.", "The invoice total is wrong.")
    assert found("dog") == [wanted]
    assert found("dog", env=WORDS_ONLY) == []


def test_the_answer_after_a_matching_question_is_found(add, found):
    texts = ("What is your favourite instrument?", "Definitely the oboe.")
    _, answer = add(*texts, session="chat", concept="message")
    add("Definitely the blue one.", session="other", concept="message")
    assert answer in found("favourite instrument", 2, env=WORDS_ONLY)


def test_a_named_speaker_is_preferred(add, found):
    said = {n: add("I went hiking.", speaker=n, concept="message")[0] for n in ("Ana", "Ben")}
    for name, id in said.items():
        assert found(f"Where did {name} go hiking?")[0] == id


def test_a_named_date_is_preferred(said, found):
    days = {
        n: said(f"Reviewed the exporter, part {'abc'[at]}.", days=n)
        for at, n in enumerate((90, 21, 1))
    }
    assert found("exporter review three weeks ago")[0] == days[21]
    assert found("What did we do yesterday?")[0] == days[1]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("last week", "2026-06-08", "2026-06-14"),
        ("yesterday", "2026-06-16", "2026-06-16"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("on 7 May 2023", "2023-05-07", "2023-05-07"),
        ("last Friday", "2026-06-12", "2026-06-12"),
        ("先週", "2026-06-08", "2026-06-14"),
    ],
)
def test_dates_in_a_query_are_read(query, first, last):
    spans, _ = named_spans(query, times.to_ms(datetime(2026, 6, 17, 12)))
    days = [
        datetime.fromtimestamp(ms / 1000).date().isoformat()
        for ms in (spans[0].start, spans[0].end - 1)
    ]
    assert days == [first, last]


@pytest.mark.parametrize("query", ["May I march on?", "port 2024", "31 February 2023"])
def test_what_only_looks_like_a_date_names_no_day(query):
    spans, _ = named_spans(query, times.now())
    assert spans == []


def test_a_score_is_the_sum_of_its_parts(machine, add):
    add("Money is kept as integer cents.", "Cents are rounded half up.")
    results = machine.memory().search("integer cents", 5)
    assert len(results) == 2
    for result in results:
        assert {"words", "meaning"} <= result.parts.keys()
        assert sum(result.parts.values()) == pytest.approx(result.score, abs=0.01)


def test_the_graph_reaches_what_shares_a_symbol_only_when_it_is_on(add, found):
    first, linked, _ = add(
        "Refunds crash in `settle_batch`.", "`settle_batch` holds a mutex.", "Other."
    )
    assert found("refunds", env=WORDS_ONLY) == [first]
    assert found("refunds", env=WORDS_ONLY | {"LINT_AI_GRAPH": "true"}) == [first, linked]


def test_another_scope_changes_no_score(machine, add):
    add("Money is kept as integer cents.", "Cents are rounded half up.")

    def scores():
        return [(r.document.id, r.score) for r in machine.memory().search("integer cents", 5)]

    before = scores()
    add(*(f"Cents {n}." for n in range(200)), env={"LINT_AI_SCOPE": "other"})
    machine.memory().flush(vectors=True)
    assert scores() == before


def test_the_embedder_can_be_replaced(add, found, tmp_path, monkeypatch):
    source = "def embed(texts): return [[1, 0] if 'zq' in t else [0, 1] for t in texts]"
    (tmp_path / "my_embedder.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    wanted, _ = add("The azqa is ready.", "Something else.")
    assert found("bzqb", env={"LINT_AI_EMBEDDER": "my_embedder:embed"}) == [wanted]
    with pytest.raises(LintaiError, match="my_embedder:missing failed"):
        found("bzqb", env={"LINT_AI_EMBEDDER": "my_embedder:missing"})
    assert found("azqa")[0] == wanted
