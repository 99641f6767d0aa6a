"""`lintai ui`: a project's memory in the browser, for as long as the command runs.

1. Only the launch's own address opens it. `guard.py` sees every request and every answer.
2. Stored text stays text: templates escape it, and only `prose.py` turns it into markup.
3. A page is a plain function of a `Visit`. One runs at a time, and only a POST writes.
4. The browser is given no memory to keep: no cached page, and no stored text in a title.
"""
