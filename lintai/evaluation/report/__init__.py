"""Builds a report on what memory saved, from the files of recordings.

Start with `build.py`. It reads each recording (`recording_reader.py`), measures it
(`efficiency.py`), judges its result (`quality.py`), and groups the runs into arms to compare
(`arms.py`). The report is a JSON object, which `terminal.py` renders as text and `page.py` as HTML.

1. This package runs on a bare Python, so it may not import any third-party library.
2. An unknown value is None, and so is every sum, median or difference that includes it.
3. Medians and differences use only the runs that are complete and did not fail.
4. A report contains no prompt, answer or memory text, because an erasure could not reach it.
"""
