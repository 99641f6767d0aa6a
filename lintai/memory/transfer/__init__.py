"""Moves memory between stores as a file of events, and recovers a damaged log from its copy.

Read `export.py` first, then `restore.py`. docs/reference/formats.md specifies the format.

1. Events that matter only on this node are not exported: switches, cursors, hook events and
   erasures by age.
2. A file is never trusted. All of it is validated before any of it is stored.
3. Events keep their ids, so a restore merges, and restoring twice changes nothing.
"""
