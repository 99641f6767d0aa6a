"""`lintai http`: one route for each operation of `lintai.tenants`.

An asyncio loop accepts requests and submits them to the engine's thread. When searches queue up or
the store is large, `search_pool.py` also sends searches to child processes (`search_worker.py`).
Read `routes.py` first.

1. A request's access is checked, then its size, and only then is its body read and validated.
2. No web page can reach a server that has no token.
3. Users' text and identifiers appear in no log line and no metric.
"""
