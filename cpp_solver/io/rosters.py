"""Tables by item name, whose columns the rules may name."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import Hints
from cpp_solver.io.formats.by_item import (
    ITEM_TITLES,
    Items,
    item_column,
    known_names,
    naming,
    side_grid,
)
from cpp_solver.io.formats.headers import split_header
from cpp_solver.io.formats.points import read_points
from cpp_solver.io.formats.trimming import trim
from cpp_solver.io.names import composed, require_distinct, unknown
from cpp_solver.io.preparing import table_of
from cpp_solver.io.table import NAMES, Kind, Table


def roster(source: Any, names: Items = (), not_names: Sequence[object] = ()) -> Table:
    """The table in a file, a Dataset, a DataFrame or a mapping of columns.

    With `names`, the rows of these items in this order. Other rows are passed over.
    `not_names` are columns that name other items, such as each pupil's friend.
    """
    names, barred = list(names), [str(title).lower() for title in not_names]
    if isinstance(source, str | os.PathLike):
        with naming(source):
            titles, body = split_header(grid := trim(side_grid(source)), header=True)
            hints = Hints(header=True)
            if names:
                title = titles[item_column(body, titles, known_names(names), (), barred)]
                hints = Hints(header=True, name_column=title, totals=False)
            return roster(read_points(grid, hints), names, barred)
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
        table = _named_by_column(table, names, barred)
    for column in table.columns:
        if column.role == NAMES and column.title.lower() in barred:
            raise InputError(
                f"the column {column.title!r} was taken to name the items. Title theirs 'name'"
            )
    require_distinct(table.names, "rows")
    row_of = {composed(str(name)): row for row, name in enumerate(table.names)}
    for name in names:
        if composed(str(name)) not in row_of:
            raise unknown("row of attributes for the item", name, table.names)
    return table.select([row_of[composed(str(name))] for name in names], names) if names else table


def _named_by_column(table: Table, names: list[Any], barred: Sequence[str]) -> Table:
    """A frame whose index only numbers the rows has its names in a column, or is in their order."""
    n, wanted = len(table.names), set(map(str, names))
    columns = [column for column in table.columns if column.title.lower() not in barred]
    titled = [column for column in columns if column.title.lower() in ITEM_TITLES]
    texts = [c for c in (columns if names else columns[:1]) if c.kind is Kind.NOMINAL]
    is_indexed = set(table.names) == set(names)
    texts = [] if is_indexed else texts
    for column in titled + texts:
        if len(cells := set(map(str, column.cells))) == n and cells >= wanted:
            if is_indexed and [*map(str, table.names)] != [*map(str, column.cells)]:
                raise InputError(
                    f"both the index and the column {column.title!r} of the attributes name the "
                    f"items, in different orders. Use set_index({column.title!r}), or drop it"
                )
            return replace(table, names=column.cells)
    is_unnamed = all(wanted.isdisjoint(map(str, column.cells)) for column in texts)
    is_in_order = 0 < len(names) == n and table.names == list(range(n)) and is_unnamed
    return replace(table, names=names) if is_in_order and isinstance(names[0], str) else table
