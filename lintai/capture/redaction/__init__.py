"""Finds secrets in text and replaces them with a mask.

Start with `Redactor` in `redactor.py`, which combines four ways to recognise a secret:

- By a rule (`pattern.py`), which `scan.py` runs. Rules match a vendor's prefix (`vendors.py`), a
  label (`labelled.py`) or a position in a command or call (`positions.py`).
- By looking random, or like a card number (`looks.py`).
- By the markers around a private key or a `<private>` block (`multiline.py`).
- By repeating a secret that was found elsewhere in the conversation (`repeats.py`).

Every rule follows three principles:

1. Its pattern is tried only where one of its hints occurs, so ordinary prose costs a few scans.
2. Its pattern reads a bounded stretch, or one that no later try reads again, so time is linear.
3. Its pattern only locates a value. `values.py` decides whether that value is a secret.
"""
