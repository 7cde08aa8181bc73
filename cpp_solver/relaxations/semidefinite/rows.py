"""Cuts and limits as sparse rows on the lower triangle of Z.

A cut is a list of groups, each with a sign: +(g + 1) or -(g + 1), padded with zeros. If the signs
in a cluster add up to s, then s(s - 1)/2 is never negative, and its sum over the clusters is
linear in Z. That sum is least when the signs are spread evenly. These are the hypermetric
inequalities (Deza and Laurent, 1997): +- is a pair, ++- a triangle, and k + 1 pluses a clique.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import kernel
from cpp_solver.relaxations.semidefinite.cone import Cone, UsageLimit

Block = tuple[Ints, Ints, Floats, Floats]  # each row's length; cells; coefficients; least sums


class Inequalities(NamedTuple):
    """In row r, the sum of `coefficient * Z.flat[cell]` is at least `least[r]`."""

    row: Ints  # in ascending order
    cell: Ints
    coefficient: Floats  # whole numbers
    least: Floats

    def combined(self, prices: Floats, n: int) -> Floats:
        """The rows' left sides, weighed by these prices, as a symmetric matrix."""
        matrix = np.zeros((n, n))
        _add_rows(self.row, self.cell, self.coefficient, prices, matrix)
        return matrix


def inequalities(cone: Cone, cuts: Ints) -> Inequalities:
    """A row for each limit and group, then one for each of the squares, then the cuts."""
    listed = np.count_nonzero(cuts, axis=1)
    expanded = _expand(cuts, len(cone.mass), int(listed @ (listed + 1)) // 2)
    blocks = [
        *map(_limit_rows, cone.limits),
        *map(_square_row, cone.squares),
        (*expanded, least_sums(cone, cuts)),
    ]
    lengths, cell, coefficient, least = map(np.concatenate, zip(*blocks, strict=True))
    return Inequalities(np.arange(len(least)).repeat(lengths), cell, coefficient, least)


def least_sums(cone: Cone, cuts: Ints) -> Floats:
    """The fewest pairs that so many items make in the clusters there are, at the least entry."""
    clusters = cone.max_clusters
    each, more = np.divmod(np.sign(cuts).sum(axis=1).clip(0), clusters)
    return (clusters * (each * (each - 1) // 2) + more * each) * cone.lowest


def _limit_rows(limit: UsageLimit) -> Block:
    """Each group's row of Z, times the usage, against the limit times its diagonal entry."""
    n = len(limit.usage)
    matrix = limit.usage - limit.least * np.eye(n)
    row, column = np.nonzero(matrix)
    cell = np.maximum(row, column) * n + np.minimum(row, column)
    return np.bincount(row, minlength=n), cell, matrix[row, column], np.zeros(n)


def _square_row(limit: UsageLimit) -> Block:
    n = len(limit.usage)
    row, column = np.tril_indices(n)
    products = limit.usage[row] * limit.usage[column] * (2.0 - (row == column))
    least = np.array([float(limit.least)])
    return np.array([len(row)]), row * n + column, np.sign(limit.least) * products, least


@kernel
def _add_rows(row: Ints, cell: Ints, coefficient: Floats, prices: Floats, matrix: Floats) -> None:
    for entry in range(len(row)):
        if prices[row[entry]] != 0:
            g, h = divmod(cell[entry], len(matrix))
            matrix[g, h] += prices[row[entry]] * coefficient[entry] / (1 if g == h else 2)
            matrix[h, g] = matrix[g, h]


@kernel
def _expand(cuts: Ints, n: int, room: int) -> tuple[Ints, Ints, Floats]:
    """After a merge, a cut may list a group more than once."""
    count, width = cuts.shape
    lengths = np.zeros(count, np.int64)
    cell, coefficient = np.empty(room, np.int64), np.empty(room, np.float64)
    total, members = np.zeros(n, np.int64), np.empty(width, np.int64)
    used = 0
    for cut in range(count):
        listed = 0
        while listed < width and cuts[cut, listed] != 0:
            members[listed] = abs(cuts[cut, listed]) - 1
            total[members[listed]] += 1 if cuts[cut, listed] > 0 else -1
            listed += 1
        for place in range(listed):
            g = members[place]
            signs, total[g] = total[g], 0
            for later in range(place, listed):
                h = members[later]
                factor = signs * (signs - 1) // 2 if later == place else signs * total[h]
                for between in range(place + 1, later):
                    factor *= members[between] != h
                if factor != 0:
                    cell[used], coefficient[used] = max(g, h) * n + min(g, h), factor
                    used += 1
                    lengths[cut] += 1
    return lengths, cell[:used], coefficient[:used]
