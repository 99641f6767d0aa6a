"""The shared code with which adapters add lintai to a client's settings and remove it again.

Each adapter's `wiring.py` implements `interface.Wiring` with the helpers here: for hook entries,
the MCP server entry, the guidance block and slash commands. Read `interface.py` first. Two rules
apply throughout:

1. A `Wiring` only returns a plan, and `lintai.setup` writes it. An error during planning therefore
   leaves every file as it was.
2. Only entries that run lintai's commands are changed or removed. Names in the code call these
   entries "ours".
"""
