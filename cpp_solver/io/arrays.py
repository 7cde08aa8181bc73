"""NumPy arrays and nested lists as matrices, condensed vectors and tables of points."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import from_triangle
from cpp_solver.io.table import Table, table_of_numbers


def as_array(data: Any) -> NDArray[Any]:
    """The data as an array of one or two dimensions; the caller's own, if it is one."""
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(_ragged_fault(data)) from None
    if array.ndim == 0:
        raise InputError(
            f"the data is of type {type(data).__name__}. Give a matrix, a table of points, "
            "a DataFrame, a graph, or what cpp_solver.read(path) returns"
        )
    if array.ndim > 2:
        raise InputError(f"the data has the shape {array.shape}: more than two dimensions")
    if array.dtype.kind in "SU" and not isinstance(data, np.ndarray):
        return np.array(data, dtype=object)  # or NumPy makes text of the numbers too
    return array


def array_weights(array: NDArray[Any], first_name: int = 0) -> Dataset:
    """A square matrix, or SciPy's condensed form of one."""
    if array.ndim == 2 and array.shape[0] != array.shape[1]:
        raise InputError(
            f"the data has {array.shape[0]:,} rows and {array.shape[1]:,} columns, so is no "
            "square matrix. If its rows are points, give a metric (--metric), such as 'euclidean'"
        )
    if is_square := array.ndim == 2:
        require_dense_limit(len(array))
    if array.dtype.kind not in "biuf":
        array = _numbers(array)
    if array.ndim == 1:
        array = from_triangle(array) if len(array) else np.zeros((0, 0))
    names = range(first_name, first_name + len(array))
    return Dataset("matrix", names, matrix=array, directed=None if is_square else False)


def array_table(array: NDArray[Any], first_name: int = 0) -> Table:
    """The rows as points. A vector holds points on a line."""
    rows = array[:, None] if array.ndim == 1 else array
    names: Sequence[Hashable] = range(first_name, first_name + len(rows))
    titles = range(first_name, first_name + rows.shape[1])
    if rows.dtype.kind in "biuf":
        return table_of_numbers(rows.astype(np.float64, copy=False), names, titles)

    import pandas as pd

    from cpp_solver.io.frames import frame_table

    return frame_table(pd.DataFrame(array) if array.dtype.names else pd.DataFrame(rows))


def _numbers(array: NDArray[Any]) -> NDArray[np.float64]:
    numbers = np.empty(array.shape)
    for index, cell in np.ndenumerate(array.astype(object)):
        try:
            numbers[index] = np.nan if cell is None else float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"the cell {list(index)} holds {cell!r}, which is no real number. "
                "Pairs of names go in a DataFrame with three columns, or in a graph"
            ) from None
    return numbers


def _ragged_fault(rows: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            return f"row {index} has {length} entries, but row 0 has {lengths[0]}"
    return "the rows must be flat lists of numbers"
