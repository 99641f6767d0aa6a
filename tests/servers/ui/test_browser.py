"""The command's pages in Chromium."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers.ui.visitor import HOSTILE, date, keep, launched
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk
from tests.support.stores import DECISION, QUESTION, holders

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)
# A stopped server, and a forget that is previewed again.
EXPECTED = "ERR_CONNECTION_REFUSED|status of 409"

# The least contrast of any text with what is behind it, as WCAG defines it.
CONTRAST = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true})
    const luminance = colours => {
        for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1) }
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
    }
    const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : []
    const hasText = e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim())
    return Math.min(...[...document.body.querySelectorAll('*')].filter(hasText).map(e => {
        const ratio = luminance(behind(e)) / luminance([getComputedStyle(e).color])
        return Math.max(ratio, 1 / ratio)
    }))
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "These tests need `chromium` on PATH."
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def visiting(browser, machine, **options):
    """Fails on any error of a script or of the policy, and on any request to somewhere else."""
    with launched(machine) as (process, url), browser.new_context(**options) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield page, process
        assert [error for error in errors if not re.search(EXPECTED, str(error))] == []
        # Chromium's own date field has an inline picture.
        assert [each for each in requests if not each.startswith((url, "data:"))] == []


def titles(page):
    return expect(page.locator(".memory .title"))


def test_search_correct_and_forget_by_keyboard_alone(browser, machine):
    keep(machine, DECISION, session="a")
    keep(machine, "Rename the widget.", session="b")
    with visiting(browser, machine) as (page, _):

        def press(name):
            page.wait_for_load_state()
            target = page.get_by_text(name, exact=True)
            expect(target).to_be_visible()
            for _ in range(40):
                if target.evaluate("e => e === document.activeElement"):
                    return page.keyboard.press("Enter")
                page.keyboard.press("Tab")
            raise AssertionError(f"Tab does not reach {name}")

        page.keyboard.type("/integer cen")
        expect(page.locator("mark")).to_have_text(["integer", "cents"])
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.go_back()
        titles(page).to_have_text(["Rename the widget.", DECISION])
        page.wait_for_load_state()
        for key in ("j", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        page.wait_for_url("**/conversation?*")
        press("Details →")
        press("Correct…")
        expect(page.locator("textarea")).to_be_focused()
        page.keyboard.type("Money is kept in Zanzibar shillings/cents.")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".change")).to_contain_text("This corrects the turn")
        press("Forget…")
        press("Forget for good")
        expect(page.locator(".banner").first).to_have_text("Forgot 1 memory.")
        expect(page.locator("[data-poll]")).to_have_count(0)
        assert holders(machine.store, "Zanzibar") == []


def test_filters_the_date_and_the_switches(browser, machine):
    keep(machine, DECISION, session="a", days_ago=5, paths=("shop/money.py",))
    keep(machine, "Rename the widget.", session="b", provider="codex")
    with visiting(browser, machine) as (page, process):
        page.get_by_label("Provider").select_option("Codex")
        titles(page).to_have_text(["Rename the widget."])
        page.get_by_label("Provider").select_option("All providers")
        page.get_by_label("File").fill("money")
        titles(page).to_have_text([DECISION])
        page.locator(".when summary").click()
        page.locator("#as-of").fill(date(3))
        page.get_by_role("button", name="Show", exact=True).click()
        expect(page.locator("h1")).to_have_text("1 of 1 memory")
        page.get_by_role("link", name="Back to now").click()
        expect(page.locator("h1")).to_have_text("1 of 2 memories")

        page.get_by_role("link", name="Switches").click()
        switch = page.get_by_role("switch", name="Memory for Claude Code")
        switch.press("Space")
        expect(switch).not_to_be_checked()
        expect(switch).to_be_focused()
        assert not CommandLine(machine).json("status")["memory_enabled"]

        page.wait_for_load_state()
        process.terminate()
        process.wait()
        page.get_by_role("searchbox").fill("cents")
        expect(page.get_by_role("alert")).to_contain_text("has stopped")


def test_the_keys_go_on_from_where_they_were_after_back(browser, machine):
    for number in range(4):
        keep(machine, f"Migrate table {number}.", session=f"s{number}", days_ago=number)
    with visiting(browser, machine) as (page, _):
        for key in ("j", "j", "Enter"):
            page.keyboard.press(key)
        page.wait_for_url("**/conversation?*")
        page.go_back()
        expect(page.locator(":focus .title")).to_have_text("Migrate table 1.")
        page.keyboard.press("j")
        expect(page.locator(":focus .title")).to_have_text("Migrate table 2.")


def test_more_results_appear_in_place_and_lead_to_their_turn(browser, machine):
    for number in range(60):
        keep(machine, f"Tune gateway {number}.", days_ago=60 - number)
    with visiting(browser, machine, permissions=["clipboard-read", "clipboard-write"]) as (page, _):
        page.goto(f"{page.url}search?q=gateway")
        page.get_by_text("Show more").scroll_into_view_if_needed()
        tenth = page.locator("#result-10").bounding_box()
        page.get_by_text("Show more").click()
        expect(page.locator("#result-11 a.memory")).to_be_focused()
        assert page.locator("#result-10").bounding_box() == tenth

        asked = page.locator("#result-11 .title").inner_text()
        page.locator("#result-11").get_by_text("Conversation").click()
        expect(page.locator(":target .request")).to_have_text(asked)
        expect(page.locator(":target .request")).to_be_in_viewport()
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_in_viewport()
        assert page.evaluate("navigator.clipboard.readText()") == "claude --resume s"


def test_a_text_that_was_edited_after_its_preview_is_previewed_again(browser, machine):
    keep(machine, "The codename is Zanzibar.")
    keep(machine, "The other codename is Denali.")
    with visiting(browser, machine) as (page, _):
        page.get_by_text("Forget…").click()
        page.locator("#matching").fill("Zanzibar")
        page.keyboard.press("Enter")
        expect(page.locator(".rows")).to_contain_text("Zanzibar")
        page.locator("#matching").fill("Denali")
        page.get_by_text("Forget for good").click()
        expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
        expect(page.locator(".rows")).to_contain_text("Denali")
        page.get_by_text("Forget for good").click()
        titles(page).to_have_text(["The codename is Zanzibar."])


def test_a_suggestion_is_reworded_into_a_personal_rule(browser, machine):
    keep(machine, "Don't squash the migrations before a release.")
    with visiting(browser, machine) as (page, _):
        page.get_by_role("link", name="Rules").click()
        page.get_by_text("Reword…").click()
        expect(page.get_by_label("The rule, in your words")).to_be_focused()
        page.get_by_label("The rule, in your words").fill("Keep every migration.")
        page.get_by_role("checkbox").check()
        page.get_by_text("Accept this wording").click()
        expect(page.locator(".rule .lead")).to_have_text(["Keep every migration.Personal"])


def test_it_works_without_scripts(browser, machine):
    keep(machine, DECISION)
    with visiting(browser, machine, java_script_enabled=False) as (page, _):
        page.get_by_role("searchbox").fill("cents")
        page.keyboard.press("Enter")
        page.locator(".result .memory").click()
        page.get_by_role("button", name="Pin").click()
        expect(page.locator(".pill.pinned")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 320), ("dark", 1100)])
def test_every_page_is_legible_fits_the_window_and_runs_nothing_stored(
    browser, machine, scheme, width
):
    wide = f"{HOSTILE}\n\n{'long' * 60}\n\n```\n{'code ' * 80}\n```\n\n{'|a' * 40}|\n{'|-' * 40}|"
    id = keep(machine, f"{DECISION} {wide}", wide, branch="b" * 150, paths=("p/" * 80,))
    CommandLine(machine)("record", "start")
    session = Talk(machine).whole((f"{QUESTION} {HOSTILE}", wide)).session
    window = {"color_scheme": scheme, "viewport": {"width": width, "height": 700}}
    with visiting(browser, machine, **window) as (page, _):
        home = page.url
        for path in (
            *("", "search?q=script+cents", "injections", "recordings", "switches", "note"),
            *("rules", "?kind=outcome", "work?session=s", "conversation?session=s"),
            *(f"memory/{id}#correct", f"forget?id={id}", f"conversation?session={session}"),
            *(f"recording?session={session}", f"recording?session={session}&show=report"),
        ):
            assert page.goto(home + path).ok
            page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert page.evaluate(CONTRAST) >= 4.5, path
            assert page.evaluate("window.ran") is None, path
        expect(page.frame_locator("iframe").locator(".findings")).to_contain_text("Status")
        is_dark = page.evaluate("getComputedStyle(document.body).backgroundColor") < "rgb(2"
        assert is_dark == (scheme == "dark")
