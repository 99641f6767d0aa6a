"""Parses a request's `filters` into a tree of conditions. Nothing here reads the store."""

from collections.abc import Iterator
from typing import Any, Literal, NoReturn

from msgspec import Struct

from lintai.base.errors import Refused
from lintai.base.text import one_row, printable

Path = tuple[str, ...]

MAX_CONDITIONS = 100
MAX_CHOICES = 10_000
ORDERINGS = ("gt", "gte", "lt", "lte")
OPERATORS = ("eq", "ne", "in", "nin", *ORDERINGS, "contains", "icontains", "exists")
# Under this key, every key is a field's name, even if it is spelt like an operator.
FIELDS = "$fields"
_NEGATED = {"ne": "eq", "nin": "in"}


class Condition(Struct, frozen=True):
    path: Path
    operator: str  # "object", or one of `OPERATORS` other than `ne` and `nin`.
    operand: Any = None


class Group(Struct, frozen=True):
    needs: Literal["all", "any", "none"]
    members: list["Filter"]


Filter = Condition | Group
_GROUPS: dict[str, Literal["all", "any", "none"]] = {"AND": "all", "OR": "any", "NOT": "none"}


def parse_filters(filters: dict[str, Any]) -> Filter:
    tree = _clauses(filters, "filters")
    if sum(1 for _ in conditions(tree)) > MAX_CONDITIONS:
        _refuse("filters", f"More than {MAX_CONDITIONS} conditions. Use `in` for many values.")
    return tree


def conditions(tree: Filter) -> Iterator[Condition]:
    if isinstance(tree, Condition):
        yield tree
    else:
        for member in tree.members:
            yield from conditions(member)


def _clauses(filters: dict[str, Any], field: str) -> Group:
    members: list[Filter] = []
    for key, wanted in filters.items():
        at = f"{field}.{key}"
        if key in _GROUPS:
            members.append(Group(_GROUPS[key], _listed(wanted, at)))
        elif key == "user_id":
            _refuse(at, "A filter cannot choose the user. Give `user_id` beside `filters`.")
        elif key.startswith("$"):
            _refuse(at, "Expected a field's name, `AND`, `OR` or `NOT`.")
        else:
            members.append(_of_value((key,), wanted, at))
    return Group("all", members)


def _listed(wanted: Any, field: str) -> list[Filter]:
    # An empty filter would match every memory, which a deletion must never do by accident.
    if not (isinstance(wanted, list) and wanted and all(isinstance(w, dict) and w for w in wanted)):
        _refuse(field, "Expected a list of filters, none of them empty.")
    return [_clauses(each, f"{field}[{index}]") for index, each in enumerate(wanted)]


def _of_value(path: Path, wanted: Any, field: str) -> Filter:
    if not isinstance(wanted, dict):
        return Condition(path, "eq", wanted)
    if any(key.startswith("$") or key in OPERATORS for key in wanted):
        tests = [_test(path, key, operand, f"{field}.{key}") for key, operand in wanted.items()]
        return Group("all", tests)
    return _of_fields(path, wanted, field)


def _of_fields(path: Path, wanted: dict[str, Any], field: str) -> Filter:
    inner = [_of_value((*path, key), own, f"{field}.{key}") for key, own in wanted.items()]
    return Group("all", [Condition(path, "object"), *inner])


def _test(path: Path, key: str, operand: Any, field: str) -> Filter:
    operator = key.removeprefix("$")
    if key == FIELDS:
        if not isinstance(operand, dict):
            _refuse(field, "Expected an object.")
        return _of_fields(path, operand, field)
    if operator not in OPERATORS:
        _refuse(field, f"Unknown operator. Use one of {', '.join(OPERATORS)}.")
    if operator in ("in", "nin") and not (
        isinstance(operand, list) and len(operand) <= MAX_CHOICES
    ):
        _refuse(field, f"Expected a list of up to {MAX_CHOICES:,} values.")
    if operator in ORDERINGS and type(operand) not in (int, float, str):
        _refuse(field, "Expected a number or a string.")
    if operator == "icontains" and not isinstance(operand, str):
        _refuse(field, "Expected a string.")
    if operator == "exists" and not isinstance(operand, bool):
        _refuse(field, "Expected true or false.")
    condition = Condition(path, _NEGATED.get(operator, operator), operand)
    return Group("none", [condition]) if operator in _NEGATED else condition


def _refuse(field: str, cause: str) -> NoReturn:
    shown = one_row(printable(field), 80)
    raise Refused(f"{shown}: {cause}", shown)
