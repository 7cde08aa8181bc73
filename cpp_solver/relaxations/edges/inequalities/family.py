"""What the cutting-plane loop asks of a family of inequalities on edges."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import kernel
from cpp_solver.core.rows import Rows

VIOLATION = 1e-3  # a cut that is violated by less moves no bound


class RowForm(IntEnum):
    """How a row is laid out, so that a certificate can say which inequality it is."""

    SIGNED = 0  # by `signed_rows`
    WHEEL = 1
    FOREST = 2
    OTHER = 3


class Family(NamedTuple):
    name: str
    separate: Callable[[Floats], Rows]  # valid inequalities that the point violates
    form: RowForm = RowForm.SIGNED


@kernel
def signed_rows(signs: Ints, limits: Floats) -> Rows:
    """For each row b of `signs`, the inequality `-sum(b[i] * b[j] * x[i, j]) <= limit`."""
    count, n = signs.shape
    start = np.zeros(count + 1, np.int64)
    for row in range(count):
        used = 0
        for sign in signs[row]:
            used += sign != 0
        start[row + 1] = start[row] + used * (used - 1) // 2
    edge, coefficient = np.empty(start[count], np.int64), np.empty(start[count], np.float64)
    members = np.empty(n, np.int64)
    entry = 0
    for row in range(count):
        used = 0
        for j in range(n):
            if signs[row, j] != 0:
                for i in members[:used]:
                    edge[entry], coefficient[entry] = i * n + j, -signs[row, i] * signs[row, j]
                    entry += 1
                members[used] = j
                used += 1
    return Rows(start, edge, coefficient, limits)
