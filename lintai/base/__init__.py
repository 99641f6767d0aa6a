"""The lowest layer: small helpers that import nothing from the rest of `lintai`.

Read `project.py` and `locate.py` first: they find the project and the store for a folder.
`settings.py` reads the user's settings, `git.py` queries a checkout, and `file_edits.py` changes
the user's files safely. The other modules handle text, times, errors and child processes.

Every hook imports this file, `locate.py` and `hook_protocol.py`. Add no imports to these three.
"""
