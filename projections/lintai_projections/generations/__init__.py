"""Keeps the projections up to date with the log, and replaces them when necessary.

A generation is one complete set of projections in a folder of its own. A rebuild or a purge builds
a new generation beside the live one and then switches to it. Start with `runner.py`.
`prompt_reader.py` decides what a hook or a search tool reads while the live one is behind.
"""
