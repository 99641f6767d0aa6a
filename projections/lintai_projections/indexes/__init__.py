"""The text index and the vectors, which propose the candidates of a search.

Both are built from the `records` table after a fold. Each has a checkpoint of its own, so it may
lag behind the rows. Start with `text_index.py`.
"""
