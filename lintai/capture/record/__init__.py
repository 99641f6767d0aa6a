"""Reduces a turn to the record that is stored: redacted, and bounded in size.

Start with `make_record` in `turn_record.py`. It takes the user's words from `request.py`, the
agent's from `answer.py`, the commits, failures and tickets from `facts.py`, and file names from
`paths.py`. `exposed_secrets.py`, `earlier_secrets.py` and `forgotten_text.py` find the text that
must be hidden because of what happened elsewhere in the turn or the conversation. The event factory
then adds git's state (`stamps.py`) and the rules that the user stated (`typed_rules.py`).
"""
