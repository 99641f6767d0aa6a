"""Who is answered, that text stays text, and the command itself."""

import os
import pty
import re
import signal
import socket

import httpx2
import pytest

from lintai.servers.ui import safe_markdown
from lintai.servers.ui.routes import DATED, PRESENT
from lintai_projections.language.terms import terms
from tests.servers.ui.visitor import HOSTILE, ORIGIN, Shown, keep, launched, plain
from tests.support.command_line import CommandLine, put
from tests.support.server import eventually
from tests.support.stores import DECISION, holders, recorded_faults

ROUTES = [*(name.split() for name in DATED | PRESENT), ["GET", "/static/page.js"]]


def test_every_route_needs_the_token_a_loopback_host_and_our_origin(bare, ui):
    id, token = keep(bare, DECISION), ui.site.token
    head = ui.site.store.log.head()
    form = {"text": "Planted.", "on": 1, "provider": "claude", "switch": "recording"}
    for method, path in ROUTES:
        path = re.sub("{.*}", id, path)
        own = {"Origin": ORIGIN}
        for prefix, headers in (
            ("", own),
            (f"/{token[:-1]}", own),
            ("/é", own),
            (f"/{token}", {"Host": "rebound.test:7777", "Origin": "http://rebound.test:7777"}),
            (f"/{token}", {"Host": "localhost.test", "Origin": "http://localhost.test"}),
            (f"/{token}", {"Origin": "http://127.0.0.1:3000"}),
            (f"/{token}", {"Origin": "null"}),
            *([(f"/{token}", {})] if method == "POST" else []),
        ):
            answer = ui.client.request(method, ORIGIN + prefix + path, headers=headers, data=form)
            assert answer.status_code == 403 and token not in answer.text, (path, prefix, headers)
    assert ui.site.store.log.head() == head


def test_the_ticket_leads_to_the_token_once(ui):
    assert str(ui.client.get(f"{ORIGIN}/ticket").url) == f"{ORIGIN}/{ui.site.token}/"
    assert ui.client.get(f"{ORIGIN}/ticket").status_code == 403
    assert ui.client.get(f"{ORIGIN}/").status_code == 403


def test_no_answer_may_be_kept_framed_or_given_to_another_site(bare, ui):
    keep(bare, DECISION)
    for path in ("", "nowhere", "static/none.js", f"{ORIGIN}/"):
        headers = ui.client.get(path).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and headers["cache-control"] == "no-store"
        assert not {"set-cookie", "access-control-allow-origin"} & set(headers)


def test_stored_text_stays_text_on_every_page(bare, ui):
    named = {"session": HOSTILE, "branch": HOSTILE, "paths": (HOSTILE,), "provider": "<img>"}
    id = keep(bare, HOSTILE, f"\x1b[2J\u202e{HOSTILE}", **named)
    for shown in (
        ui.get(),
        ui.get(file=HOSTILE, branch=HOSTILE, kind="<img>"),
        ui.get("conversation", session=HOSTILE),
        ui.get("work", session=HOSTILE),
        ui.get("search", q=HOSTILE),
        ui.get(f"memory/{id}", found=HOSTILE),
        ui.post("forget", matching=HOSTILE),
        ui.post("memory/abcdef/correct", 404, text=HOSTILE),
    ):
        assert "&lt;script&gt;" in shown.main
        assert not re.search(r'<script|<img|href="javascript|\x1b|\u202e', shown.main)
        assert "script" not in re.search("<title>(.*)</title>", shown.html)[1]


@pytest.mark.parametrize(
    "text",
    [
        HOSTILE,
        "pkg/__init__.py and _private_ names",
        r"C:\temp\*.log and \\server\share",
        "[id]: https://example.com/hidden",
        "<!-- a comment -->",
        "Lint src/**/*.py and tests/**/*.py, or **/*.md and **/*.txt",
        "Skip *.log, build/*, *_test.go and test_* but not foo.* or *.*",
        "w*h*d is 2**8 * 3**2, and f(*args, **kwargs) runs count(*), max(*)",
        "Allow '*' or '*' with the schedule */5 * * * *",
        "[up](../switches) [file](file:///etc/passwd) [data](data:image/png;base64,AA==)",
    ],
)
def test_markdown_hides_and_changes_nothing_that_is_not_layout(text):
    without_link = text.replace("![pixel](http://127.0.0.1:9/p.png)", "! pixel")
    assert plain(safe_markdown.markdown(text)) == without_link


@pytest.mark.parametrize(
    "text", ["**Done.** Next", "a *b* (**`c`**), d", "***a***: b", "这是**重点**内容", '**"a"** b']
)
def test_emphasis_is_still_emphasis(text):
    shown = safe_markdown.markdown(text)
    assert "<strong>" in shown and plain(shown) == re.sub("[*`]", "", text)


@pytest.mark.parametrize(
    "text",
    [
        "Start.\n```py\ncode\n[…]\nSo it **works**.",
        "Start.\n```py\ncode\n[…]\nThen:\n```sh\ncode\n```\nSo it **works**.",
        "Start.\n[…]\ncode\n```\nSo it **works**.",
        "Start.\n```py\ncode\n[…]\ncode\n```\nSo it **works**.",
    ],
)
def test_a_cut_through_a_code_block_leaves_the_conclusion_as_prose(text):
    shown = safe_markdown.markdown(text)
    assert shown.endswith("<p>So it <strong>works</strong>.</p>\n") and "```" not in shown
    assert "<code>code" in shown


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("rounding", "It Rounds up.", ["Rounds"]),
        ("user id", "call getUserId or get_user_id", ["UserId", "user_id"]),
        ("cart.py", "See shop/cart.py.", ["cart.py"]),
        ("munchen", "In München", ["München"]),
        ("校验", "修复用户身份校验，重跑gen-auth后通过", ["校验"]),
        ("auth", "重跑gen-auth后通过", ["auth"]),
        ("amp lt", "a < b & c", []),
    ],
)
def test_highlights_follow_the_index(query, text, marked):
    shown = safe_markdown.inline(text, set(terms(query)))
    assert re.findall("<mark>(.*?)</mark>", shown) == marked and plain(shown) == text


def test_a_damaged_log_and_a_bug_each_give_a_page_that_quotes_no_memory(bare, ui, monkeypatch):
    keep(bare, DECISION)
    monkeypatch.setattr("lintai.servers.ui.cards.gist", lambda document: int(document.content))
    assert "ValueError" in (shown := ui.get(status=500)).text and "cents" not in shown.html
    assert "cents" not in recorded_faults(bare)[0]
    ui.site.store.close()
    for path in bare.store.glob("log.db*"):
        path.write_bytes(b"x" * 4096)
    assert "is damaged" in ui.get(status=503).text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_serves_on_loopback_and_finishes_its_purge_before_it_ends(bare, stop):
    id = keep(bare, "The codename is Zanzibar.")
    with launched(bare) as (process, url), httpx2.Client(base_url=url, trust_env=False) as client:
        origin = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/[0-9a-f]{32}/", url)[1]
        form = {"id": id, "seen": Shown(client.get(f"forget?id={id}")).field("seen")}
        assert client.post("forget/confirm", data=form, headers={"Origin": origin}).is_redirect
        process.send_signal(stop)
        out, err = process.communicate()
    assert process.returncode == 0 and out == "" and "Traceback" not in err
    assert holders(bare.store, "Zanzibar") == []


def test_in_a_terminal_the_browser_is_opened_without_the_token_on_its_command_line(bare):
    opened = bare.home / "opened"
    browser = put(bare.home / "browser", f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    bare.env["BROWSER"] = str(browser)
    terminal, its_end = pty.openpty()
    with launched(bare, stdout=its_end), open(terminal) as screen:
        printed = screen.readline().strip()
        given = eventually(lambda: opened.exists() and opened.read_text().strip())
        assert printed.split("/")[3] not in given
        assert httpx2.get(given, follow_redirects=True, trust_env=False).url == printed
    os.close(its_end)


def test_large_headers_are_refused(bare):
    keep(bare, DECISION)
    with launched(bare) as (_, url):
        answer = httpx2.get(url, headers={"Cookie": "a" * 100_000}, trust_env=False)
    assert answer.status_code == 431


def test_a_port_in_use_is_one_line(bare):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in CommandLine(bare).refusal("ui", "--port", taken.getsockname()[1])
