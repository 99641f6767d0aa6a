"""Plain functions on text, shared by the folds and by recall."""
