"""Whether a matrix is a distance, a semimetric or a metric."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.text import number, printable

# These meet every triangle inequality by construction, which saves an O(n³) check.
TRUE_METRICS = ("euclidean", "manhattan", "cityblock", "chebyshev", "hamming", "haversine")
NOISE = 1e-9


class MatrixKind(NamedTuple):
    """A distance is not negative. A semimetric also meets the triangle inequality. In a metric,
    different items are never at distance 0."""

    kind: str  # "signed", "distance", "semimetric", "metric" or "unknown"
    reason: str
    witness: tuple[Hashable, ...] = ()  # the pair or triple that breaks the next axiom


def matrix_kind(items: Items, budget: Budget) -> MatrixKind:
    if items.options.wishes is not None:
        return MatrixKind("unknown", "wishes are no distances")
    if not items.fits_a_matrix:
        return MatrixKind("unknown", "there are too many items to check every triple")
    matrix, names = items.matrix, items.names

    def d(i: int, j: int) -> str:
        return f"d({printable(names[i])},{printable(names[j])})"

    if items.has_unknown_pairs:
        return MatrixKind("unknown", "some pairs have no weight")
    if matrix.min() < 0:
        i, j = divmod(int(matrix.argmin()), len(matrix))
        reason = f"no distance, since {d(i, j)} = {number(matrix[i, j])}"
        return MatrixKind("signed", reason, (names[i], names[j]))
    for via in range(0 if items.metric in TRUE_METRICS else len(matrix)):
        if not budget.remains():
            return MatrixKind("unknown", "a distance, but there was no time to check every triple")
        if pair := _shortcut(matrix, via):
            i, j = pair
            reason = (
                f"no metric, since {d(i, j)} = {number(matrix[i, j])} > {d(i, via)} + "
                f"{d(via, j)} = {number(matrix[i, via])} + {number(matrix[via, j])}"
            )
            return MatrixKind("distance", reason, (names[i], names[via], names[j]))
    for i, j in np.argwhere(np.triu(matrix == 0, 1))[:1].tolist():
        reason = f"every triangle inequality holds, but {d(i, j)} = 0"
        return MatrixKind("semimetric", reason, (names[i], names[j]))
    return MatrixKind("metric", "every triangle inequality holds, and no two items coincide")


def _shortcut(matrix: Floats, via: int) -> tuple[int, int] | None:
    """A pair for which the way through `via` is shorter than the direct one."""
    legs = matrix[via] * (1 + NOISE)
    for rows in row_blocks(len(matrix)):
        saving = matrix[rows] - (legs[rows, None] + legs)
        i, j = divmod(int(saving.argmax()), len(matrix))
        if saving[i, j] > 0:
            return rows.start + i, j
    return None
