"""`lintai ui`: shows a project's memory in the browser for as long as the command runs.

`routes.py` maps each address to a function in `pages/`; read it first. The function takes a `Visit`
(one request) and returns a `View`, which `rendering.py` turns into HTML. `Site` has the state that
lasts between requests. `catalog.py` groups all conversations into the timeline's pieces of work.

1. Only the address printed at launch works. `guard.py` sees every request and response.
2. Stored text stays text: templates escape it, and only `safe_markdown.py` makes markup of it.
3. One page function runs at a time, and only a POST writes.
4. The browser keeps no memories: pages are not cached, and titles contain no stored text.
"""
