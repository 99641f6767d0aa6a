"""The load generator of `metrics.http_api`. It reads a plan on stdin and prints its timings.

Each client is one connection that sends its next request when it has the answer to the last. It
speaks HTTP itself, because a client library would take more of the machine than the server does.
"""

import json
import re
import selectors
import socket
import sys
import time
from collections.abc import Iterator
from itertools import count, cycle
from typing import Any

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Client:
    def __init__(self, name: str, port: int, route: str, bodies: list[dict[str, Any]]) -> None:
        self.route = route
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._requests = self._encoded(name, bodies)
        self._received = b""
        self._sent_at = 0.0

    def send(self) -> None:
        request = next(self._requests)
        self._received, self._sent_at = b"", time.perf_counter()
        self.socket.sendall(request)

    def receive(self) -> float | None:
        """Reads from the socket.

        Returns the response time in seconds once the answer is complete.
        """
        if not (chunk := self.socket.recv(1 << 20)):
            raise SystemExit("The server closed a connection.")
        self._received += chunk
        head, gap, body = self._received.partition(b"\r\n\r\n")
        if not gap or not (length := _LENGTH.search(head)) or len(body) < int(length[1]):
            return None
        if not head.startswith(b"HTTP/1.1 200") or body == b'{"data":[]}':
            raise SystemExit(f"{self.route} answered {self._received[:300]!r}")
        return time.perf_counter() - self._sent_at

    def _encoded(self, name: str, bodies: list[dict[str, Any]]) -> Iterator[bytes]:
        for number, body in zip(count(), cycle(bodies)):
            own = {"request_id": f"{name}-{number}"} if self.route == "/add" else {}
            text = json.dumps(body | own).encode()
            head = f"POST {self.route} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(text)}"
            yield f"{head}\r\nContent-Type: application/json\r\n\r\n".encode() + text


def main() -> None:
    plan, selector = json.load(sys.stdin), selectors.DefaultSelector()
    seconds: dict[str, list[float]] = {}
    for number, (route, bodies) in enumerate(plan["clients"]):
        client = Client(f"{time.time_ns()}-{number}", plan["port"], route, bodies)
        selector.register(client.socket, selectors.EVENT_READ, client)
        seconds[route] = []
        client.send()
    end = time.perf_counter() + plan["seconds"]
    while (left := end - time.perf_counter()) > 0:
        for key, _ in selector.select(left):
            if (took := key.data.receive()) is not None:
                seconds[key.data.route].append(took)
                key.data.send()
    json.dump(seconds, sys.stdout)


if __name__ == "__main__":
    main()
