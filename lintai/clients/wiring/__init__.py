"""Wiring a client to lintai, and taking that back.

1. Everything is planned before anything is written, so an error leaves all files as they were.
2. Only entries that run our own commands are changed or removed.
"""
