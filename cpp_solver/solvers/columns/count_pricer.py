"""Pricing for large clusters whose cost is divided by a function of their count.

For one count the cost is a clique's, or that of k-means, so each count goes to the pricer that
suits it. The signed pricer's bound knows nothing of counts. So terms are added that vanish at the
right one, and make the others dear (Billionnet, Elloumi and Plateau, 2009).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.context import Context
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import Groups, degrees
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.columns.depth_first_pricer import DepthFirstPricer
from cpp_solver.solvers.columns.pricing import Duals, Priced, Pricer
from cpp_solver.solvers.columns.signed_pricer import MAX_GROUPS, SignedPricer

FEW_MEMBERS = 14  # up to which the depth-first pricer is the quickest
STIFFNESS = 6.0  # the curvature in the count, over the weights' greatest eigenvalue
STARTS_PER_COUNT, DESCENT_STEPS = 8, 6
CLEARLY_NEGATIVE = -1e-6


class CountPricer:
    name = "pricer by counts"
    takes_cuts = False
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        criterion, rules = problem.criterion, problem.rules
        is_divided = criterion.additive and criterion.divides and not problem.worst
        counts_items = (
            rules.total_size == problem.n
            and rules.usage.shape[1] == 1
            and not len(rules.wishes.owner)
        )
        is_divided &= criterion.looks_outside or problem.least_weight >= 0  # not maximised k-means
        fits = problem.n <= MAX_GROUPS and not problem.has_huge_weights
        return is_divided and counts_items and fits

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.problem, self.group_of, self.groups = problem, group_of, groups
        self.degree, self.rng = degrees(problem, group_of), np.random.default_rng(len(groups.size))
        self.counts, cost = np.array(problem.rules.member_counts), problem.criterion.cost
        self.factor, self.outward = np.zeros((2, problem.n + 2))
        for count in self.counts:
            self.factor[count] = additive_cost(cost, 1.0, 0.0, count, problem.n)
            self.outward[count] = additive_cost(cost, 0.0, 1.0, count, problem.n)

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        """Descend from random groups at each count, and from the seeds at counts near theirs."""
        groups, near = self.groups, unpack(seeds, len(self.groups.size)).repeat(3, axis=0)
        counts = self.counts.repeat(STARTS_PER_COUNT)
        alone = self.rng.integers(len(groups.size), size=(len(counts), 1))
        starts = np.vstack((counts[:, None] * (alone == np.arange(len(groups.size))), near))
        counts = np.append(counts, near @ groups.size + np.resize([-1, 0, 1], len(near)))
        counts = counts.clip(self.counts[0], self.counts[-1])
        members = self._descend(duals, counts, starts)[0]
        pull = self.factor[counts, None] * (members @ groups.weights) / 2
        reduced = (members * (self._gains(duals, counts) + pull)).sum(axis=1) - duals.cluster
        reduced -= duals.by_size(self.problem.rules)[counts]
        is_valid = members @ groups.size == counts
        is_valid &= ~(members * (members.astype(float) @ groups.apart)).any(axis=1)
        order = np.lexsort((reduced, counts))
        order = order[(is_valid & (reduced < CLEARLY_NEGATIVE))[order]]
        return pack(members[order[np.unique(counts[order], return_index=True)[1]]])

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        found, floor = [pack(self.groups.apart[:0])], 0.0
        for pricer, own, unit in self._by_count(duals, context):
            if not context.budget.remains():
                return Priced(np.concatenate(found), -np.inf)
            priced = pricer.cheapest(own, tolerance / unit, context)
            found.append(priced.clusters)
            floor = min(floor, unit * priced.floor)
        return Priced(np.concatenate(found), floor)

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
        found, floor = [pack(self.groups.apart[:0])], threshold
        for pricer, own, unit in self._by_count(duals, context):
            priced = pricer.enumerate_columns(own, threshold / unit, limit, context)
            if not priced.complete:
                return priced
            found.append(priced.clusters)
            floor, limit = min(floor, unit * priced.floor), limit - len(priced.clusters)
        return Priced(np.concatenate(found), floor, complete=True)

    def _gains(self, duals: Duals, counts: Ints) -> Floats:
        """Counts by groups: what each adds to the reduced cost, but for its pairs with others."""
        inner = np.outer(self.factor[counts], self.groups.inner)
        return inner + np.outer(self.outward[counts], self.degree) - duals.item

    def _descend(self, duals: Duals, counts: Ints, members: Floats) -> tuple[Flags, Floats]:
        """Keep taking the groups that suit the last choice best, as Lloyd's method does.

        Returns the choices, and for each what an item costs where the choice ends.
        """
        size, gains, chosen = self.groups.size, self._gains(duals, counts), members > 0
        for _ in range(DESCENT_STEPS):
            margin = (gains + self.factor[counts, None] * (members @ self.groups.weights)) / size
            order = margin.argsort(axis=1)
            np.put_along_axis(chosen, order, size[order].cumsum(axis=1) <= counts[:, None], axis=1)
            members = chosen.astype(float)
        edge = (chosen.sum(axis=1, keepdims=True) + np.array([-1, 0])).clip(0, len(size) - 1)
        return chosen, np.take_along_axis(np.sort(margin), edge, axis=1).mean(axis=1)

    def _by_count(self, duals: Duals, context: Context) -> Iterator[tuple[Pricer, Duals, float]]:
        """For each count: a pricer, its duals, and what a unit of its reduced cost is here."""
        problem, groups, counts = self.problem, self.groups, self.counts[::-1]
        rewards = duals.cluster + duals.by_size(problem.rules)
        shares = np.outer(counts / problem.n, np.ones(len(groups.size)))
        slopes = self._descend(duals, counts, shares)[1]
        for count, gain, slope in zip(
            counts.tolist(), self._gains(duals, counts), slopes, strict=True
        ):
            if rewards[count] == -np.inf:
                continue
            own = duals._replace(cluster=float(rewards[count]), by_type=np.zeros(1))
            rules = Rules.on_size(problem.rules.size, count, count, 1, 1)
            if count <= FEW_MEMBERS and context.is_on(DepthFirstPricer.name):
                yield (
                    DepthFirstPricer(replace(problem, rules=rules), self.group_of, groups),
                    own,
                    1.0,
                )
            elif problem.points is not None:
                yield self._by_centers(rules, own, self.factor[count] * count)
            else:
                yield self._by_squares(rules, own, gain, slope)

    def _by_centers(self, rules: Rules, duals: Duals, unit: float) -> tuple[Pricer, Duals, float]:
        from cpp_solver.solvers.columns.center_pricer import CenterPricer

        k_means = replace(self.problem, rules=rules, criterion=criterion_named("k-means"))
        duals = duals._replace(item=duals.item / unit, cluster=duals.cluster / unit)
        return CenterPricer(k_means, self.group_of, self.groups), duals, unit

    def _by_squares(
        self, rules: Rules, duals: Duals, gain: Floats, slope: float
    ) -> tuple[Pricer, Duals, float]:
        """With s the count's excess, add s times (curvature * s / 2 - the tilts - a slope)."""
        count, size, (pairs, own, tilt, curvature) = (
            rules.min_size,
            self.groups.size,
            self._centered,
        )
        factor = self.factor[count]
        slope -= factor * count * tilt.sum() / self.problem.n
        gain = gain + factor * (own + count * (tilt - curvature * size)) - slope * size
        constant = count * (factor * curvature * count / 2 + slope)
        constant -= ROUNDING * (abs(constant) + np.abs(gain).sum())
        clique = replace(self.problem, rules=rules, criterion=criterion_named("clique"))
        groups = self.groups._replace(weights=factor * pairs, inner=gain)
        duals = duals._replace(item=np.zeros(len(size)), cluster=duals.cluster - constant)
        return SignedPricer(clique, self.group_of, groups), duals, 1.0

    @cached_property
    def _centered(self) -> tuple[Floats, Floats, Floats, float]:
        """The weights less their tilts and with the curvature, as pairs and as own terms."""
        size, n = self.groups.size, self.problem.n
        tilt = self.groups.weights.sum(axis=1) / n
        tilt -= size * tilt.sum() / n / 2
        pairs = self.groups.weights - np.outer(tilt, size) - np.outer(size, tilt)
        curvature = STIFFNESS * np.abs(np.linalg.eigvalsh(pairs)).max() / n
        pairs += curvature * np.outer(size, size)
        own = pairs.diagonal() / 2
        np.fill_diagonal(pairs, 0.0)
        return pairs, own, tilt, curvature
