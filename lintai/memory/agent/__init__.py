"""Implements the `memory.*` tools, with which an agent stores and reads memory deliberately.

Read `episodes.py` first: it stores observations, decisions and edits. `working_notes.py` is the
scratchpad, `hits.py` searches, and `overview.py` describes the store. Nothing here depends on MCP.

1. A write is one append to the log, and is durable before the tool answers.
2. Every field has a size limit and is redacted before it is stored. Input that is too large, or
   that cannot be redacted, is refused.
"""
