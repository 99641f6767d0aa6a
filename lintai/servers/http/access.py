"""Decides where the server may listen, and which requests it accepts."""

import hmac
import re
from hashlib import sha256
from ipaddress import ip_address

from msgspec import Struct
from starlette.datastructures import Headers

from lintai.base.errors import LintaiError, Refused

_AUTHORITY = re.compile(
    r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>[0-9]{1,5}))?"
)
_SCHEME = re.compile(r"(?:bearer|token) +", re.IGNORECASE)
MAX_PORT = 65_535


class Access(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: int = 8080
    token: str = ""

    def check(self, headers: Headers, needs_token: bool = True) -> None:
        host, origin = headers.get("host"), headers.get("origin")
        has_token = bool(self.token) and self._has_token(headers)
        # A web page can point its own host name at loopback (DNS rebinding), so Host is checked. A
        # request with the token is exempt, because a proxy may forward any host name.
        is_exposed = is_loopback(self.host) and not has_token
        if self.token and needs_token and not has_token:
            message = "Send the server's token as `X-Api-Key` or `Authorization: Bearer`."
            raise Refused(message, "Authorization", 401)
        if is_exposed and host is not None and not is_loopback(_host_of(host)):
            raise Refused("Host: Not a loopback name. Use 127.0.0.1, or set a token.", "Host", 403)
        if origin is not None and origin.partition("://")[2] != host:
            raise Refused("Origin: Other sites' pages may not call this API.", "Origin", 403)

    def _has_token(self, headers: Headers) -> bool:
        authorization = headers.get("authorization", "")
        scheme = _SCHEME.match(authorization)
        offered = headers.get("x-api-key", ""), authorization[scheme.end() if scheme else 0 :]
        # Digests are compared, so that timing does not even reveal the token's length.
        wanted = sha256(self.token.encode()).digest()
        digests = [sha256(text.encode("latin-1")).digest() for text in offered]
        return any([hmac.compare_digest(d, wanted) for d in digests])  # noqa: C419


def access_for(bind: str, token: str | None, allow_unauthenticated: bool) -> Access:
    parts = _AUTHORITY.fullmatch(bind)
    if not parts or not parts["port"] or int(parts["port"]) > MAX_PORT:
        raise LintaiError(f"{bind!r} is not an address. Write --bind like 127.0.0.1:8080.")
    host = _host_of(bind)
    if token is not None and not (token.strip() and token.strip().isprintable()):
        raise LintaiError("The token is empty or has control characters. Give another.")
    if token is None and not allow_unauthenticated and not is_loopback(host):
        raise LintaiError(
            f"Other machines could reach {host}. Set LINT_AI_SERVER_TOKEN, "
            "or pass --allow-unauthenticated on a closed network."
        )
    return Access(host, int(parts["port"]), (token or "").strip())


def is_loopback(host: str) -> bool:
    if host.lower() in ("127.0.0.1", "localhost"):
        return True
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False


def _host_of(authority: str) -> str:
    parts = _AUTHORITY.fullmatch(authority)
    return parts["v6"] or parts["host"] if parts else ""
