"""A table of truth values as lists, for kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Ints


class Lists(NamedTuple):
    """Row r of a table is true at `entries[start[r]:start[r + 1]]`."""

    start: Ints
    entries: NDArray[np.uint32]


def lists_of(table: Flags) -> Lists:
    cells, (rows, columns) = np.flatnonzero(table), table.shape
    start = np.searchsorted(cells, np.arange(rows + 1) * columns)
    return Lists(start, cells.astype(np.uint32) % np.uint32(columns))
