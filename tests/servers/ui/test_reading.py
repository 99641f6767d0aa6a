"""The timeline, search, a memory's page and the past."""

import html
import re
from threading import Event

import pytest

from lintai.servers.ui import time_travel
from lintai.servers.ui.pages import timeline
from lintai_events.bodies import Commit
from tests.servers.ui.visitor import ORIGIN, date, keep
from tests.support.command_line import CommandLine, snapshot
from tests.support.recordings import Talk
from tests.support.stores import DECISION, fill, holders

OLD, NEW = (
    "The gateway timeout is 10 seconds.",
    "I raised the gateway timeout from 10 to 30 seconds.",
)


def test_every_page_helps_without_a_store_and_makes_none(bare, ui):
    before = snapshot(bare.home)
    assert "lintai install" in ui.get().text
    assert "Nothing found" in ui.get("search", q="cents").text
    assert "No agent has been told" in ui.get("injections").text
    assert "Turn recording on" in ui.get("recordings").text
    assert "No rules yet" in ui.get("rules").text
    assert "There is none yet" in ui.get("switches").text
    assert "Nothing had been said" in ui.get(as_of=date(3)).text
    assert "Forget a text" in ui.get("forget").text
    assert "Nothing here holds" in ui.post("forget", matching="cents").text
    for path in ("memory/abcdef", "conversation", "work", "recording", "report", "nowhere"):
        ui.get(path, 404)
    assert snapshot(bare.home) == before


def test_the_timeline_is_newest_first_and_follows_the_store(bare, ui):
    keep(bare, "First.", session="a", days_ago=3)
    keep(bare, "Second.", session="b", days_ago=2)
    keep(bare, "Of another scope.", session="c", scope="name:other")
    assert ui.get().titles == ["Second.", "First."]
    keep(bare, "First, resumed.", session="a")
    assert ui.get().titles == ["First, resumed.", "Second."]


def test_every_link_leads_to_a_page_now_and_in_the_past(machine, ui):
    keep(machine, "Set up the gateway.", OLD, "a", days_ago=5, paths=("shop/pay.py",))
    keep(machine, DECISION, session="a", days_ago=5)
    keep(machine, "Survey the code.", session="a", days_ago=5, subagent="Explore")
    CommandLine(machine)("record", "start")
    Talk(machine).whole(("Is the gateway timeout too short?", NEW))
    ui.post("note", text="Never deploy on Fridays.")
    waiting = [f"/{ui.site.token}/{path}" for path in ("", f"?as_of={date(3)}", "search?q=gateway")]
    for url in waiting:
        links = re.findall(r'(?:href|src)="(/[^"#]*)', ui.get(ORIGIN + url).html)
        waiting += {html.unescape(link) for link in links}.difference(waiting)
    reached = {re.split("[/?]", url)[2] for url in waiting}
    assert reached >= {"memory", "conversation", "injections", "recording", "report", "forget"}
    assert reached >= {"work", "rules"}


def test_a_piece_of_work_shows_what_is_pinned_in_it(bare, ui):
    requests = ["Migrate the ledger to Postgres.", DECISION, "Go on.", "And more.", "Finish."]
    ids = [keep(bare, request) for request in requests]
    CommandLine(bare)("pin", ids[1])
    shown = ui.get()
    assert shown.titles == requests[:2] and "5 turns" in shown.text
    assert ui.get("conversation", session="s").all('class="request">(.*?)</section>') == requests


def test_filters_narrow_each_other(bare, ui):
    keep(bare, "Cart.", session="a", paths=("shop/Cart.py",))
    keep(bare, DECISION, session="a", branch="money", paths=("shop/money.py",))
    keep(bare, "Tax.", session="b", provider="codex", paths=("shop/cart.py",), finished=False)
    assert ui.get(provider="codex").titles == ["Tax."]
    assert ui.get(branch="money").titles == [DECISION]
    assert ui.get(kind="checkpoint").titles == ["Tax."]
    assert sorted(ui.get(file="cart.PY").titles) == ["Cart.", "Tax."]
    both = ui.get(file="cart.py", provider="claude")
    assert both.titles == ["Cart."] and "1 of 3 memories" in both.text
    assert "No memory passes" in ui.get(branch="money", file="cart.py").text


def test_pages_cover_every_conversation_once(bare, ui, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE", 2)
    for number in range(5):
        keep(bare, f"Turn {number}.", session=f"s{number}", days_ago=number)
    pages = [ui.get(page=number).titles for number in (1, 2, 3, 99)]
    assert pages == [["Turn 0.", "Turn 1."], ["Turn 2.", "Turn 3."], ["Turn 4."], ["Turn 4."]]
    assert "is not a page's number" in ui.get(status=400, page="two").text


def test_search_ranks_as_the_command_does_and_marks_the_matches(machine, ui):
    fill(machine, 60)
    keep(machine, "Why is total_cents rounded?", "Invoices need whole cents.")
    expected = CommandLine(machine).json("search", "--corpus", "memory", "rounding cents")[
        "results"
    ]
    shown = ui.get("search", q="rounding cents")
    assert shown.all(r"/memory/(\w+)") == [result["id"] for result in expected]
    assert shown.all("<mark>(.*?)</mark>")[:3] == ["cents", "rounded", "cents"]
    assert f"Score {expected[0]['score']:.2f}" in shown.text
    assert f"words {expected[0]['score_parts']['words']:.2f}" in shown.text


def test_more_results_keep_their_order_and_are_counted_truthfully(bare, ui):
    ids = {keep(bare, f"Tune the gateway {'again ' * n}", session=f"s{n}") for n in range(45)}
    first, second, last = (ui.get("search", q="gateway", page=page) for page in (1, 2, 3))
    found = [shown.all(r"/memory/(\w+)") for shown in (first, second, last)]
    assert found[0] == found[2][:10] and found[1] == found[2][:40] and set(found[2]) == ids
    assert "The best 40 results" in second.text and "page=3#result-41" in second.main
    assert last.all("<h1.*?>(.*?)</h1>") == ["45 results"] and "Show more" not in last.text


def test_an_id_finds_what_it_names_and_nothing_else(bare, ui):
    session = "a1b2c3d4-1111-4222-8333-444455556666"
    id = keep(bare, DECISION, session=session)
    keep(bare, "Round the totals once.", commits=(Commit(id="3f8af0d"),))
    keep(bare, "Explain the hashes 9c1b77e2 and 77aa01bc.", session="b")
    for typed in (id, id[:8].upper()):
        assert ui.get("search", q=typed).all(r"/memory/(\w+)") == [id]
    for typed in (session, session[:8]):
        assert ui.get("search", q=typed).all(r'session=([\w-]+)"') == [session]
    for typed in ("3f8af0d", "3f8af0d" + "12" * 16 + "3"):
        assert ui.get("search", q=typed).titles == ["Round the totals once."]
    assert "Nothing found" in ui.get("search", q="9c1b00e277aa").text


def test_only_a_last_word_that_no_memory_holds_is_completed(bare, ui):
    keep(bare, "The cart shows the wrong currency.", "A carton of currency symbols.")
    assert "for “wrong currency”" in ui.get("search", q="wrong curren").text
    assert "for “wrong curren”" in ui.get("search", q="wrong curren ").text
    assert "for “cart”" in ui.get("search", q="cart").text
    assert "for “rren”" in ui.get("search", q="rren").text


@pytest.mark.parametrize("query", ["Error: x", "foo(", '"', "AND", "\\", "\0", " ", "x " * 9000])
def test_any_query_is_plain_text(bare, ui, query):
    keep(bare, DECISION)
    ui.get("search", q=query)


def test_a_memory_links_to_what_corrected_it_and_back(bare, ui):
    old = keep(bare, "Set up the gateway.", OLD, "a", days_ago=2)
    new = keep(bare, "Payments fail.", NEW, "b")
    assert f"/memory/{new}" not in ui.get(f"memory/{old}").main
    CommandLine(bare)("supersede", old, new)
    older, newer = ui.get(f"memory/{old}"), ui.get(f"memory/{new[:6]}")
    assert "Corrected by the turn" in older.text and f"/memory/{new}" in older.main
    assert "This corrects the turn" in newer.text and f"/memory/{old}" in newer.main


def test_a_memory_is_checked_against_the_checkout_and_shows_its_way(machine, ui):
    names = ("kept.py", "edited.py", "deleted.py")
    talk = Talk(machine)
    talk.user("Write the modules.")
    for name in names:
        revision = machine.commit(name, "pass")
        talk.tool("Edit", {"file_path": str(machine.repo / name)})
    talk.assistant("## Result\n\n- one")
    talk.stop()
    machine.commit("edited.py", "changed")
    (machine.repo / "deleted.py").unlink()
    shown = ui.get(ui.get(kind="outcome").all(r"/(memory/\w+)")[0])
    assert "<h4>Result</h4>" in shown.main and "<li>one</li>" in shown.main
    assert f"{revision[:7]} in this branch's history" in shown.text
    assert {"kept.py unchanged", "edited.py changed", "deleted.py gone"} == set(
        shown.all('<dd class="file">(.*?)</dd>')
    )
    assert shown.all("<h3>(.*?)</h3>") == ["Event", "Document", "Record", "Segment"]
    assert "TurnCaptured" in shown.text and "No. 1 of 1 document" in shown.text


def test_a_date_shows_memory_as_it_stood_and_offers_no_change(bare, ui):
    old = keep(bare, "Set up the gateway.", OLD, "a", days_ago=5)
    new = keep(bare, "Payments fail.", NEW, "b")
    then = {"as_of": date(3)}
    assert ui.get(**then).titles == ["Set up the gateway."]
    assert ui.get("search", q="gateway timeout", **then).titles == ["Set up the gateway."]
    shown = ui.get(f"memory/{old}", **then)
    assert "Changed by" not in shown.text and 'method="post"' not in shown.html
    assert f"conversation?as_of={date(3)}" in shown.main
    assert "not been said yet" in ui.get(f"memory/{new}", 404, **then).text
    assert len(ui.get(as_of=date(0)).titles) == 2
    assert "is not a time" in ui.get(status=400, as_of="soon").text


def test_a_slow_past_shows_progress_first(machine, ui, monkeypatch):
    monkeypatch.setattr(time_travel, "WAIT_SECONDS", 0)
    keep(machine, DECISION, days_ago=5)
    held = Event()
    monkeypatch.setattr(
        ui.site, "_open_for_thread", lambda o=ui.site._open_for_thread: held.wait() and o()
    )
    waiting = ui.client.get("", params={"as_of": date(3)})
    held.set()
    assert waiting.status_code == 202 and "<progress" in waiting.text
    assert ui.get(as_of=date(3)).titles == [DECISION]


def test_the_past_gives_way_to_another_process_that_forgets(bare, ui):
    secret = keep(bare, "The codename is Zanzibar.", days_ago=5)
    keep(bare, DECISION, session="b", days_ago=5)
    assert len(ui.get(as_of=date(3)).titles) == 2
    assert bare.json("forget", secret, "--yes")["purged"]
    assert holders(bare.store, "Zanzibar") == []
    assert ui.get(as_of=date(3)).titles == [DECISION]


def test_few_dates_are_kept_on_disk_and_none_after_the_end(bare, ui):
    keep(bare, DECISION, days_ago=9)
    ui.get()
    for days_ago in (1, 2, 3, 4):
        ui.get(as_of=date(days_ago))
    assert len(list(bare.store.glob("projections/*/state.db"))) == 3
    ui.site.close()
    assert len(list(bare.store.glob("projections/*/state.db"))) == 1
