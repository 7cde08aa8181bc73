"""The semidefinite relaxation of a subproblem: its convex set, and its linear rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import kernel
from cpp_solver.core.tolerances import EXACT_VALUE
from cpp_solver.model.groups import Groups, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE

# --------------------------------------------------------------------------------------------------
# A subproblem as a matrix Z on its groups, and a convex set in which every partition's Z lies.
#
# Z is zero between clusters. Inside a cluster it is one (Frieze and Jerrum, 1997) or, in the
# normalised form, one over the cluster's mass (Peng and Wei, 2007). With D = diag(mass):
#
#     both forms    Z - floor * J is positive semidefinite; the entries and trace(DZ) are bounded
#     normalised    Z @ mass = 1, and no eigenvalue of DZ exceeds 1

UNIT_ROUNDOFF = 2.0**-53
MASS_STEP = 2.0**-30
MAX_LIMITS = 8  # each takes a row for every group, so any more are dropped


class UsageLimit(NamedTuple):
    """No cluster's total usage is below `least`. An upper limit has both negated."""

    usage: Ints
    least: int


class Cone(NamedTuple):
    """A partition's value is at least the sum of the entries of `cost * Z`."""

    cost: Floats
    mass: Floats  # multiples of `MASS_STEP`, so that their sums are exact
    apart: Flags  # Z is zero here
    normalised: bool
    lowest: float  # no entry inside a cluster is smaller
    highest: Floats  # no entry in a group's row is larger
    trace: tuple[float, float]  # the least and the greatest trace(DZ)
    floor: float
    max_clusters: int
    limits: tuple[UsageLimit, ...]
    squares: tuple[UsageLimit, ...]  # on usage @ Z @ usage, which is fixed if the sizes are


def cone_of(problem: Problem, group_of: Ints, groups: Groups) -> Cone:
    rules, n = problem.rules, len(groups.items)
    size, most = groups.size, min(rules.max_clusters, n)
    apart = groups.apart | (size[:, None] + size > rules.max_size)
    np.fill_diagonal(apart, False)
    cost, mass = _cost(problem, groups), groups.items.astype(float)
    lightest: float
    heaviest: float
    if problem.criterion.has_masses:
        cost, mass = _with_masses(problem, group_of)
        lightest, heaviest = 0, mass.sum()
        limits = _limits(problem, group_of, with_size=True)
    elif problem.criterion.divides:
        counts = rules.member_counts
        lightest, heaviest = counts.start, min(counts.stop - 1, problem.n - rules.min_clusters + 1)
        limits = _limits(problem, group_of, with_size=bool(np.ptp(rules.size)))
    elif rules.min_size == rules.max_size:
        mass, lightest, heaviest = size.astype(float), rules.max_size, rules.max_size
        cost *= heaviest
        limits = _limits(problem, group_of, with_size=False)
    else:
        total = sum(each**2 for each in rules.fixed_sizes)
        squares = (
            (UsageLimit(size, total), UsageLimit(size, -total)) if 0 < total < EXACT_VALUE else ()
        )
        limits, trace = _limits(problem, group_of, with_size=True), (mass.sum(), mass.sum())
        return Cone(
            cost, mass, apart, False, 1.0, np.ones(n), trace, 1 / most, most, limits, squares
        )
    lowest = 1 / max(heaviest, 1)
    highest = np.maximum(lowest, 1 / np.maximum(mass, lightest))
    trace = (float(min(rules.min_clusters, most)), float(most))
    return Cone(cost, mass, apart, True, lowest, highest, trace, 1 / mass.sum(), most, limits, ())


def _cost(problem: Problem, groups: Groups) -> Floats:
    """Half of each pair's weight, less the most that merging can have added by rounding."""
    cost = groups.weights / 2
    np.fill_diagonal(cost, groups.inner)
    if len(cost) < problem.n:
        terms = np.outer(groups.items, groups.items)
        cancelling = max(0.0, min(problem.weights.max(), -problem.least_weight))
        cost -= 2 * UNIT_ROUNDOFF * (terms - 1) * (np.abs(cost) + terms * cancelling)
    return cost


def _with_masses(problem: Problem, group_of: Ints) -> tuple[Floats, Floats]:
    """The costs and the masses. No cost is negative, so rounding a divisor up keeps the bound."""
    masses = problem.masses
    weights = problem.weights * np.outer(masses, masses) * (1 - 8 * UNIT_ROUNDOFF)
    np.fill_diagonal(weights, 0.0)
    weighted = replace(problem, weights=weights)
    steps = np.bincount(group_of, np.ceil(masses / MASS_STEP).clip(1)).astype(float)
    return _cost(weighted, merge(weighted, group_of)), steps * MASS_STEP


def _limits(problem: Problem, group_of: Ints, with_size: bool) -> tuple[UsageLimit, ...]:
    """What holds of each resource in a cluster of any type."""
    rules, limits = problem.rules, []
    for resource, usage in enumerate(rules.usage.T):
        if resource == SIZE and not with_size:
            continue
        low, high = int(rules.low[:, resource].min()), int(rules.high[:, resource].max())
        merged = np.zeros(group_of.max() + 1, np.int64)
        np.add.at(merged, group_of, usage)
        least = usage.clip(max=0).sum() or usage.min()  # in any cluster
        room = usage.sum() - (rules.min_clusters - 1) * max(low, least)
        if low > least:
            limits.append(UsageLimit(merged, low))
        if high < (usage.clip(0).sum() if least < 0 else room):
            limits.append(UsageLimit(-merged, -high))
    return tuple(limits[:MAX_LIMITS])


# --------------------------------------------------------------------------------------------------
# Cuts and limits as sparse rows on the lower triangle of Z.
#
# A cut is a list of groups, each with a sign: +(g + 1) or -(g + 1), padded with zeros. If the signs
# in a cluster add up to s, then s(s - 1)/2 is never negative, and its sum over the clusters is
# linear in Z. That sum is least when the signs are spread evenly. These are the hypermetric
# inequalities (Deza and Laurent, 1997): +- is a pair, ++- a triangle, and k + 1 pluses a clique.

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
