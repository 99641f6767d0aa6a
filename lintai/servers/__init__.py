"""lintai's three servers. Each runs only as long as the command that started it.

`mcp/` serves a project's memory to an agent over standard input and output. `ui/` shows the same
memory in a browser. `http/` serves an application's many users (see `lintai.tenants`). The last two
run on uvicorn through `serving.py`. Start with the `__init__.py` of the server that you need.
"""
