"""Ranks a scope's memories for a query. Read `ranker.py` first.

`query.py` turns the text into weighted terms, dates and names. `candidates.py` fetches likely
memories from the indexes, and `signals.py` measures each (BM25, vector similarity, recency and
more). The score is the weighted sum of those signals. `order.py` then replaces superseded memories
with their successors, and puts a later statement on the same subject first.
"""
