"""The seminar's O(n³) heuristic for 2-partitions with S = {i}."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.rows import Rows
from cpp_solver.model.trace import Star
from cpp_solver.relaxations.edges.inequalities.family import VIOLATION, Family, signed_rows

ZERO = 1e-6


def try_stars(x: Floats) -> list[Star]:
    """For each item, T takes those of its fractional neighbours that are apart from all of T."""
    stars = []
    for center, row in enumerate(x):
        candidates = np.flatnonzero((row > ZERO) & (row < 1 - ZERO)).tolist()
        leaves: list[int] = []
        for item in candidates:
            if (x[item, leaves] <= ZERO).all():
                leaves.append(item)
        weight = float(row[leaves].sum())
        violated = len(leaves) > 1 and weight > 1 + VIOLATION
        stars.append(Star(center, candidates, leaves, weight, violated))
    return stars


def stars(log: list[Star]) -> Family:
    """Every try is appended to `log`."""

    def separate(x: Floats) -> Rows:
        tries = try_stars(x)
        log.extend(tries)
        violated = [star for star in tries if star.violated]
        signs = np.zeros((len(violated), len(x)), np.int64)
        for row, star in enumerate(violated):
            signs[row, star.center], signs[row, star.leaves] = 1, -1
        return signed_rows(signs, np.ones(len(violated)))

    return Family("2-partition", separate)
