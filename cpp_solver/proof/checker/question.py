"""What a certificate is about: the user's weights, and the objective and rules that it states."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cpp_solver.proof.checker.reading import Array, Fields, require
from cpp_solver.proof.checker.rules import MAX_USAGE, ClusterRules

CRITERIA = ("clique", "cut", "k-means", "p-median")
MAX_SIZE = 10**12


class Data(NamedTuple):
    """The user's own. The weights are doubles, and each is taken at its exact value."""

    names: Sequence[str]
    pairs: Array  # each at most once, and of two different items
    weights: Array
    missing: float | None  # the weight of any other pair; None keeps it apart


class StatedLimit(NamedTuple):
    title: str
    amounts: list[Fraction]
    least: Fraction
    most: Fraction


class StatedQuestion:
    def __init__(self, data: Data, fields: Fields) -> None:
        self.data, self.n = data, (n := len(data.names))
        self.criterion, self.maximize = fields.text("criterion"), fields.flag("maximize")
        self.threshold = fields.number("threshold")
        self.fewest, self.most = (fields.whole(key, 1, n) for key in ("fewest", "most"))
        self.size = fields.wholes("item_weights", 1, MAX_SIZE, n)
        self.min_size, self.max_size = (
            fields.whole(k, 1, MAX_SIZE) for k in ("min_size", "max_size")
        )
        self.sizes = tuple(sorted(fields.wholes("sizes", 1, MAX_SIZE).tolist()))
        self.together, self.apart = fields.pairs("must_link", n), fields.pairs("cannot_link", n)
        self.limits = [
            StatedLimit(each.text("title"), each.decimals("amounts", n), *each.decimals("range", 2))
            for each in fields.records("limits")
        ]
        self.demand = fields.numbers("demand", n, signed=False) if fields.has("demand") else None
        self.is_site, self.is_fixed = (
            fields.wholes(k, 0, 1, n) > 0 for k in ("candidates", "fixed")
        )
        self.omitted = n * (n - 1) // 2 - len(data.pairs)
        self.forbids = data.missing is None and self.omitted > 0
        self._require_covered()

    def _require_covered(self) -> None:
        require(self.criterion in CRITERIA, "the criterion is unknown")
        require(sum(self.size.tolist()) <= MAX_SIZE, "the item weights are too large")
        is_sited = self.demand is not None or self.is_fixed.any() or not self.is_site.all()
        require(self.criterion == "p-median" or not is_sited, "only the p-median has sites")
        if self.criterion in ("cut", "p-median"):
            require(self.maximize == (self.criterion == "cut"), "the sense is wrong")
            require(not self.forbids, "the omitted pairs need a weight")

    def rules(self) -> ClusterRules:
        rules = ClusterRules.on_size(self.size, self.min_size, self.max_size, self.fewest)
        rows, high = list(rules.usage), list(rules.high)
        for _, amounts, least, most in self.limits:  # in the largest unit that divides them all
            scale = math.lcm(*(amount.denominator for amount in amounts))
            unit = Fraction(math.gcd(*(int(amount * scale) for amount in amounts)) or 1, scale)
            usage = [amount // unit for amount in amounts]
            require((beyond := sum(map(abs, usage)) + 1) < MAX_USAGE, "a limit has too many digits")
            rows += [np.array(usage), -np.array(usage)]
            high += [max(-beyond, min(end // unit, beyond)) for end in (most, -least)]
        return ClusterRules(
            np.array(rows, np.int64), tuple(high), self.fewest, self.most, self.sizes
        )

    def allows(self, labels: Array) -> bool:
        counts, is_inside = np.bincount(labels), np.equal(*labels[self.data.pairs.T])
        return bool(
            self.rules().allow(labels)
            and np.equal(*labels[self.together.T]).all()
            and not np.equal(*labels[self.apart.T]).any()
            and not (self.forbids and 2 * is_inside.sum() < counts @ (counts - 1))
            and np.bincount(labels, self.is_site | self.is_fixed).all()
            and np.bincount(labels, self.is_fixed).max() <= 1
        )
