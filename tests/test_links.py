"""Every link between the pages leads to a file, and to a heading in it."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
DOCS = sorted(ROOT.glob("docs/**/*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them. A repeated heading's numbered anchor is too brittle to link to."""
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, t in enumerate(parsed) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link and image, but for those on other sites."""
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrs[name] for child in inline for name in {"href", "src"} & {*child.attrs}]
    targets += re.findall(r'<img src="([^"]+)"', page.read_text("utf-8"))
    for target in targets:
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {page.name for page in DOCS} - {file.name for file, _ in links(README)} == set()


def test_every_path_on_the_contributors_pages_exists():
    page = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/contribute/*.md"))
    paths = re.findall(r"`((?:lintai|events|projections|tests)/[\w/.]*)`", page)
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_public_name_is_in_the_manual():
    surface = (ROOT / "tests/compatibility/surface.txt").read_text("utf-8").splitlines()
    kinds = ("http ", "json ", "lint-ai ", "lintai ", "mcp ", "setting ", "variable ")
    names = {name for row in surface if row.startswith(kinds) for name in re.findall(r"\w+", row)}
    manual = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in DOCS)))
    assert names - manual == set()
