"""Memory for an application's many users, in one store. The HTTP API and the library use it.

A tenant is one user of that application. The public API says "user" and `user_id`, and so does the
class `User`. Each tenant has a scope of their own in the log.

The caller's thread validates a request (`checking.py`), redacts it (`event_bodies.py`) and submits
it to the `Engine`. The engine's one thread owns the store: it appends writes (`writing.py`), folds
them, and answers reads (`reading.py`), searching an in-memory index for each tenant. The runtime
(`lintai/runtime/`) purges deleted text from the files, and watches a shared log. `lintai http` may
also start processes that only search. Read `engine.py` first.

1. What another tenant stores, and when, never affects an answer.
2. A write is answered once it is durable and folded, so that no search has to wait for it.
3. Every write can be repeated, and a repeat changes nothing.
"""
