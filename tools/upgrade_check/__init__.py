"""Checks an upgrade in place, as a user would live it.

The last release fills a throw-away home. That home is then used twice in the same way: a copy of it
with the release, and the original after an upgrade of the same environment. Every answer must be
the same, except for added fields and the breaks that docs/changelog.md lists.

`user.py` has what the user does, and `__main__.py` compares the answers.
"""
