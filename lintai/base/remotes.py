"""One name for a repository, however its URL is spelt."""

import re
from urllib.parse import unquote

_HOST = r"(?P<host> \[[^\]]*\] | [^/:@]+ )"
_URLS = (
    # An unescaped password may contain a slash. `:digits/` is read as a port, not as a password.
    rf"[a-z][a-z0-9+.-]*:// (?: [^/]*@ | [^/:]*:(?!\d*/).*@ )? {_HOST} (?::\d*)? (?P<path> /.* )?",
    # As in git, a colon before any slash means SSH. One letter is a Windows drive.
    rf"(?![a-z]:[/\\]) (?: [^/]*@ )? {_HOST} : (?!//) (?P<path> .* )",
)
# Where a forge's SSH and HTTPS addresses differ by more than their scheme.
_SPELLINGS = (
    (r"^(?:www|ssh|altssh)\.", ""),
    (r"^vs-ssh\.visualstudio\.com/v3/|^dev\.azure\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"/_git/", "/"),  # Azure DevOps
    (r"^([^/]+)/scm/(?=[^/]+/)", r"\1/"),  # Bitbucket Data Center
)
_ENDING = re.compile(r"/*(?:\.git)?/*$")


def canonical(url: str) -> str:
    """Returns `host/path` in lower case, without credentials, port or query; or a local path."""
    for pattern in _URLS:
        if found := re.fullmatch(pattern, url.strip().lower(), re.VERBOSE):
            path = unquote(re.split("[?#]", found["path"] or "")[0])
            name = re.sub("/+", "/", f"{found['host']}/{path}")
            for spelling, usual in _SPELLINGS:
                name = re.sub(spelling, usual, name)
            return _ENDING.sub("", name, count=1)
    return _ENDING.sub("", url.strip().removeprefix("file://"), count=1)


def names_a_host(name: str) -> bool:
    """False for a folder, and for a shorthand such as `gh:acme/shop`."""
    return "." in name.partition("/")[0].strip(".")
