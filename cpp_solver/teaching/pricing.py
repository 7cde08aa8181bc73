"""A round of column generation, told as a step."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpp_solver.analysis.wording import LP_DIGITS, ZERO, fraction
from cpp_solver.core.arrays import Floats
from cpp_solver.core.text import finite, number, shortened
from cpp_solver.model.trace import PricingRound
from cpp_solver.teaching.steps import SHOWN, Passage, Step, abridged

PRICE_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class PricingRoundStep(Step):
    TERMS = {
        "master": "An LP that takes a share of each known cluster, and covers each item once.",
        "price": "An item's dual value in the master: what covering it is worth just now.",
        "reduced cost": "A cluster's value, less its items' prices and the price of a cluster.",
        "pricing": "The search for clusters whose reduced cost would improve the master.",
    }

    event: PricingRound

    @property
    def x(self) -> Floats:
        """For each pair, the shares of the clusters that hold both."""
        x = np.zeros((len(self.names), len(self.names)))
        for members, share in self.event.used:
            x[np.ix_(members, members)] += share
        np.fill_diagonal(x, 0.0)
        return x

    @property
    def bound(self) -> float:
        return self.event.bound

    @property
    def found(self) -> list[tuple[list[int], float]]:
        """The new clusters with their reduced costs, the best first."""
        sign = -1 if self.items.request.maximize else 1
        return sorted(self.event.found, key=lambda new: (round(sign * new[1], 9), new[0]))

    def price(self, item: int) -> str:
        prices = self.event.prices
        return number(prices[item] * (abs(prices[item]) > ZERO * abs(prices).max()), PRICE_DIGITS)

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        return [*self._master(most), self._prices(most), self._pricing(most), self._bound()]

    def _master(self, most: int | None) -> list[Passage]:
        used = sorted(self.event.used, key=lambda old: (-round(old[1], 6), old[0]))
        lines = [f"{fraction(share)} of {self._set(each, most)}" for each, share in used[:most]]
        passages = [abridged("The master takes, of the clusters known:", lines, len(used))]
        if sum(len(members) * share for members, share in used) < len(self.names) - 1e-4:
            passages.append(Passage("These cannot meet all its rows yet, so it pays a penalty."))
        return passages

    def _prices(self, most: int | None) -> Passage:
        prices = [f"{self._name(item)}: {self.price(item)}" for item in range(len(self.names))]
        lines = [shortened(prices, most and 2 * most)]
        if abs(price := self.event.cluster_price) > ZERO * abs(self.event.prices).max():
            lines.append(f"a cluster: {number(price, PRICE_DIGITS)}")
        return Passage("Its duals are the prices:", tuple(lines))

    def _pricing(self, most: int | None) -> Passage:
        side = "more" if self.items.request.maximize else "less"
        if not (found := self.found):
            return Passage(f"Pricing finds no new cluster whose value is {side} than its prices.")
        lines = [
            f"{self._set(members, most)}   (reduced cost {number(reduced, PRICE_DIGITS)})"
            for members, reduced in found[:most]
        ]
        sentence = f"Pricing adds clusters whose value is {side} than their prices:"
        return abridged(sentence, lines, len(found))

    def _bound(self) -> Passage:
        if not math.isfinite(self.event.bound):
            return Passage(
                "It was a quick search, which may have missed better ones: no bound yet."
            )
        bound = number(self.event.bound, LP_DIGITS)
        return Passage(f"It also bounds every reduced cost, so no partition here beats {bound}.")

    def _fields(self, most: int | None) -> dict[str, Any]:
        event, named = self.event, self._named
        return {
            "stage": "pricing",
            "bound": finite(event.bound),
            "used": [{"cluster": named(each), "share": share} for each, share in event.used],
            "prices": event.prices.tolist(),
            "cluster_price": float(event.cluster_price),
            "found_count": len(event.found),
            "found": [
                {"cluster": named(members), "reduced_cost": reduced}
                for members, reduced in self.found[:most]
            ],
        }
