"""Decides what a hook injects into an agent's context, and writes it as a block of text.

There are three entry points: `prompt.py` for a prompt (read it first), `briefing.py` for the start
of a conversation and after a compaction, and `actions.py` after a tool call. Each builds items and
offers them to an `Injector`, which leaves out what the agent already has and adds the rest to a
`Block`. `hook_events.py` records the result in the log, without its text. `warm_up.py` is what an
idle server does in advance.
"""
