"""What a classic method returns, alone or for a range of k."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cpp_solver.analysis import wording
from cpp_solver.analysis.classic.lloyd import cohesion, sum_of_squares
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.text import finite, html_table, number, printable, shortened, table
from cpp_solver.criteria import criterion_named
from cpp_solver.model.checking import objective
from cpp_solver.model.result import SHOWN_CLUSTERS, SHOWN_NAMES, Result, Status

SHOWN_MEMBERSHIPS = 10
UNPROVED = "found by a heuristic, and not proved optimal: compare (--compare) finds the best"


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    items: Items  # its options name the criterion that the method is judged by
    method: str
    labels: Ints
    seconds: float
    tree: Floats | None = None  # of a linkage, in SciPy's form
    memberships: Floats | None = None  # of fuzzy; `labels` takes each item's largest
    best: Result | None = None  # under the same criterion, if it was asked for

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def maximize(self) -> bool:
        return criterion_named(self.items.options.criterion).maximised

    @property
    def interrupted(self) -> bool:
        return self.best is not None and self.best.interrupted

    @cached_property
    def objective(self) -> float:
        """Computed on first use, since some criteria need the whole matrix."""
        if self.items.options.criterion == "k-means":
            return sum_of_squares(self.items.points, self.labels)
        if self.maximize and self.n_clusters == 1:
            return math.nan
        return objective(self.items.request, self.labels)

    @property
    def cohesion(self) -> float | None:
        """Of the method cosine: the sum of each item's cosine with its cluster's mean."""
        return cohesion(self.items.points, self.labels) if self.method == "cosine" else None

    @property
    def best_objective(self) -> float | None:
        return None if self.best is None else self.best.objective

    @property
    def from_best(self) -> float | None:
        return wording.shortfall(self.objective, self.best_objective, self.maximize)

    @property
    def clusters(self) -> list[list[Hashable]]:
        return self.to_result().clusters or []

    def to_result(self) -> Result:
        """As `solve` would give it, with no bound."""
        value = self.objective
        return Result(
            Status.FEASIBLE,
            finite(value),
            *((value, math.inf) if self.maximize else (-math.inf, value)),
            labels=self.labels,
            names=self.items.names,
            method=self.method,
            seconds=self.seconds,
            message="a heuristic, with no proof",
            criterion=self.items.options.criterion,
            maximize=self.maximize,
            options=self.items.options.asked() | {"n_clusters": self.n_clusters},
        )

    def to_dict(self) -> dict[str, Any]:
        return self.to_result().to_dict() | {
            "aggregate": self.items.options.aggregate,
            "cohesion": self.cohesion,
            "merges": None if self.tree is None else self.tree.tolist(),
            "memberships": None if self.memberships is None else self.memberships.tolist(),
            "best": self.best and self.best.to_dict(),
            "from_best": self.from_best,
        }

    def summary(self, *, whole: bool = True) -> str:
        return table(self._rows(whole))

    def _rows(self, whole: bool) -> list[list[str]]:
        options = self.items.options
        goal = "worst " * (options.aggregate == "worst") + options.criterion
        goal += " of the unit vectors" * (self.method == "cosine")
        sense = "larger" if self.maximize else "smaller"
        rows = [
            ["method", f"{self.method}, {self.seconds:.3g} s"],
            ["objective", f"{number(self.objective)} ({goal}; {sense} is better)"],
        ]
        if self.best is None:
            rows.append(["status", UNPROVED])
        if self.cohesion is not None:
            rows.append(["cohesion", number(self.cohesion)])
        if self.best is not None:
            rows += [["best", wording.standing(self.best)], ["from best", self.verdict]]
        for label, members in enumerate(self.clusters[: None if whole else SHOWN_CLUSTERS]):
            rows.append([f"cluster {label}", shortened(members, None if whole else SHOWN_NAMES)])
        if self.memberships is not None:
            rows.append(["least sure", "membership of each cluster"])
            for item in self.memberships.max(axis=1).argsort()[:SHOWN_MEMBERSHIPS].tolist():
                shares = " ".join(f"{share:.2f}" for share in self.memberships[item])
                rows.append([f"  {printable(self.items.names[item])}", shares])
        return rows

    @property
    def verdict(self) -> str:
        return "-" if self.best is None else wording.beside_the_best(self.objective, self.best)

    @property
    def proved_optimal(self) -> bool:
        return self.best is not None and self.best.status == "optimal" and self.from_best == 0

    def __repr__(self) -> str:
        return self.summary(whole=False)

    def _repr_html_(self) -> str:
        return html_table(self._rows(whole=False), header=False)


@dataclass(frozen=True, eq=False, repr=False)
class Elbow:
    """A clustering for each k from 1."""

    clusterings: list[Clustering]

    @property
    def values(self) -> list[float]:
        """What the method found. `proved` says which of them are known to be optimal."""
        return [clustering.objective for clustering in self.clusterings]

    @property
    def proved(self) -> list[bool]:
        return [clustering.proved_optimal for clustering in self.clusterings]

    @property
    def interrupted(self) -> bool:
        return any(clustering.interrupted for clustering in self.clusterings)

    @property
    def bend(self) -> int | None:
        """The k that lies farthest below the straight line between the curve's ends."""
        values = [each.best_objective or each.objective for each in self.clusterings]
        if len(values) < 3:
            return None
        slope = (values[-1] - values[0]) / (len(values) - 1)
        return 1 + min(range(len(values)), key=lambda step: values[step] - slope * step)

    def to_dict(self) -> dict[str, Any]:
        curve = [
            {
                "k": k,
                "objective": each.objective,
                "proved_optimal": each.proved_optimal,
                "best": each.best and each.best.to_dict(),
            }
            for k, each in enumerate(self.clusterings, 1)
        ]
        return {"method": self.clusterings[0].method, "bend": self.bend, "curve": curve}

    def summary(self) -> str:
        return table(self._rows()) + self._remark("\n\n{}")

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return html_table(self._rows()) + self._remark("<p>{}</p>")

    def _rows(self) -> list[list[str]]:
        compared = self.clusterings[0].best is not None
        rows = [["k", "sum of squares", "best" * compared, "from best" * compared, ""]]
        for k, each in enumerate(self.clusterings, 1):
            best = [wording.standing(each.best), each.verdict] if each.best else ["", ""]
            value = number(each.objective) + "*" * (each.best is None)
            rows.append([str(k), value, *best, "the elbow" * (k == self.bend)])
        return rows

    def _remark(self, form: str) -> str:
        return form.format(f"* {UNPROVED}") * any(each.best is None for each in self.clusterings)
