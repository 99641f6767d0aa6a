"""Finds and reads recordings, and promotes their turns to memories.

Start with `recorded_sessions.py`, which loads a recording as a `Session`. `step_rows.py` formats
its steps for display, and `promotion.py` makes memories of its turns. Recordings are read from the
log, so it does no harm if their files are missing or out of date.
"""
