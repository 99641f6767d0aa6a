"""Memory for many users in one store: what the HTTP API serves and the library embeds.

1. A user is a scope. Nothing that another user stores, or when, bears on an answer.
2. A write is answered once it is durable and folded, so that no search has to wait for one.
3. Every write can be repeated, and a repeat changes nothing.
4. One thread owns the store. Others check and redact a request, and hand it over.
"""
