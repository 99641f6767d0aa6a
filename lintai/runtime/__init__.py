"""The async runtime that the MCP, HTTP and browser servers and the library share.

A `Runtime` (`task_group.py`) is one anyio task group. A server runs inside it, and starts there
whatever must go on between requests. When the server ends, all of that is cancelled together.

1. The event loop never touches a store. That happens on threads, or through aiosqlite.
2. Long work runs in a worker process (`workers.py`), where it can neither slow answers nor grow
   the server. `maintainer.py` does that with maintenance, such as a purge or a large fold.
3. `replicator.py` follows a shared log.
"""
