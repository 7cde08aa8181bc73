"""The user's weights in exact arithmetic: a partition's value, and the claim as a goal."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cpp_solver.proof.checker.goals import ONE, Dense, Goal, Listed, joined, target_in
from cpp_solver.proof.checker.question import StatedQuestion
from cpp_solver.proof.checker.reading import Array, Fields, require
from cpp_solver.proof.checker.sites import Sites


class Exact:
    """The weights as whole numbers over one denominator: less the threshold, and maybe squared."""

    def __init__(self, question: StatedQuestion) -> None:
        self.question, data = question, question.data
        omitted = data.missing if question.omitted and not question.forbids else None
        given = np.append(data.weights, float(question.threshold) if omitted is None else omitted)
        distinct, self._which = np.unique(given, return_inverse=True)
        values, self.denominator = _over_one_denominator([*distinct.tolist(), question.threshold])
        self._distinct = values[:-1] - values[-1]
        if question.criterion == "k-means":
            self._distinct, self.denominator = self._distinct**2, self.denominator**2

    def _listed(self, distinct: Array) -> Listed:
        question, weights = self.question, distinct[self._which]
        missing = None if question.forbids else weights[-1]
        links = question.apart, joined(question.n, question.together)
        rules, divides = question.rules().tightened(), question.criterion == "k-means"
        return Listed(question.data.pairs, weights[:-1], missing, *links, rules, divides)

    def _centered(self, matrix: Array) -> Dense:
        """Each cluster has a site, and a fixed centre is served by none but itself."""
        question, rules = self.question, self.question.rules()
        is_fixed, is_site = question.is_fixed, question.is_site | question.is_fixed
        serves = is_site[:, None] & (~is_fixed | np.eye(question.n, dtype=bool))
        fewest, most = max(rules.fewest, int(is_fixed.sum())), min(rules.most, int(is_site.sum()))
        rules = rules._replace(fewest=fewest, most=most).tightened()
        return replace(
            self._listed(self._distinct).dense(), weights=matrix, rules=rules, serves=serves
        )

    def _total(self) -> int:
        weights = self._distinct[self._which]
        return int(weights[:-1].sum() + weights[-1] * self.question.omitted)

    def _demand(self) -> tuple[Array, int]:
        demand = self.question.demand
        return _over_one_denominator([1] * self.question.n if demand is None else demand.tolist())

    def objective(self, labels: Array) -> Fraction:
        question = self.question
        if question.criterion == "p-median":
            return sum(self._costs_from_centers(labels), Fraction()) / self.denominator
        weights, counts = self._distinct[self._which], np.bincount(labels).astype(object)
        first, second = labels[question.data.pairs.T]
        inner, inside = counts * (counts - 1) // 2 * weights[-1], np.flatnonzero(first == second)
        np.add.at(inner, first[inside], weights[inside] - weights[-1])
        if question.criterion == "k-means":
            return sum(map(Fraction, inner, counts), Fraction()) / self.denominator
        total = inner.sum() if question.criterion == "clique" else 2 * (self._total() - inner.sum())
        return Fraction(total, self.denominator)

    def _costs_from_centers(self, labels: Array) -> Iterator[Fraction]:
        question, matrix = self.question, self._listed(self._distinct).dense().weights
        demand, denominator = self._demand()
        for label in range(labels.max() + 1):
            members = labels == label
            centers = members & (
                question.is_fixed if question.is_fixed[members].any() else question.is_site
            )
            yield Fraction((matrix[centers][:, members] @ demand[members]).min(), denominator)

    def goal(self, claim: Fields) -> tuple[Goal, Fraction]:
        """The claim as a goal, and the bound on the user's objective that follows from it.

        The goal is to minimise, in its `unit`. Its weights are rounded down or, if they are nearly
        `whole`, to the nearest. The bound allows for what that may have added.
        """
        question, values, denominator = self.question, self._distinct, self.denominator
        unit, whole, target = claim.number("unit"), claim.flag("whole"), target_in(claim)
        sign = -1 if question.maximize and question.criterion != "cut" else 1
        require(unit > 0 and not (whole and question.criterion == "k-means"), "the unit is wrong")
        if has_demand := question.demand is not None:
            demand, of_demand = self._demand()
            values = self._listed(values).dense().weights * demand
            denominator *= of_demand
        over, under = values * (sign * ONE * unit.denominator), denominator * unit.numerator
        rounded = (over + under * ONE // 2) // (under * ONE) * ONE if whole else over // under
        added = Fraction(max(0, (rounded * under - over).max()), under) if whole else 0
        problem: Listed | Dense | Sites
        if question.criterion == "p-median":
            matrix = rounded if has_demand else self._listed(rounded).dense().weights
            if claim.flag("on_clusters"):
                problem = self._centered(matrix)
            else:
                problem = Sites.of(matrix, question.most, question.is_fixed, question.is_site)
        else:
            problem = self._listed(rounded)
        goal = Goal(problem, target, ONE if whole else 1)
        least: int | Fraction = -(-target // ONE) * ONE if whole else target - 1
        least -= added * math.comb(question.n + 1, 2)
        bound = Fraction(least, ONE) * unit * sign
        if question.criterion == "cut":
            bound = 2 * (Fraction(self._total(), self.denominator) - bound)
        return goal, bound


def _over_one_denominator(doubles: list[float | Fraction]) -> tuple[Array, int]:
    ratios = [each.as_integer_ratio() for each in doubles]
    common = max(denominator for _, denominator in ratios)  # all are powers of two
    return np.array([top * (common // bottom) for top, bottom in ratios], object), common
