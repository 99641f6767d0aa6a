"""Waits for a state, so that no test has to guess how long something takes."""

import time

from lintai.base import times

# Only a test that fails waits this long, so it leaves room for a busy machine.
TIMEOUT_SECONDS = 120


def eventually(probe):
    """Calls `probe` until it returns a true value, and returns that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := probe()):
        assert time.monotonic() < deadline, f"It did not happen in {TIMEOUT_SECONDS} seconds."
        time.sleep(0.02)
    return found


def next_millisecond():
    """lintai stores times in whole milliseconds, so two steps need a tick between them."""
    later = times.now() + 2  # A time that was rounded may be one ahead of the clock.
    while times.now() < later:
        time.sleep(0.001)
