"""Data in memory: DataFrames, NumPy arrays and nested lists."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import align, from_triangle, share_names
from cpp_solver.io.pairs import are_end_titles, from_ends
from cpp_solver.io.table import SECONDS_A_DAY, Column, Kind, Table, category_codes, table_of_numbers

# --------------------------------------------------------------------------------------------------
# pandas DataFrames as matrices, pair lists and tables of points. pandas is never imported here.


def frame_table(frame: Any) -> Table:
    """The rows as points, named by the index. The dtypes say what kind each column is."""
    columns = [_column(title, series) for title, series in frame.items()]
    return Table(frame.index.tolist(), columns)


def frame_weights(frame: Any) -> Dataset:
    """A frame that holds weights: a square matrix, or three columns that list pairs."""
    height, width = frame.shape
    if width == height + 1 and _starts_with_names(frame):
        return _matrix(frame.set_index(frame.columns[0]))
    if width == 3 and _lists_pairs(frame):
        return frame_pairs(frame)
    if width != height:
        raise InputError(
            f"the DataFrame has {height:,} rows and {width:,} columns, so is neither a square "
            "matrix nor a list of pairs (item, item, weight). If its rows are points, give a "
            "metric, such as metric='euclidean'"
        )
    return _matrix(frame)


def _starts_with_names(frame: Any) -> bool:
    """Whether the first column repeats the titles, as in a matrix read without `index_col`."""
    return share_names(frame.iloc[:, 0].tolist(), frame.columns[1:].tolist()) and (
        not _is_numeric(frame.iloc[:, 0]) or str(frame.columns[0]).startswith("Unnamed")
    )


def _is_numeric(series: Any) -> bool:
    if series.dtype == object:  # Decimal and Fraction have no dtype of their own
        return all(isinstance(cell, Real | Decimal | np.bool_) for cell in series)
    return series.dtype.kind in "biuf"


def _numbers(series: Any) -> Floats:
    return series.to_numpy(dtype=np.float64, na_value=np.nan)


def _column(title: Hashable, series: Any) -> Column:
    cells = series.tolist()
    if series.dtype.name == "category":
        codes = series.cat.codes.to_numpy()
        kind = Kind.ORDINAL if series.cat.ordered else Kind.NOMINAL
        return Column(str(title), cells, kind, np.where(codes < 0, np.nan, codes))
    if _is_numeric(series.dropna()):
        return Column(str(title), cells, Kind.QUANTITATIVE, _numbers(series))
    if series.dtype.kind in "mM" or all(isinstance(cell, date) for cell in series.dropna()):
        times = series if series.dtype.kind in "mM" else series.astype("datetime64[s]")
        days = _numbers((times - times.min()).dt.total_seconds()) / SECONDS_A_DAY
        return Column(str(title), cells, Kind.QUANTITATIVE, days, is_date=True)
    fault = None
    if any(isinstance(cell, complex) for cell in cells):
        fault = f"the column {title!r} holds complex numbers. Leave it out with `columns`"
    codes = category_codes([str(cell) for cell in cells], series.isna().tolist())
    return Column(str(title), cells, Kind.NOMINAL, codes, fault=fault)


def _lists_pairs(frame: Any) -> bool:
    first, second, weight = (frame.iloc[:, index] for index in range(3))
    if len(frame) == 3 and set(frame.index) == set(frame.columns):
        return False
    if are_end_titles(*frame.columns[:2]) or not (_is_numeric(first) or _is_numeric(second)):
        return True
    are_numbered = first.dtype.kind in "iu" and second.dtype.kind in "iu"
    are_coordinates = [str(title).lower() for title in frame.columns[:2]] == ["x", "y"]
    return len(frame) != 3 and are_numbered and not are_coordinates and _is_numeric(weight)


def series_pairs(series: Any) -> Dataset:
    """A Series indexed by pairs. NaN, which `stack` keeps since pandas 3, is an omitted pair."""
    frame = series.rename_axis(["from", "to"]).reset_index(name="weight")
    listed = frame_pairs(frame.dropna(subset="weight"))
    unpaired = dict.fromkeys(name for pair in series.index for name in pair)
    return replace(listed, names=list(dict.fromkeys([*listed.names, *unpaired])))


def frame_pairs(frame: Any) -> Dataset:
    def place(row: int) -> str:
        return f"row {frame.index.tolist()[row]!r}"

    for row in np.flatnonzero(frame.iloc[:, :2].isna().any(axis=1))[:1]:
        raise InputError(f"{place(row)} of the pair list lacks the name of an item")
    first, second = frame.iloc[:, 0].tolist(), frame.iloc[:, 1].tolist()
    return from_ends(first, second, frame_numbers(frame.iloc[:, 2:])[:, 0], place)


def frame_numbers(frame: Any) -> Floats:
    """A copy of the cells as numbers."""
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        for title, series in frame.items():
            for name, cell in series.dropna().items():
                try:
                    float(cell)
                except (TypeError, ValueError, OverflowError):
                    raise InputError(
                        f"row {name!r}, column {title!r} holds {cell!r}, which is no real number"
                    ) from None
        frame = frame.astype(object).where(frame.notna(), np.nan)
    return np.array(frame.to_numpy(dtype=np.float64, na_value=np.nan), order="C")


def _matrix(frame: Any) -> Dataset:
    require_dense_limit(len(frame))
    matrix, names = align(frame_numbers(frame), frame.index.tolist(), frame.columns.tolist())
    is_single = (frame.dtypes == np.float32).all()  # so has more rounding noise
    return Dataset("matrix", names, matrix=matrix.astype(np.float32) if is_single else matrix)


# --------------------------------------------------------------------------------------------------
# NumPy arrays and nested lists as matrices, condensed vectors and tables of points.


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
