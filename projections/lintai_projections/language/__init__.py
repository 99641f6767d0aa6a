"""Pure functions on text, shared by the folds and by recall.

`passages.py` cuts a document into passages, and `terms.py` turns a passage into index terms.
`patterns.py` compiles regular expressions on first use, for capture too.
"""
