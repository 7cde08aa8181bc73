"""Where a pricing kernel puts the clusters that it finds."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.bits import add_bit
from cpp_solver.core.jit import inner_kernel


class Found(NamedTuple):
    rows: Bits
    reduced: Floats
    filled: Ints  # one number: the rows in use

    @property
    def clusters(self) -> Bits:
        return self.rows[: self.filled[0]]

    @property
    def is_full(self) -> bool:
        return bool(self.filled[0] == len(self.rows))

    def least(self, otherwise: float) -> float:
        return float(self.reduced[: self.filled[0]].min(initial=otherwise))

    def extend(self, clusters: Bits, reduced: Floats) -> None:
        """As far as there is room."""
        start = self.filled[0]
        self.filled[0] = end = min(start + len(reduced), len(self.reduced))
        self.rows[start:end], self.reduced[start:end] = (
            clusters[: end - start],
            reduced[: end - start],
        )


def room_for(clusters: int, n: int) -> Found:
    rows = np.empty((clusters, -(-n // 64)), np.uint64)  # only the rows in use take memory
    return Found(rows, np.empty(clusters), np.zeros(1, np.int64))


@inner_kernel
def record(found: Found, members: Ints, count: int, reduced: float) -> None:
    """Once it is full, clusters are lost: the caller must then claim nothing."""
    at = found.filled[0]
    if at < len(found.reduced):
        row = found.rows[at]
        for word in range(len(row)):
            row[word] = 0
        for position in range(count):
            add_bit(row, members[position])
        found.reduced[at], found.filled[0] = reduced, at + 1
