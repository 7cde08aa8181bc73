"""Inequalities on edges. The edge between items i < j has the number `i * n + j`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints


class Rows(NamedTuple):
    """Row r says `sum(coefficient[k] * x[edge[k]]) <= limit[r]`, k in `start[r]:start[r + 1]`."""

    start: Ints
    edge: Ints
    coefficient: Floats
    limit: Floats

    def __bool__(self) -> bool:
        return len(self.limit) > 0

    def select(self, keep: Flags) -> "Rows":
        lengths = self.start[1:] - self.start[:-1]
        entries = keep.repeat(lengths)
        start = np.concatenate(([0], lengths[keep].cumsum()))
        return Rows(start, self.edge[entries], self.coefficient[entries], self.limit[keep])

    def joined(self, other: "Rows") -> "Rows":
        return Rows(
            np.concatenate((self.start, other.start[1:] + self.start[-1])),
            np.concatenate((self.edge, other.edge)),
            np.concatenate((self.coefficient, other.coefficient)),
            np.concatenate((self.limit, other.limit)),
        )

    def left_sides(self, x: Floats) -> Floats:
        return np.add.reduceat(self.coefficient * x.ravel()[self.edge], self.start[:-1])

    def written(self, n: int) -> Iterator[tuple[list[tuple[float, int, int]], float]]:
        """Each row as its terms (coefficient, i, j) and its limit."""
        first, second = np.divmod(self.edge, n)
        terms = list(zip(self.coefficient.tolist(), first.tolist(), second.tolist(), strict=True))
        for row, limit in enumerate(self.limit.tolist()):
            yield terms[self.start[row] : self.start[row + 1]], limit


def no_rows() -> Rows:
    return Rows(np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))


def edge_numbers(first: Ints, second: Ints, n: int) -> Ints:
    return np.minimum(first, second) * n + np.maximum(first, second)


def uniform_rows(edges: Ints, coefficients: Floats, limits: Floats) -> Rows:
    """Rows of one length, from a matrix of edges. The other two are broadcast."""
    count, length = edges.shape
    return Rows(
        np.arange(count + 1) * length,
        edges.ravel(),
        (coefficients * np.ones((count, length))).ravel(),
        limits * np.ones(count),
    )


def rows_of(inequalities: Sequence[tuple[Mapping[tuple[int, int], float], float]], n: int) -> Rows:
    """Pack inequalities that are written as `({(i, j): coefficient}, limit)`, with i < j."""
    return Rows(
        np.cumsum([0, *(len(terms) for terms, _ in inequalities)]),
        np.array([i * n + j for terms, _ in inequalities for i, j in terms], np.int64),
        np.array([each for terms, _ in inequalities for each in terms.values()], float),
        np.array([limit for _, limit in inequalities], float),
    )
