"""The bound of the LP on edges, and the semidefinite one: multipliers on a partition's matrix.

Z is 0 between clusters. Inside one it is 1 or, if normalised, one over the cluster's mass.
Throughout, a partition costs at least `constant + sum(cost * Z) / 2`. Each inequality, times its
price, moves from the second term to the first. What is left is bounded entry by entry.
"""

import math
from fractions import Fraction

import numpy as np

from cpp_solver.proof.checker.goals import BITS, MAX_USAGE, Dense, Goal, fewest_pairs, fixed, joined
from cpp_solver.proof.checker.reading import Array, Fields, require

MAX_ENTRIES = 10**8  # in one block of inequalities
LIMB = 24  # bits; the products of two limbs add up within 64 bits over MAX_RANK columns
MAX_RANK = 1 << 14


def multipliers(goal: Goal, step: Fields) -> list[Goal]:
    if goal.problem.is_contradictory:
        return []
    bound = Lagrangian(goal.problem, step.flag("merged"), step.flag("normalised"), step.flag("ray"))
    for key, price in (("signed", bound.signed), ("mates", bound.mates)):
        for block in step.records(key):
            price(block)
    for key, price in (
        ("wheels", bound.wheels),
        ("forests", bound.forest),
        ("squares", bound.squares),
    ):
        for block in step.records(key):
            require(not bound.normalised, f"{key} do not hold for a normalised matrix")
            price(block)
    if step.has("slack"):
        bound.slack(step)
    if bound.normalised:
        bound.spectrum(step)
    if step.flag("ray"):  # with no costs, only an empty set has a positive bound
        require(bound.least() > 0, "its multipliers show no contradiction")
        return []
    return goal.close(bound.least())


class Lagrangian:
    def __init__(self, problem: Dense, merged: bool, normalised: bool, ray: bool) -> None:
        rules, self.normalised = problem.rules, normalised
        self.mass = np.bincount(problem.group) if merged else np.ones(problem.n, np.int64)
        self.problem = problem.merged() if merged else problem
        self.n, self.rules = self.problem.n, self.problem.rules
        self.most = min(rules.most, self.n)
        self.cost, self.constant = self.problem.weights * (0 if ray else 1), Fraction()
        self.lightest = self.heaviest = 1  # an entry inside a cluster is one over such a number
        if problem.divides:
            require(normalised, "a sum of squares needs a normalised matrix")
            self.lightest = -(-rules.min_size // int(rules.size.max()))
            most = rules.max_size // int(rules.size.min())
            self.heaviest = min(most, problem.n - rules.fewest + 1)
        elif normalised:
            require(rules.min_size == rules.max_size, "the clusters' sizes may differ")
            self.mass, self.lightest, self.heaviest = self.rules.size, *[rules.max_size] * 2
            self.cost *= rules.max_size

    def signed(self, block: Fields) -> None:
        """Items with signs. If a cluster's signs add up to s, then s(s - 1)/2 is linear in Z."""
        prices, members = self._rows(block, -self.n, self.n)
        require(members.all(), "members is out of range")
        items, signs = np.abs(members) - 1, np.sign(members)
        first, second = np.triu_indices(members.shape[1], 1)
        require(len(prices) * len(first) <= MAX_ENTRIES, "a block is too large")
        terms = -2 * prices[:, None], 2 * prices[:, None]
        self._add(
            items[:, first], items[:, second], np.where(signs[:, first] == signs[:, second], *terms)
        )
        self._add(
            items[signs < 0], items[signs < 0], np.broadcast_to(terms[0], items.shape)[signs < 0]
        )
        totals = signs.sum(axis=1)
        for total in np.unique(totals).tolist():
            pairs = fewest_pairs(total, self.most)
            self.constant += Fraction(prices[totals == total].sum() * pairs, self.heaviest)

    def wheels(self, block: Fields) -> None:
        """A hub, then a rim. The spokes less the rim count the arcs in the hub's cluster."""
        prices, members = self._rows(block, 0, self.n - 1)
        hub, rim = members[:, :1], members[:, 1:]
        self._add(hub, rim, 2 * prices[:, None])
        self._add(rim, np.roll(rim, 1, axis=1), -2 * prices[:, None])
        self.constant -= prices.sum() * (rim.shape[1] // 2)

    def forest(self, block: Fields) -> None:
        """Each edge of a forest that lies inside a cluster takes one from the n singletons."""
        edges, (price,) = block.pairs("edges", self.n), fixed(block.numbers("prices", 1, False))
        require(joined(self.n, edges).max() + 1 == self.n - len(edges), "a forest has a cycle")
        self.cost[*edges.T] += 2 * price
        self.constant -= price * (self.n - self.rules.fewest)

    def mates(self, block: Fields) -> None:
        """An item's row of Z, times a usage, is its cluster's total times its diagonal entry."""
        usage = block.wholes("usage", -MAX_USAGE, MAX_USAGE, self.n)
        prices = 2 * fixed(block.numbers("prices", self.n, signed=False))
        self.cost += prices[:, None] * usage.astype(object)
        self.cost[np.diag_indices(self.n)] -= prices * self.rules.highs_by_item(usage)

    def squares(self, block: Fields) -> None:
        """`usage @ Z @ usage` is the sum of the squares of the clusters' totals."""
        usage = block.wholes("usage", -MAX_USAGE, MAX_USAGE, self.n)
        (price,), exact = fixed(block.numbers("prices", 1)), usage.astype(object)
        self.cost -= 2 * price * exact[:, None] * exact
        least, greatest = self.rules.squared_totals(usage)
        self.constant += price * (least if price > 0 else greatest)

    def slack(self, step: Fields) -> None:
        """By Cauchy-Schwarz, `v @ Z @ v` is at least `sum(v)**2 / room`, for each column v."""
        factor = np.zeros(self.cost.shape)
        factor[np.tril_indices(self.n)] = step.numbers("slack", self.n * (self.n + 1) // 2)
        self.cost -= 2 * (gram := _gram(factor))
        room = int(self.mass.sum()) if self.normalised else self.most
        self.constant += Fraction(gram.sum(), room)

    def spectrum(self, step: Fields) -> None:
        """With D = diag(mass): `Z @ mass` is 1, trace(DZ) counts the clusters, and Z <= 1/D."""
        mass, rules = self.mass.astype(object), self.rules
        row_sums = fixed(step.numbers("row_sums", self.n))
        (trace,) = fixed(step.numbers("trace", 1))
        rank = step.whole("rank", 0, self.n)
        gram = _gram(step.numbers("factor", self.n * rank).reshape(self.n, rank))
        self.cost += 2 * gram - 4 * row_sums[:, None] * mass
        self.cost[np.diag_indices(self.n)] -= 2 * trace * mass
        self.constant += 2 * row_sums.sum() - sum(map(Fraction, gram.diagonal(), mass))
        self.constant += min(trace * rules.fewest, trace * self.most)

    def least(self) -> Fraction:
        group, cost = self.problem.group, self.cost + self.cost.T
        size = self.rules.merged(group).size
        apart = self.problem.groups_apart | (size[:, None] > self.rules.max_size - size)
        together, negative = group[:, None] == group, cost < 0
        losses = np.where(negative & (together | ~apart[np.ix_(group, group)]), cost, 0).sum(axis=1)
        lightest = self.mass.clip(self.lightest).tolist() if self.normalised else [1] * self.n
        gains = Fraction(cost[together & ~negative].sum(), self.heaviest)
        return self.constant + (gains + sum(map(Fraction, losses, lightest))) / 4

    def _rows(self, block: Fields, least: int, most: int) -> tuple[Array, Array]:
        prices = fixed(block.numbers("prices", signed=False))
        width = block.whole("width", 1, 2 * self.n + 100)
        return prices, block.wholes("members", least, most, len(prices) * width).reshape(-1, width)

    def _add(self, rows: Array, columns: Array, terms: Array) -> None:
        cells, terms = np.broadcast_arrays(rows * self.n + columns, terms)
        sums = self.cost.ravel()
        np.add.at(sums, cells.ravel(), terms.ravel())
        self.cost = sums.reshape(self.n, self.n)


def _gram(factor: Array) -> Array:
    """Round the factor to two limbs, and multiply it by its transpose exactly."""
    require(factor.shape[1] <= MAX_RANK, "a factor is too large")
    exponent = max(2 * LIMB - BITS // 2, math.frexp(np.abs(factor).max(initial=0.0))[1])
    whole = np.rint(np.ldexp(factor, 2 * LIMB - exponent)).astype(np.int64)
    high, low = whole >> LIMB, whole & ((1 << LIMB) - 1)
    top, mixed, bottom = (
        (a @ b.T).astype(object) for a, b in ((high, high), (high, low), (low, low))
    )
    gram = (top << 2 * LIMB) + ((mixed + mixed.T) << LIMB) + bottom
    return np.asarray(gram << (BITS - 4 * LIMB + 2 * exponent))
