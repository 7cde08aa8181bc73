"""Tables by item name, whose columns the rules may name."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.by_item import (
    ITEM_TITLES,
    Items,
    item_column,
    known_names,
    naming,
    side_grid,
)
from cpp_solver.io.formats.headers import split_header
from cpp_solver.io.formats.hints import Hints
from cpp_solver.io.formats.points import read_points
from cpp_solver.io.formats.trimming import trim
from cpp_solver.io.names import composed, require_distinct, unknown
from cpp_solver.io.preparing import table_of
from cpp_solver.io.table import Kind, Table


def roster(source: Any, names: Items = ()) -> Table:
    """The table in a file, a Dataset, a DataFrame or a mapping of columns.

    With `names`, the rows of these items in this order. Other rows are passed over.
    """
    names = list(names)
    if isinstance(source, str | os.PathLike):
        with naming(source):
            titles, body = split_header(grid := trim(side_grid(source)), header=True)
            hints = Hints(header=True)
            if names:
                column = titles[item_column(body, titles, known_names(names), ())]
                hints = Hints(header=True, name_column=column, totals=False)
            return roster(read_points(grid, hints), names)
    if isinstance(source, Mapping):
        import pandas as pd

        try:
            source = pd.DataFrame(source)
        except ValueError as error:
            raise InputError(f"the columns form no table: {error}") from None
    table = table_of(source)
    if table is None:
        raise InputError(
            "a rule names a column, but there is no table with columns. Give one as attributes "
            "(--attributes) or, if the file is one, read it with layout='points' (--input points)"
        )
    if hasattr(source, "iloc") and source.index.dtype.kind in "iu":
        table = _named_by_column(table, names)
    require_distinct(table.names, "rows")
    row_of = {composed(str(name)): row for row, name in enumerate(table.names)}
    for name in names:
        if composed(str(name)) not in row_of:
            raise unknown("row of attributes for the item", name, table.names)
    return table.select([row_of[composed(str(name))] for name in names], names) if names else table


def _named_by_column(table: Table, names: list[Any]) -> Table:
    """A frame whose index only numbers the rows has its names in a column, or is in their order."""
    for column in sorted(table.columns, key=lambda column: column.title.lower() not in ITEM_TITLES):
        cells = set(map(str, column.cells))
        is_text = column.kind is Kind.NOMINAL and (bool(names) or column is table.columns[0])
        may_name = column.title.lower() in ITEM_TITLES or is_text
        if may_name and len(cells) == len(table.names) and cells.issuperset(map(str, names)):
            return replace(table, names=column.cells)
    has_text_names = len(names) == len(table.names) and all(isinstance(x, str) for x in names)
    is_unnamed = not any(
        set(map(str, column.cells)) & set(names)
        for column in table.columns
        if column.kind is Kind.NOMINAL
    )
    return (
        replace(table, names=names)
        if has_text_names and is_unnamed and table.names == list(range(len(names)))
        else table
    )
