"""From recordings' files to a report on what memory saved.

1. It runs on a bare Python: nothing here may import more than the standard library.
2. What is not known is None, and so is every sum, median or difference that it enters.
3. Only a run that is complete and did not fail enters a median or a difference.
4. A report holds no prompt, answer or memory, since forgetting could not reach it there.
"""
