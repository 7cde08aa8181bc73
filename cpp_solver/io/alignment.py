"""Match the rows of a matrix with its columns by name."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.matrices import fills_lower_half
from cpp_solver.io.names import is_counter, require_distinct

Names = Sequence[Hashable]


def loose(name: Hashable) -> str:
    """A name without what retyping changes, or R, which makes `X007` and `New.York` of headers."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"^x(?=\d)|[\W_]", "", text)


def share_names(rows: Names, columns: Names) -> bool:
    """Whether at least half of the names on the shorter side are on the other too."""
    shared = set(rows) if rows == columns else set(map(loose, rows)) & set(map(loose, columns))
    return 2 * len(shared) >= max(1, min(len(rows), len(columns)))


def align(values: Floats, rows: Names, columns: Names) -> tuple[Floats, Names]:
    """The matrix with its columns in the order of its rows, and the names of the items."""
    require_distinct(rows, "rows")
    require_distinct(columns, "columns")
    row_keys, column_keys = _keys(rows, columns)
    if row_keys == column_keys:
        return values, rows
    if set(row_keys) == set(column_keys):
        position = {key: index for index, key in enumerate(column_keys)}
        return values.take([position[key] for key in row_keys], axis=1), rows
    if len(rows) == len(columns):
        # A triangle without its diagonal needs no row for one item and no column for another.
        if row_keys[:-1] == column_keys[1:] and fills_lower_half(values):
            return np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan), [columns[0], *rows]
        if row_keys[1:] == column_keys[:-1] and fills_lower_half(values.T):
            return np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan), [*rows, columns[-1]]
        if is_counter(columns) or is_counter(rows) or set(row_keys).isdisjoint(column_keys):
            return values, columns if is_counter(rows) and not is_counter(columns) else rows
    faults = [
        f"the {side} {name!r} has no {other_side} of that name"
        for side, other_side, names, keys, known in (
            ("row", "column", rows, row_keys, set(column_keys)),
            ("column", "row", columns, column_keys, set(row_keys)),
        )
        for name in [x for x, key in zip(names, keys, strict=True) if key not in known][:1]
    ]
    raise InputError(" and ".join(faults) + ". If the rows are points, give a metric (--metric)")


def _keys(rows: Names, columns: Names) -> tuple[list[Hashable], list[Hashable]]:
    """What to match on: the names themselves, unless only their loose forms can match."""
    if set(rows) != set(columns):
        row_keys: list[Hashable] = [loose(name) for name in rows]
        column_keys: list[Hashable] = [loose(name) for name in columns]
        if len(set(row_keys)) == len(rows) and len(set(column_keys)) == len(columns):
            return row_keys, column_keys
    return list(rows), list(columns)
