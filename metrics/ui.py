"""How long the pages of `lintai ui` take to open in Chromium, on a large store and a small one.

Run it from an installed, byte-compiled copy on an otherwise idle machine.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import quote

from playwright.sync_api import Page, sync_playwright

from lintai.hooks.handler import handle
from metrics import filler
from metrics.bench import SCRIPTS, Bench, print_table

RUNS = 9
PROMPTS = 200
OFFLINE = ["--disable-background-networking", "--disable-component-update"]
# Times from the start of navigation to the server's answer, and to the loaded and painted page.
TIMES = """async () => {
    const painted = await new Promise(done => new PerformanceObserver(list => {
        done(list.getEntries().at(-1).startTime)
    }).observe({type: 'paint', buffered: true}))
    const [load] = performance.getEntriesByType('navigation')
    return [load.responseEnd - load.requestStart, Math.max(painted, load.loadEventStart)]
}"""


def fill(home: Path, turns: int) -> None:
    home.mkdir(parents=True)
    here = Bench(home)
    transcripts = [here.transcript(session) for session in filler.sessions(turns)]
    here.run(SCRIPTS / "lintai", "import", transcripts[0].parent)
    shutil.rmtree(transcripts[0].parent)
    for payload in map(here.prompt_payload, filler.prompts(PROMPTS)):
        call = ("claude", "user-prompt-submit", "", str(here.repo), {}, payload)
        assert not handle((*call, time.monotonic() + 60), lambda _: here.store, bool)
    here.store.close()


@contextmanager
def serving(home: Path) -> Iterator[str]:
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "TZ": "UTC"}
    command = [SCRIPTS / "lintai", "-C", home / "project", "ui", "--no-open"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def opened(page: Page, url: str) -> tuple[float, float]:
    response = page.goto(url)
    assert response and response.ok, url
    answered, shown = page.evaluate(TIMES)
    return answered, shown


def measure(page: Page, home: Path, turns: int) -> Iterator[tuple[str, str]]:
    def link(selector: str) -> str:
        return str(page.locator(selector).first.evaluate("link => link.href"))

    started = time.perf_counter()
    with serving(home) as url:
        yield "The command, until it prints the address", f"{time.perf_counter() - started:.1f} s"
        yield "Timeline, the first time", "{1:.0f} ms ({0:.0f})".format(*opened(page, url))
        work, conversation = link("a.whole"), link(".standing a")
        yield "Rules, the first time", "{1:.0f} ms ({0:.0f})".format(*opened(page, f"{url}rules"))
        opened(page, conversation)
        memory = link("a.memory")
        pages = {
            "Timeline": [url],
            "Timeline, last page": [f"{url}?page={turns}"],
            "Timeline, filtered by file": [f"{url}?file=decoder.py"],
            "A piece of work": [work],
            # Going to the same address with a fragment would not load the page again.
            "A conversation": [conversation.partition("#")[0]],
            "A memory": [memory],
            "Search": [f"{url}search?q={quote(prompt)}" for prompt in filler.prompts(RUNS)],
            "Rules": [f"{url}rules"],
            "Injections": [f"{url}injections"],
        }
        for name, urls in pages.items():
            runs = [opened(page, urls[run % len(urls)]) for run in range(RUNS)]
            yield name, "{1:.0f} ms ({0:.0f})".format(*map(median, zip(*runs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="*", default=[1000, 25_000])
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="Keep the stores for the next run."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="lintai-bench-") as temporary:
        os.environ.update(HOME=temporary, XDG_CONFIG_HOME=temporary)
        homes = {turns: Path(options.keep or temporary, str(turns)) for turns in options.turns}
        for turns, home in homes.items():
            if not home.exists():
                fill(home.resolve(), turns)
        with sync_playwright() as playwright:
            path = shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=path, args=OFFLINE).new_page()
            page.set_content("The browser's own start is not measured.")
            columns = [dict(measure(page, home, turns)) for turns, home in homes.items()]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["", *(f"{turns:,} memories" for turns in homes)], rows)


if __name__ == "__main__":
    main()
