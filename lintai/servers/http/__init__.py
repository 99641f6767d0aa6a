"""`lintai http`: the operations of `lintai.tenants`, each as a route.

1. A request is let in, then measured, then read, then checked. Each step refuses before the next.
2. No web page can reach a server that has no token.
3. Users' text and identifiers appear in no log line and no metric.
"""
