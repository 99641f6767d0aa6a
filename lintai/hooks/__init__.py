"""What a hook does, for every client.

A client runs `lintai-hook` (`lintai/relay.py`), which passes the payload to `handler.handle`. Read
`handler.py` first: it lists the five steps. `capturing.py` (with `reading.py`) and
`recalling.py` are the two large ones, and `notices.py` words the line that the user sees.

The handler runs in one of two places. A warm hook is answered by the project's MCP server
(`warm.py`), which has everything loaded. A cold hook has no server, so the relay starts a child
process (`cold.py`). At the same log position both give the same answer.
"""
