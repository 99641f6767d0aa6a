"""Filters, names and outlines, over MCP and on the command line."""

import json

import pytest

from lintai.base import times
from tests.servers.mcp.conftest import Tools

DAY = 86_400_000


@pytest.fixture
def tools(machine):
    return Tools(machine.repo)


@pytest.fixture
def three(worked):
    """Three conversations on one subject, by what only each of them says."""
    return {
        "otter": worked(
            "Cache it.", "The cache is an otter.", branch="a", days=30, files=["x/a.py"]
        ),
        "heron": worked("Cache it.", "The cache is a heron.", branch="b", days=9, files=["x/b.py"]),
        "newt": worked("Cache it.", "The cache is a newt.", branch="b", days=1, files=["xb.py"]),
    }


def animals(answer):
    return {name for name in ("otter", "heron", "newt") if name in json.dumps(answer)}


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ({"branch": "a"}, {"otter"}),
        ({"file": "b.py"}, {"heron"}),
        ({"file": "./x/"}, {"otter", "heron"}),
        ({"since": "2w"}, {"heron", "newt"}),
        ({"until": "2w"}, {"otter"}),
        ({"branch": "b", "until": "3d"}, {"heron"}),
        ({"branch": "%"}, set()),
    ],
)
def test_filters_narrow_a_search_and_a_list(cli, tools, three, filters, wanted):
    flags = [word for name, value in filters.items() for word in (f"--{name}", value)]
    assert animals(tools("search", query="cache", **filters)) == wanted
    assert animals(tools("list_memories", **filters)) == wanted
    assert animals(cli.json("search", "cache", *flags)) == wanted
    assert animals(cli.json("list", *flags)) == wanted


def test_a_session_or_a_whole_day_can_be_named(cli, tools, three):
    session, day = three["heron"].session, times.day(times.now() - 9 * DAY)
    assert animals(tools("search", query="cache", session_id=session)) == {"heron"}
    assert animals(cli.json("list", "--session", session[:8])) == {"heron"}
    assert animals(tools("list_memories", since=day, until=day)) == {"heron"}


def test_a_wrong_time_is_refused_with_the_right_form(tools, three):
    assert "2026-03-01" in tools.refusal("search", query="cache", since="Tuesday")
    assert "later than" in tools.refusal("list_memories", since="1d", until="2d")


def test_a_narrow_search_still_finds_what_ranks_far_down(machine, tools, worked):
    for number in range(150):
        machine.memory().remember(f"The cache, the cache, the cache of shop {number}.")
    worked("Tidy up.", "Among much else that was tidied, a cache went to the otter.", branch="a")
    assert animals(tools("search", query="cache", branch="a")) == {"otter"}


@pytest.mark.parametrize("query", ["3f2a9c1", "3f2a9c1d07be", "#186", "186", "PR 186", "ENT-221"])
def test_a_commit_pr_or_ticket_finds_the_conversation_behind_it(tools, worked, query):
    commit = ("git commit -am 'Round totals'", "[a 3f2a9c1] Round totals")
    opened = ("gh pr create --title 'Round totals'", "https://github.com/o/shop/pull/186")
    behind = worked("Fix ENT-221.", "It rounds half up now.", commit, opened, branch="a", days=5)
    worked("Open a PR for ENT-9.", "The PR has 221 lines.", branch="b")
    first, *_ = tools("search", query=query, corpus="memory")["results"]
    assert first["session_id"] == behind.session
    assert "PR #186 opened" in first["work"]


def test_a_search_spends_its_bytes_on_whole_passages(tools, said):
    for number in range(12):
        parts = (
            f"The ledger of shop {number}.{n} is kept. " * 9 + "That is all." for n in range(9)
        )
        said(f"Describe ledger {number}.", "\n\n".join(parts))
    answer = tools("search", query="ledger shop", corpus="memory")
    texts = [result["content"] for result in answer["results"]]
    size = len(json.dumps(answer, separators=(",", ":")))
    assert len(texts) == 6 and all(text.endswith("That is all.") for text in texts)
    assert size * 0.65 < sum(map(len, texts)) < size <= 6200


def test_a_conversations_id_gives_its_outline_in_pages(cli, tools, talk):
    long = talk()
    for number in range(15):
        long.write(f"Paint wall {number}.", f"Wall {number} is green.")
    long.stop("Wall 14 is green.")
    first, second = (tools("get_memory", id=long.session[:13], page=page) for page in (1, 2))
    turns = first["outline"] + second["outline"]
    assert [turn["text"] for turn in turns] == [f"Wall {n} is green." for n in range(15)]
    assert (first["pages"], first["resume"]) == (2, f"claude --resume {long.session}")
    assert "last page is 2" in tools.refusal("get_memory", id=long.session, page=3)
    shown = cli("show", long.session)
    assert first["resume"] in shown and "Paint wall 3." in shown and "--page 2" in shown

    ids = [None, *(turn["id"] for turn in turns), None]
    for before, id, after in zip(ids, ids[1:-1], ids[2:], strict=False):
        memory = tools("get_memory", id=id)
        assert (memory["previous_id"], memory["next_id"]) == (before, after)


def test_a_file_may_be_named_by_its_absolute_path(machine, tools, three):
    assert animals(tools("list_memories", file=str(machine.repo / "x/a.py"))) == {"otter"}


def test_an_outline_marks_what_was_superseded(machine, cli, three):
    newt, _, otter = machine.memory().recent(3)
    cli("supersede", otter.id, newt.id)
    assert "superseded" in cli("show", three["otter"].session)
