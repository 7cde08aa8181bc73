"""NumPy arrays and nested lists as matrices, condensed vectors and tables of points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.frames import frame_numbers, frame_table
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
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in data]
        for row in np.flatnonzero(np.diff(lengths))[:1] + 1:
            fault = f"row {row} has {lengths[row]} entries, but row 0 has {lengths[0]}"
            raise InputError(fault) from None
        raise InputError("the rows must be flat lists of numbers") from None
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


def array_weights(array: NDArray[Any], start: int = 0) -> Dataset:
    """A square matrix, or SciPy's condensed form of one. The items count from `start`."""
    if array.ndim == 2 and array.shape[0] != array.shape[1]:
        raise InputError(
            f"the data has {array.shape[0]:,} rows and {array.shape[1]:,} columns, so is no "
            "square matrix. If its rows are points, give a metric (--metric), such as 'euclidean'"
        )
    if array.ndim == 2:
        require_dense_limit(len(array))
    if array.dtype.kind not in "biuf":
        array = frame_numbers(_as_frame(array.astype(object))).reshape(array.shape)
    directed = None
    if array.ndim == 1:
        array, directed = from_triangle(array) if len(array) else np.zeros((0, 0)), False
    return Dataset("matrix", range(start, start + len(array)), matrix=array, directed=directed)


def array_table(array: NDArray[Any], start: int = 0) -> Table:
    """The rows as points. A vector holds points on a line."""
    if array.dtype.kind not in "biuf":
        return frame_table(_as_frame(array))
    rows = array[:, None] if array.ndim == 1 else array
    names, titles = (range(start, start + length) for length in rows.shape)
    return table_of_numbers(rows.astype(np.float64, copy=False), names, titles)


def _as_frame(array: NDArray[Any]) -> Any:
    import pandas as pd

    return pd.DataFrame(array)
