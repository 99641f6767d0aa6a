"""One module for each page: what it reads, and what its forms do.

A page function takes a `Visit` and returns a `View`, which names a file in `templates/`. A form's
function usually returns the address to redirect to. `timeline.py` is the home page; read it first.
"""
