"""Price k-means clusters by their centres.

About a centre y, group g adds `mass[g] * |point[g] - y|^2 - reward[g]` to a cluster's reduced
cost, and the sum over the members is least when y is their mean. So the cheapest cluster can be
sought among centres, in a few dimensions, instead of among subsets.
"""

import math

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE
from cpp_solver.relaxations.clusters.pricers.centers_boxes import BoxSearch
from cpp_solver.relaxations.clusters.pricers.centers_local import Cloud, Terms, descend
from cpp_solver.relaxations.clusters.pricers.protocol import Duals, Priced

# Starts from single groups, times the coordinates. More mostly find the same clusters again.
START_WORK = 200_000
# Slices after which a floor is not worth waiting for, if there are clusters to return.
PATIENCE = 4
# A reduced cost is clearly negative from this many tolerances below zero.
CLEARLY = 100


class CenterPricer:
    """Exact pricing for the sum of squares of `problem.points`, on the groups of one node."""

    name = "centre pricer"
    takes_cuts = False
    lists = False

    @staticmethod
    def serves(problem: Problem) -> bool:
        is_least_sum = problem.is_k_means or (problem.criterion.has_masses and not problem.worst)
        return is_least_sum and problem.points is not None

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        assert problem.points is not None
        self._rules = problem.rules
        self._count = len(groups.size)
        self._own_squares = problem.costs(group_of)
        self._cloud = _cloud(problem.points, problem.masses, group_of, groups)
        self._spread = float(self._cloud.mass @ (self._cloud.points**2).sum(axis=1))
        self._usable = ~groups.apart.diagonal()
        self._next_start = 0
        self._recent = np.zeros((0, self._count), np.bool_)  # the last local optima

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        starts = np.concatenate([unpack(seeds, self._count), self._single_groups()])
        clusters, costs = self._local_optima(duals, starts, context)
        return pack(clusters[costs < -self._rounding(duals)])

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        starts = np.concatenate([self._recent, self._single_groups()])
        clusters, costs = self._local_optima(duals, starts, context)
        rounding = self._rounding(duals)
        found = [clusters[costs < -rounding]]
        best = float(costs.min(initial=math.inf))
        floor, slices = math.inf, 0
        for terms in self._terms(duals):
            search = BoxSearch(self._cloud, terms, self._usable, best, tolerance / 2)
            while not search.advance(WORK_PER_POLL // 2):
                slices += 1
                if not context.budget.remains():
                    break
                if slices >= PATIENCE and search.best < -CLEARLY * max(tolerance, rounding):
                    break
            best, floor = search.best, min(floor, search.floor)
            found.append(search.clusters_below(-rounding))
        return Priced(pack(np.concatenate(found)), floor - rounding)

    def list_all(self, duals: Duals, threshold: float, limit: int, context: Context) -> Priced:
        return Priced(pack(self._recent[:0]), -math.inf)

    def _terms(self, duals: Duals) -> list[Terms]:
        """One pricing problem for each type of cluster."""
        rules, reward = self._rules, duals.item - self._own_squares
        types = zip(
            rules.low[:, SIZE].tolist(), rules.high[:, SIZE].tolist(), duals.by_type, strict=True
        )
        return [
            Terms(reward, -float(duals.cluster + own), max(1, low), high)
            for low, high, own in types
        ]

    def _rounding(self, duals: Duals) -> float:
        rewards = np.abs(duals.item).sum() + abs(duals.cluster) + np.abs(duals.by_type).sum()
        return ROUNDING * float(self._spread + self._own_squares.sum() + rewards)

    def _single_groups(self) -> Flags:
        """As many as we can afford, taking turns from call to call."""
        count = min(self._count, 1 + START_WORK // self._cloud.points.size)
        starts = np.zeros((count, self._count), np.bool_)
        starts[np.arange(count), (self._next_start + np.arange(count)) % self._count] = True
        self._next_start += count
        return starts

    def _local_optima(self, duals: Duals, starts: Flags, context: Context) -> tuple[Flags, Floats]:
        """The distinct clusters that these starts descend to, cheapest first, and their costs."""
        every_terms = self._terms(duals)
        clusters = np.tile(starts & self._usable, (len(every_terms), 1, 1))
        costs = np.full(clusters.shape[:2], math.inf)
        for terms, rows, row_costs in zip(every_terms, clusters, costs, strict=True):
            done = 0
            while done < len(rows) and context.budget.remains():
                done += descend(
                    self._cloud,
                    terms,
                    self._usable,
                    rows[done:],
                    row_costs[done:],
                    WORK_PER_POLL // 2,
                )
        valid = np.isfinite(costs)
        clusters, costs = clusters[valid], costs[valid]
        order = np.argsort(costs, kind="stable")
        bits = pack(clusters)
        distinct = list({bits[row].tobytes(): row for row in order}.values())
        self._recent = clusters[distinct]
        return self._recent, costs[distinct]


def _cloud(points: Floats, masses: Floats, group_of: Ints, groups: Groups) -> Cloud:
    """The groups' means, on the principal axes, where boxes fit the data best."""
    means = np.zeros((len(groups.size), max(1, points.shape[1])))
    np.add.at(
        means[:, : points.shape[1]], group_of, masses[:, None] * (points - points.mean(axis=0))
    )
    mass = np.bincount(group_of, masses).astype(np.float64)
    means /= np.where(mass > 0, mass, 1.0)[:, None]
    traits = np.column_stack([means, mass, groups.size])
    twin = np.unique(traits, axis=0, return_inverse=True)[1].reshape(-1).astype(np.int64)
    axes = np.linalg.svd(means, full_matrices=False)[2]
    return Cloud(
        points=np.ascontiguousarray(means @ axes.T),
        mass=mass,
        size=groups.size,
        twin=twin,
        apart=groups.apart,
        has_apart=np.asarray(groups.apart.any(axis=1)),
    )
