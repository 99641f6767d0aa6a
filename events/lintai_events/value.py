"""The base class of event bodies and of their parts."""

from msgspec import Struct


class Value(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A field that has its default is not stored, so a default must never be changed."""
