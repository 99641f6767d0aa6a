"""The Python library: `SyncMemory`, and `Memory`, which runs the same calls on worker threads.

Each call is encoded as the body of an HTTP request. `http_backend.py` sends that body to a server,
and `embedded_backend.py` hands it to an engine (`lintai.tenants`) in this process. So both
validate, refuse and answer in the same way. Read `synchronous.py` first.
"""
