"""The fault harness: eight real processes work on one store while faults are injected.

1. `workers` and `clients` drive the installed commands, and record acknowledged writes and
   deletions in a `Book`.
2. `scenarios` and `routes` inject the faults. They end only processes that the harness started.
3. `audit` compares the store with the book, and prints one line for each broken guarantee.

Read `__main__.py` first. A seed fixes each worker's choices, but not how the processes interleave.
The harness needs Linux.
"""
