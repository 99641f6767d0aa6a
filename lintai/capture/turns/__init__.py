"""Groups a transcript's entries into turns, and classifies the text in them.

Start with `turn_reader.py`, which reads rows and yields a `Turn` (`turn.py`) for each prompt. As
entries arrive, `tool_effects.py` collects what the tool calls did. `prompt_parts.py` and
`pastes.py` separate the user's own words from the rest of a prompt, and `narration.py` separates
the agent's findings from its announcements. `own_use.py` and `own_commands.py` recognise uses of
lintai itself. A `Turn` is not redacted and is never stored; `record/` makes the stored form.
"""
