"""Workspace search on a large tree: the first index, a search, an edit, and the server's footprint.

The tree is made of this interpreter's standard library and installed packages. Run it on an
otherwise idle Linux machine.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from lintai.store.disk_usage import disk_bytes
from metrics import filler
from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.speed import Row, footprint, timed

ENDINGS = {".py", ".pyi", ".md", ".rst", ".txt", ".h", ".c", ".js", ".toml", ".json"}
QUERIES, EDITS, TURNS = 60, 10, 500
_DOCUMENTED = re.compile(r'^def (\w{12,})\(.*\n +"""(\w.{30,})', re.MULTILINE)


def plant(repo: Path, files: int) -> list[Path]:
    """Copies whole folders in a seeded order, and repeats them elsewhere if there are too few."""
    folders: dict[Path, list[Path]] = {}
    for root in dict.fromkeys(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")):
        for source in sorted(root.rglob("*")):
            if source.suffix in ENDINGS and source.is_file():
                place = str(source.parent.relative_to(root)).replace("site-packages", "packages")
                folders.setdefault(Path(place), []).append(source)
    order = random.Random(0).sample(sorted(folders), len(folders))
    copies = (
        (source, repo / f"part{round}" / place / source.name)
        for round in count()
        for place in order
        for source in folders[place]
    )
    planted = []
    for source, target in islice(copies, files):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())
        planted.append(target)
    return planted


def documented(planted: list[Path]) -> Iterator[tuple[str, str]]:
    """Yields the name and the docstring's first line of one function from each file."""
    for path in random.Random(1).sample(planted, len(planted)):
        if path.suffix == ".py" and (found := _DOCUMENTED.search(path.read_text(errors="replace"))):
            yield found[1], found[2].rstrip('"')


def call(server: subprocess.Popen[bytes], tool: str, **arguments: object) -> Any:
    assert server.stdin and server.stdout
    params = {"name": tool, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())["result"]["structuredContent"]


def cpu_seconds(server: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Returns the server's CPU time, and that of its finished children: the builders and git."""
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    user, system, *children = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    return user + system, sum(children)


def cpu_per_search(server: subprocess.Popen[bytes], before: tuple[float, float], count: int) -> str:
    spent = [(b - a) * 1000 / count for a, b in zip(before, cpu_seconds(server), strict=True)]
    return "{:.0f} ms in the server, {:.0f} ms in git beside it".format(*spent)


def spread(seconds: list[float]) -> str:
    return f"{median(seconds) * 1000:.0f} ms; 90% within {quantiles(seconds, n=10)[-1] * 1000:.0f}"


def searches(here: Bench, server: subprocess.Popen[bytes], planted: list[Path]) -> Iterator[Row]:
    asked = list(islice(documented(planted), QUERIES // 2))
    own, status, before = [], [], cpu_seconds(server)
    for column, name, top in ((0, "name", 1), (1, "docstring's first line", 5)):
        hits = 0
        for function in asked:
            started = time.perf_counter()
            results = call(server, "search", query=function[column])["results"]
            own.append(time.perf_counter() - started)
            status.append(timed(lambda: here.run("git", "status", "--short")))
            hits += function[0] in [result.get("symbol") for result in results[:top]]
        yield f"A function in the first {top}, by its {name}", f"{hits} of {len(asked)}"
    yield "Search over MCP, unchanged tree", spread(own)
    yield "Its CPU time", cpu_per_search(server, before, len(own))
    yield "`git status`, for comparison", spread(status)
    took, found, before = [], 0, cpu_seconds(server)
    code = (path for path in planted[::50] if path.suffix == ".py" and path.stat().st_size < 50_000)
    for number, path in zip(range(EDITS), cycle(code), strict=False):
        with path.open("a") as file:
            file.write(f"\n\ndef quokka{number}():\n    pass\n")
        started = time.perf_counter()
        results = call(server, "search", query=f"quokka{number}")["results"]
        took.append(time.perf_counter() - started)
        found += f"quokka{number}" in [result.get("symbol") for result in results]
    yield "Search right after an edit", f"{spread(took)}; {found} of {EDITS} found"
    yield "Its CPU time", cpu_per_search(server, before, EDITS)


def measure(files: int) -> Iterator[Row]:
    with bench() as here:
        planted = plant(here.repo, files)
        here.run("git", "add", ".")
        here.import_sessions("project", filler.sessions(TURNS))
        here.run(SCRIPTS / "lintai", "search", "--corpus", "memory", "settled")
        here.store.close()
        yield "Tree", f"{sum(path.stat().st_size for path in planted) / 1e6:.0f} MB"
        before = disk_bytes(here.store)
        with here.server() as server:
            started = time.perf_counter()
            state = call(server, "search", query="first")["diagnostics"]["workspace"]["state"]
            yield "First search", f"{time.perf_counter() - started:.1f} s ({state})"
            while any(f.read_text() for f in Path(f"/proc/{server.pid}").glob("task/*/children")):
                time.sleep(0.2)
            facts = call(server, "info")["workspace"]
            assert facts["state"] == "ready", facts
            yield "Index built", f"{time.perf_counter() - started:.1f} s"
            yield "Builders' CPU time", f"{cpu_seconds(server)[1]:.1f} s"
            yield "Indexed", "{files:,} files, {blocks:,} blocks, {skipped} skipped".format(**facts)
            yield "Index on disk", f"{(disk_bytes(here.store) - before) / 1e6:.0f} MB"
            yield from searches(here, server, planted)
            yield from footprint(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=int, nargs="?", default=20_000)
    files = parser.parse_args().files
    print_table(["", f"{files:,} files"], measure(files))


if __name__ == "__main__":
    main()
