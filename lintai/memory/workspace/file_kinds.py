"""Decides from a file's name and content whether to index it, and how much weight it gets."""

import re

from lintai.capture.redaction.secret_files import is_secret_file

# Handwritten source files stay below this size. Larger files are taken to be generated.
MAX_FILE_BYTES = 512_000
# A data file above this size is taken to be a dump or a fixture, and not configuration.
MAX_DATA_BYTES = 64_000
# Minified code averages thousands of characters a line. Documents are exempt, because they may
# have a whole paragraph on each line.
MAX_MEAN_LINE_CHARS = 300
MIN_MINIFIED_CHARS = 1000
# Tests, change logs and the like rank lower, because they repeat the words of other files.
SECONDARY_WEIGHT = 0.7


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})\Z", re.VERBOSE | re.IGNORECASE | re.DOTALL)


_NOISE = _names(r"""
    [^/]* (?: \.lock | \.lockb | \.lockfile | [-.]lock\.(?:json|ya?ml|hcl) | \.min\.(?:[cm]?js|css)
            | \.(?: map | svg | log | jsonl | ndjson | snap | pyc | pdf ) )
  | go\.sum | npm-shrinkwrap\.json | package\.resolved
  | (?: \.lint-ai | lint-ai-memory | node_modules ) / .*
""")
_DATA = re.compile(r"\.(?:json|geojson|xml|csv|tsv|dat|plist)\Z", re.IGNORECASE)
_DOCUMENT = re.compile(r"(?:\.(?:md|mdx|mdc|markdown|rst|adoc|txt)|(?:^|/)readme)\Z", re.IGNORECASE)
_SECONDARY = re.compile(
    r"(?:^|/)(?:tests?|__tests__|testdata|fixtures|_?vendor|third_party)/|(?:^|/)test_"
    r"|[._](?:test|spec)\.\w+\Z|(?:^|/)(?:CHANGELOG|CHANGES|LICENSE)[^/]*\Z|\.(?:json|csv|pot?)\Z"
)


def is_wanted(path: str) -> bool:
    return not (is_secret_file(path) or _NOISE.search(path))


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


def size_limit(path: str) -> int:
    return MAX_DATA_BYTES if _DATA.search(path) else MAX_FILE_BYTES


def is_readable(path: str, content: bytes) -> bool:
    """Returns False for minified code, and for a binary file: as in git, one with a zero byte."""
    room = max(MAX_MEAN_LINE_CHARS * (content.count(b"\n") + 1), MIN_MINIFIED_CHARS)
    return b"\0" not in content and (len(content) <= room or is_document(path))


def weight(path: str) -> float:
    return SECONDARY_WEIGHT if _SECONDARY.search(path) else 1.0
