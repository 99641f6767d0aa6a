"""The SQL for a table stays in the package that owns the table."""

import ast
import re
from contextlib import closing
from pathlib import Path

import pytest

from lintai_projections.read_model import ReadModel

ROOT = Path(__file__).parents[2]
LOG_TABLES = ["events", "bodies", "shared"]


def tables_named_in(folder, tables):
    sql = re.compile(rf"\b(?:FROM|JOIN|INTO|UPDATE)\s+({'|'.join(tables)})\b")
    return {
        (str(path.relative_to(ROOT)), table)
        for path in (ROOT / folder).rglob("*.py")
        if sql.search(source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for table in sql.findall(node.value)
    }


def test_only_the_projections_hold_sql_for_their_tables(tmp_path):
    with closing(ReadModel(tmp_path, create=True)) as read_model:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        tables = [name for (name,) in read_model.db.execute(query)]
    assert tables_named_in("projections/lintai_projections", tables)
    assert tables_named_in("lintai", tables) == set()


@pytest.mark.parametrize("folder", ["lintai", "projections/lintai_projections"])
def test_only_the_events_package_holds_sql_for_the_log(folder):
    assert tables_named_in("events/lintai_events", LOG_TABLES)
    assert tables_named_in(folder, LOG_TABLES) == set()
