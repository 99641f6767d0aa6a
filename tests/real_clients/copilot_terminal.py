"""A program that types lines into Copilot CLI in a terminal: `LINE... -- COMMAND...`.

It prints what the client drew. The first line is a prompt; a later one may be `/compact`, or the
answer to a question in the form `=TEXT`.
"""

import json
import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

# Keys that come at once are taken for a paste, in which Enter does not submit.
KEY_SECONDS = 0.7


def pauses():
    """How often the client has come to wait for its user, in all conversations."""
    count = 0
    for path in Path.home().glob(".copilot/session-state/*/events.jsonl"):
        for row in map(json.loads, path.read_text().split("\n")[:-1]):
            kind, data = row["type"], row["data"]
            count += kind == "session.compaction_complete"
            count += kind == "tool.execution_start" and data["toolName"] == "ask_user"
            count += kind == "hook.end" and data["hookType"] == "agentStop" and "agentId" not in row
    return count


def main():
    split = sys.argv.index("--")
    (first, *lines), command = sys.argv[1:split], sys.argv[split + 1 :]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (60, 200))
    seen, ends = pauses(), dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    client = subprocess.Popen([*command, "-i", first], **ends)

    def draw(seconds):
        deadline = time.monotonic() + seconds
        while select.select([screen], [], [], max(deadline - time.monotonic(), 0))[0]:
            with suppress(OSError):
                sys.stdout.write(os.read(screen, 65536).decode(errors="replace"))

    for line in [*lines, "/exit"]:
        while pauses() <= seen and client.poll() is None:
            draw(0.1)
        seen = pauses()
        for keys in (line.removeprefix("="), "\r"):
            draw(KEY_SECONDS)
            os.write(screen, keys.encode())
    while client.poll() is None:
        draw(0.1)
    sys.exit(client.returncode)


if __name__ == "__main__":
    main()
