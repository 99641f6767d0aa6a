"""Starts and stops real MCP servers, each forked from here so that Python's imports are paid once.

Usage: python -m tests.store.nursery COUNT QUERY. Prints how many results each server found.
"""

import itertools
import json
import os
import signal
import sys

import lintai.recall.search
import lintai.servers.mcp.stdio  # noqa: F401
from lintai.cli import app, main
from tests.support.server import HANDSHAKE, rpc


def search_once(query, ending):
    (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
    if not (server := os.fork()):
        os.dup2(its_input, 0)
        os.dup2(its_output, 1)
        os.close(requests)
        main(["mcp"])
    os.close(its_input)
    os.close(its_output)
    call = {"name": "search", "arguments": {"query": query, "corpus": "memory"}}
    script = rpc("initialize", HANDSHAKE, id=0) + rpc("notifications/initialized")
    os.write(requests, (script + rpc("tools/call", call, id=1)).encode())
    with open(replies) as lines:
        _greeting, reply = itertools.islice(lines, 2)
        if ending:
            os.kill(server, ending)
        os.close(requests)
        os.waitpid(server, 0)
    return len(json.loads(reply)["result"]["structuredContent"]["results"])


if __name__ == "__main__":
    app.load("mcp")
    endings = itertools.cycle((signal.SIGKILL, signal.SIGTERM, None))
    for ending in itertools.islice(endings, int(sys.argv[1])):
        print(search_once(sys.argv[2], ending), flush=True)
