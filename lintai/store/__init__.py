"""A project's store: the folder with its log, the log's backup copy and the projections.

Read `project_store.py` first: `Store` creates and opens the store, after `trust.py` has checked the
folder. The store is `.git/lintai/` in a repository, and `.lint-ai/` elsewhere. `storage.py` selects
a shared log, and `view_folder.py` decides where the Markdown files and recordings go.

These rules keep the memory safe through damage, upgrades and new clones:

1. The copy (`log_copy.py`) is itself a log, and rows are only added at its end. No write depends on
   the copy, and a hook updates it only after answering.
2. An old log or copy is deleted only after the store's log has all of its events.
3. Forgotten text is erased from the copy too.
4. The store's lock is held whenever the copy is open or a log file is replaced.
5. The ids of forgotten and skipped turns are also saved outside the project (`kept_out.py`).
"""
