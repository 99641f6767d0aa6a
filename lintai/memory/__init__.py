"""The operations on a project's memory that commands, hooks and servers share.

Read `service.py` first. A `MemoryService` is the context of one request: a store, a client, the
settings, the scope and a deadline. It has the core operations: the on/off switches, saving a note,
pinning, superseding, importing, searching and reading one memory. A write appends events to the
log, and a read queries the projections.

`MemoryService` is not a facade for the whole package. Callers import the other features directly,
and most of these take the service as their first argument:

- `forgetting/` erases memories, and `maintenance.py` runs the cleanup that is due.
- `rules/` manages the user's standing rules.
- `agent/` implements the `memory.*` MCP tools.
- `transfer/` exports, restores and recovers a log.
- `workspace/` searches the project's own files.
- `status.py`, `lookup.py`, `why.py`, `inspection.py` and `json_views.py` build JSON answers.
- `error_reporting.py` turns exceptions into messages for the user.
"""
