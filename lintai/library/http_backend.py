"""The backend that sends each call to a `lintai http` server."""

import os
import time
from functools import partial
from typing import Any

import httpx2
import msgspec

from lintai.base.errors import LintaiError, MemoryUnavailable, Refused, RequestConflict
from lintai.tenants.checking import too_large
from lintai.tenants.schemas import MAX_BODY_BYTES, OPERATIONS, Problem

# Seconds before the second and third attempt, or longer if the server asks. Every request is safe
# to repeat.
PAUSES = (0.1, 0.5)
RETRIED_STATUSES = (408, 429, 502, 503, 504)


class Remote:
    def __init__(self, url: str, token: str | None) -> None:
        if token and not token.strip().isprintable():
            raise LintaiError("The token has control characters. Give the server's token.")
        headers = {b"Content-Type": b"application/json"}
        headers |= {b"X-Api-Key": token.strip().encode()} if token else {}
        # Users' text goes to this server, and not to a proxy that the environment names.
        self._new_client = partial(httpx2.Client, base_url=url, headers=headers, trust_env=False)
        self._is_closed = False
        try:
            self._clients = {os.getpid(): self._new_client()}
        except httpx2.InvalidURL:  # Its message may quote a part of a password.
            raise LintaiError("Bad URL. Write it like http://127.0.0.1:8080.") from None
        base = self._client.base_url
        self._server = f"{base.scheme}://{base.netloc.decode()}"  # Without any password.

    def call(self, operation: str, body: bytes, timeout: float) -> Any:
        if self._is_closed:
            raise LintaiError("This memory is closed. Open it again.")
        if len(body) > MAX_BODY_BYTES:
            raise too_large()
        deadline = time.monotonic() + timeout
        for pause in (*PAUSES, timeout):
            try:
                left = max(deadline - time.monotonic(), 0.001)
                response = self._client.post(operation, content=body, timeout=left)
            except httpx2.RequestError as error:
                cause = f"{self._server} cannot be reached ({type(error).__name__}). Is it running?"
            else:
                if response.status_code not in RETRIED_STATUSES:
                    return self._answer(operation, response)
                cause, asked = (
                    self._problem(response).detail,
                    response.headers.get("Retry-After", ""),
                )
                pause = max(pause, int(asked) if asked.isdecimal() else 0)
            if time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise MemoryUnavailable(cause)

    def close(self) -> None:
        self._is_closed = True
        if client := self._clients.get(os.getpid()):
            client.close()

    @property
    def _client(self) -> httpx2.Client:
        """Returns this process's client. After a fork, a shared connection could mix up answers."""
        pid = os.getpid()
        return self._clients.get(pid) or self._clients.setdefault(pid, self._new_client())

    def _answer(self, operation: str, response: httpx2.Response) -> Any:
        if (status := response.status_code) != 200:
            problem = self._problem(response)
            kind = RequestConflict if status == 409 else Refused
            raise kind(problem.detail, problem.field or "", status)
        try:
            return msgspec.json.decode(response.content, type=OPERATIONS[operation].answer)
        except msgspec.DecodeError:
            raise LintaiError(f"{self._server} is not a lintai server. Check the URL.") from None

    def _problem(self, response: httpx2.Response) -> Problem:
        try:
            return msgspec.json.decode(response.content, type=Problem)
        except msgspec.DecodeError:
            return Problem(f"{self._server} answered with status {response.status_code}.")
