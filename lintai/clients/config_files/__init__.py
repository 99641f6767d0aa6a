"""Edits the user's configuration files without disturbing their layout or comments.

There is one module for each kind of file: JSON settings (`json_file.py`, which is the one to read
first), TOML settings, a marked block in the user's Markdown, and a file that lintai writes whole.
None of them writes to disk. Each returns a `base.file_edits.Edit` with the file's bytes before and
after.
"""
