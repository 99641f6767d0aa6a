"""Splits a test's similar cases between `tools/test` and `tools/test --all`."""

import pytest


def first(count, values):
    """Returns all values for `parametrize`, with those after the first `count` marked as slow."""
    values = list(values)
    return [*values[:count], *(pytest.param(v, marks=pytest.mark.slow) for v in values[count:])]
