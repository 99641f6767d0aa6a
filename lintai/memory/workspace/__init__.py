"""Searching the project's own documents and code.

1. The index is a cache of one checkout. It is no projection, and deleting it loses nothing.
2. It holds paths and the hashes of redacted terms. What a result shows is read from the file.
3. Every search first compares the index with the tree, so nothing has to watch the tree.
4. Any process may index, one short transaction at a time. There is no other lock.
"""
