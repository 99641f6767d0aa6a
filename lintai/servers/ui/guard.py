"""Decides which requests the server answers, and sets the browser's security headers.

The token is the first part of every path. It is not a cookie, because browsers would send a cookie
to every other server on this machine, whatever its port.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    # With `no-referrer`, browsers would also blank the Origin header of lintai's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# Any port is allowed, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?")


def new_token() -> str:
    return secrets.token_hex(16)


class Guard:
    def __init__(self, app: ASGIApp, token: str, ticket: str = "") -> None:
        """`ticket` redirects to the token once.

        It keeps the token off command lines, which `ps` shows.
        """
        self._app = app
        self._token = token
        self._ticket = ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._own_answer(scope) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        offered, slash, _ = scope["path"][1:].partition("/")
        if not _LOOPBACK.fullmatch(host):
            return _refusal("This page is served only as 127.0.0.1 or localhost.")
        is_read = scope["method"] in ("GET", "HEAD")
        if origin != f"http://{host}" and not (is_read and origin is None):
            return _refusal("Only lintai's own pages may send this request.")
        if _is_same(offered, self._ticket):
            self._ticket = ""
        elif not _is_same(offered, self._token):
            return _refusal("Open the address that `lintai ui` printed. It is new at each launch.")
        elif slash:
            return None
        return RedirectResponse(f"/{self._token}/", 303)


def _is_same(offered: str, secret: str) -> bool:
    return bool(secret) and offered.isascii() and secrets.compare_digest(offered, secret)


def _refusal(message: str) -> Response:
    return PlainTextResponse(f"{message}\n", 403)
