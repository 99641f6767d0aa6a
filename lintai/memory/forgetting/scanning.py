"""Searches files for texts, in a process of its own.

Closing a file releases all of a process's locks on it, also those that SQLite holds for another
thread. A server that read its own log as a plain file could therefore damage it.
"""

import marshal
import subprocess
import sys
from contextlib import suppress

BLOCK_BYTES = 4_000_000


def scan(paths: list[str], samples: set[bytes]) -> list[set[bytes]]:
    """Returns the samples that each file contains. The samples must be in lower case."""
    command = [sys.executable, "-I", "-S", __file__]
    done = subprocess.run(command, input=marshal.dumps((paths, samples)), capture_output=True)
    if done.returncode:
        cause = done.stderr.decode()[-200:].strip() or "Its process crashed or was killed."
        raise OSError(f"The last check, for traces in the files, did not finish. {cause}")
    return list(marshal.loads(done.stdout))


def _samples_in(path: str, samples: set[bytes]) -> set[bytes]:
    found: set[bytes] = set()
    overlap = max(map(len, samples), default=0)
    with suppress(FileNotFoundError), open(path, "rb") as file:
        text = b""
        while samples - found and (block := file.read(BLOCK_BYTES)):
            text = text[-overlap:] + block.lower()
            found |= {sample for sample in samples - found if sample in text}
    return found


if __name__ == "__main__":
    given, wanted = marshal.load(sys.stdin.buffer)
    marshal.dump([_samples_in(each, wanted) for each in given], sys.stdout.buffer)
