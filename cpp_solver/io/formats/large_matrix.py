"""A quick way through a large, full matrix of plain numbers, which makes no string of each cell."""

import io
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import lines_of, split_text
from cpp_solver.io.formats.matrix import find_margins, named_matrix
from cpp_solver.io.formats.numbers import is_number
from cpp_solver.io.instance import require_dense_limit

LARGE_ORDER = 700  # below this, going cell by cell takes less time than importing pandas


def read_large_matrix(text: str, delimiter: str, header: bool | None) -> Dataset | None:
    """The matrix, or None if the text needs a closer look."""
    head = "".join(islice(_lines(text), 2))
    rows = [] if head.count('"') % 2 else split_text(head, delimiter).rows
    if len(rows) < 2 or len(rows[1]) < LARGE_ORDER:
        return None
    first_row, width, height = list(rows[0]), len(rows[1]), sum(1 for _ in _lines(text))
    require_dense_limit(min(width, height) - 1)
    has_unused_diagonal = first_row[0] == rows[1][1] and not is_number(first_row[0])
    if abs(width - height) > 1 or width - len(first_row) not in (0, 1) or has_unused_diagonal:
        return None
    try:
        frame = _below_first_line(text, delimiter)
        first_column = [first_row[0], *frame.pop(0)]
        lengths = [len(first_row)] + [width] * len(frame)
        margins = find_margins(first_row, first_column, lengths, header)
        # Whatever of the first row and column holds no names is filled in afterwards.
        top, left = int(margins.top is None), int(margins.left is None)
        values = np.empty((top + len(frame), left + frame.shape[1]))
        values[top:, left:] = frame.to_numpy(dtype=np.float64)
        if top:
            values[0, left:] = np.array(first_row[1:], dtype=np.float64)
        if left:
            values[:, 0] = np.array(first_column[1 - top :], dtype=np.float64)
    except (ValueError, OverflowError):
        return None
    if not len(values) == values.shape[1] == len(margins.top or values):
        return None
    require_dense_limit(len(values))
    return named_matrix(values, margins)


def _below_first_line(text: str, delimiter: str) -> Any:
    """A DataFrame whose first column stays text."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            header=None,
            skiprows=text.count("\n", 0, text.index(next(_lines(text))[:-1])) + 1,
            converters={0: str.strip},
            na_filter=False,
        )


def _lines(text: str) -> Iterator[str]:
    """The lines that hold anything."""
    return (line + "\n" for line in lines_of(text) if line.strip())
