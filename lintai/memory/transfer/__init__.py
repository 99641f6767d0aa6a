"""Moving memory between stores, as a file of events. docs/export.md states the format.

1. What only this node needs stays behind: switches, cursors, hooks' events, its age limits.
2. A file is trusted in nothing. All of it is checked before any of it is stored.
3. Events keep their ids, so restoring merges, and a repeat changes nothing.
"""
