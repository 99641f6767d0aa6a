"""Finding secrets in text.

1. A pattern is tried only where one of its hints stands, so ordinary prose costs a few scans.
2. A pattern reads a bounded stretch, or one that no later try reads again: time is linear.
3. Patterns say where a value stands. Whether it is a secret is judged in `values.py`.
"""
