"""uvicorn's HTTP protocol, with the limits on headers that it lacks."""

import asyncio
import json

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

# This includes the request line. Browsers also send the cookies of every other server on localhost.
MAX_HEADER_BYTES = 64 << 10
HEADER_SECONDS = 10


class LimitedProtocol(HttpToolsProtocol):
    """A timer runs whenever a client has connected or sent data, but no request is being served."""

    _timer: asyncio.TimerHandle | None = None
    # Bytes since the headers ended or body data last came, so trailers count too.
    _header_bytes = 0
    _has_begun = False  # Some of a request's headers have come, but not all.
    _is_refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not self._is_refused and not self.transport.is_closing():
            if not (room := MAX_HEADER_BYTES - self._header_bytes):
                self._refuse(431, f"The headers are larger than {MAX_HEADER_BYTES:,} bytes.")
                break
            piece, data = data[:room], data[room:]
            self._header_bytes += len(piece)
            super().data_received(piece)
        if not self._is_serving():
            self._start_timer()

    def on_message_begin(self) -> None:
        self._has_begun = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes, self._has_begun = 0, False
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def _is_serving(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _start_timer(self) -> None:
        self._timer = self._timer or self.loop.call_later(HEADER_SECONDS, self._time_out)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _time_out(self) -> None:
        if self._has_begun and not self._is_refused:
            self._refuse(408, f"The headers did not arrive within {HEADER_SECONDS} seconds.")
        self.transport.close()

    def _refuse(self, status: int, detail: str) -> None:
        """Sends an error.

        The timer closes later, since closing with unread data can lose the reply.
        """
        self._is_refused = True
        if self._is_serving():  # An error sent now would be mixed into the response in progress.
            self.transport.close()
            return
        body = json.dumps({"detail": detail, "field": None})
        head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(STATUS_LINE[status] + f"{head}\r\n\r\n{body}".encode())
