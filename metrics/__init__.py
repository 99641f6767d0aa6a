"""Benchmarks. Run each from the checkout, as `python -m metrics.<name> --help`.

Most benchmarks fill a throw-away project through lintai's own commands and print a Markdown table
for docs/reference/benchmarks.md. `bench.py` has that shared setup, so read it first. `datasets.py`
reads the public data sets, and `filler.py` generates turns for the speed benchmarks.
"""
