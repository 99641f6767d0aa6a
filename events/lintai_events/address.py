"""Checks a PostgreSQL URL, and removes its password before it is shown or saved."""

import re
from collections.abc import Callable
from urllib.parse import unquote

_HOST = r"(?: \[[^\]@/]*\] | [^@/?:,\[]* ) (?: :\d* )?"
# This rejects an unescaped `@` or `/` in a password. libpq would take part of such a password for
# the host, and print it in error messages.
_URL = rf"""(?x) (?P<scheme> postgres(?:ql)?:// ) (?: (?P<user> [^@/?:]* ) (?: :[^@/]* )? @ )?
    (?P<place> {_HOST} (?: ,{_HOST} )* (?: /[^@?]* )? ) (?: \? (?P<query> [^@]* ) )?"""
_SHOWN_PARAMETERS = ("host=", "port=", "dbname=", "service=")
# The libpq parameters that hold a secret.
_SECRET_PARAMETER = r"(?:ssl)?password=|oauth_client_secret=|scram_\w+_key="


def is_url(text: str) -> bool:
    return text.isprintable() and bool(re.fullmatch(_URL, text))


def shown(url: str) -> str:
    """Returns the URL for display: only the user, hosts, ports and database remain."""
    return _rebuilt(url, lambda parameter: parameter.startswith(_SHOWN_PARAMETERS))


def without_secrets(url: str) -> str:
    """Returns a URL that connects in the same way, such as with `sslmode`, but has no password."""
    return _rebuilt(url, lambda parameter: not re.match(_SECRET_PARAMETER, unquote(parameter)))


def _rebuilt(url: str, keeps: Callable[[str], bool]) -> str:
    if not (url.isprintable() and (found := re.fullmatch(_URL, url))):
        return "(not a URL)"
    user = f"{found['user']}@" if found["user"] else ""
    query = "&".join(filter(keeps, (found["query"] or "").split("&")))
    return f"{found['scheme']}{user}{found['place']}{'?' if query else ''}{query}"
