"""What a certificate is about, and the statement of what was checked."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np

from cpp_solver.proof.checker.goals import MAX_USAGE, ClusterRules
from cpp_solver.proof.checker.reading import Array, Fields, require

# --------------------------------------------------------------------------------------------------
# What a certificate is about: the user's weights, and the objective and rules that it states.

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


# --------------------------------------------------------------------------------------------------
# Say what was checked. A certificate states its own rules, so the reader must see all of them.

MOST_DIGITS = 800  # that a certificate's decimal may have
OBJECTIVES = {
    "clique": "the total weight of the pairs inside clusters",
    "cut": "the sum of the clusters' weights to the outside",
    "k-means": "the sum of squares (each cluster's squared weights, over its count)",
    "p-median": "the total distance to the clusters' centres",
}


def statement(question: StatedQuestion, objective: Fraction | None, bound: Fraction | None) -> str:
    """With no bound, there is no partition."""
    better, outward = ("above", ROUND_CEILING) if question.maximize else ("below", ROUND_FLOOR)
    if bound is None:
        claim = "No partition meets the rules."
    elif objective is None:
        limit = _rounded(bound, outward)
        claim = f"No partition that meets the rules has a value {better} {limit}."
    elif objective == bound:
        claim = f"The partition meets the rules, and its value {shown(objective)} is optimal."
    else:
        claim = (
            f"The partition meets the rules, and has the value {shown(objective)}. None that "
            f"meets them has a value {better} {_rounded(bound, outward)}: the gap is at most "
            f"{_rounded(abs(objective - bound), ROUND_CEILING, 3)}."
        )
    sense = "maximise" if question.maximize else "minimise"
    threshold = float(question.threshold)
    less = f", with {exactly(threshold)} taken off each weight" if threshold else ""
    rules = "".join(f"\n  {rule}" for rule in _rules(question)) or " none"
    return (
        f"Checked in exact arithmetic. {claim}\n"
        f"Objective: {sense} {OBJECTIVES[question.criterion]}, on {question.n:,} items{less}\n"
        f"Rules:{rules}"
    )


def exactly(value: Fraction | float) -> str:
    """Write every digit of a decimal. A double gets the fewest digits that mean no other double."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return _rounded(Fraction(value), ROUND_FLOOR, MOST_DIGITS)


def shown(value: Fraction) -> str:
    """Write a computed value, and say so if that rounds it."""
    text = _rounded(value, ROUND_HALF_EVEN)
    return text if Fraction(text) == value else f"about {text}"


def _rounded(value: Fraction, direction: str, digits: int = 15) -> str:
    if value.denominator == 1 and digits >= 15:
        return str(value)
    context = Context(digits, direction, traps=[])
    decimal = context.normalize(context.divide(value.numerator, value.denominator))
    return f"{decimal:f}" if abs(decimal.adjusted()) < 20 else f"{decimal:e}"


def _rules(question: StatedQuestion) -> Iterator[str]:
    names = question.data.names

    def by_item(values: Iterable[Fraction | float], usual: int) -> str:
        unusual = [f"{n}: {exactly(v)}" for n, v in zip(names, values, strict=True) if v != usual]
        return ", ".join(unusual + [f"any other: {usual}"] * (len(unusual) < len(names)))

    if (question.fewest, question.most) != (1, question.n):
        yield f"the number of clusters is {_range(question.fewest, question.most)}"
    if question.min_size > 1 or question.max_size < question.size.sum():
        yield f"each cluster's size is {_range(question.min_size, question.max_size)}"
    if question.sizes:
        yield f"the sizes are {', '.join(map(str, question.sizes))}"
    if question.size.max() > 1:
        yield f"in sizes, the items count as {by_item(question.size.tolist(), 1)}"
    for title, pairs in (("together", question.together), ("apart", question.apart)):
        if len(pairs):
            yield f"{title}: " + "; ".join(f"{names[a]} and {names[b]}" for a, b in pairs.tolist())
    for title, amounts, least, most in question.limits:
        beyond, allowed = sum(map(abs, amounts)), _range(least, most)  # no total is further from 0
        if least < -beyond or most > beyond:
            allowed = (
                f"at most {exactly(most)}" if least < -beyond else f"at least {exactly(least)}"
            )
        yield f"each cluster's total of {title!r} is {allowed} ({by_item(amounts, 0)})"
    if question.forbids:
        yield "the pairs that the data omit are apart"
    elif question.omitted:
        yield f"the pairs that the data omit weigh {exactly(question.data.missing or 0)}"
    if question.demand is not None:
        yield f"the demands are {by_item(question.demand.tolist(), 1)}"
    if not question.is_site.all():
        yield "a centre is one of " + ", ".join(compress(names, question.is_site))
    if question.is_fixed.any():
        yield "these are centres: " + ", ".join(compress(names, question.is_fixed))


def _range(least: Fraction | int, most: Fraction | int) -> str:
    return exactly(least) if least == most else f"from {exactly(least)} to {exactly(most)}"
