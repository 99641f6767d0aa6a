"""Extracts facts from the shell commands that an agent ran, and from their output.

Nothing is executed. Start with `splitting.py`, which splits a command line into steps of one
program each; `programs.py` classifies a step. From the steps and the output, `runs.py` collects
failures and their fixes (quoting `error_lines.py`), `commits.py` collects commits, and
`trackers.py` collects pull requests and tickets. `written_text.py` removes file contents from a
command line, for recordings.
"""
