"""File views: Markdown pages and recordings, written for people and other programs to read.

They are written from the rows after a fold, and can always be written again. Start with
`file_views.py`.
"""
