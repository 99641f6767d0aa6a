"""What a file's name and looks say: whether it is worth indexing, and how much it counts."""

import re

from lintai.capture.redaction.secret_files import is_secret_file

# Source files that people write stay below this; what is larger was generated.
MAX_FILE_BYTES = 512_000
# Past this, a data file is a dump or a fixture, and no longer configuration.
MAX_DATA_BYTES = 64_000
# Minified code averages thousands of characters a line. Prose may have a paragraph on each.
MAX_MEAN_LINE_CHARS = 300
MIN_MINIFIED_CHARS = 1000
# A test repeats the words of what it tests, and a change log those of everything.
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
    """Neither binary, by git's own sign of it, nor minified."""
    room = max(MAX_MEAN_LINE_CHARS * (content.count(b"\n") + 1), MIN_MINIFIED_CHARS)
    return b"\0" not in content and (len(content) <= room or is_document(path))


def weight(path: str) -> float:
    return SECONDARY_WEIGHT if _SECONDARY.search(path) else 1.0
