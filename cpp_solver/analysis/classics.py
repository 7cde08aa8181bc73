"""`run_classic` and `elbow`: the usual heuristics, and how far they are from the optimum."""

import math
import time
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from cpp_solver.analysis import classic_methods
from cpp_solver.analysis.choices import LINKAGES, METHODS, STARTS
from cpp_solver.analysis.classic_methods import cohesion, sum_of_squares
from cpp_solver.analysis.items import (
    LEAST_SECONDS,
    Items,
    beside_the_best,
    refuse_options,
    shortfall,
    standing,
)
from cpp_solver.api import solve_request
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import finite, html_table, number, printable, shortened, table
from cpp_solver.criteria import criterion_named
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.names import unknown
from cpp_solver.io.table import looks_like_distances, table_of_numbers
from cpp_solver.model.building import LARGEST_WEIGHT
from cpp_solver.model.checking import objective
from cpp_solver.model.options import ENTRIES, whole_number
from cpp_solver.model.result import SHOWN_CLUSTERS, SHOWN_NAMES, Result, Status

# --------------------------------------------------------------------------------------------------
# What a classic method returns, alone or for a range of k.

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
        return shortfall(self.objective, self.best_objective, self.maximize)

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
            rows += [["best", standing(self.best)], ["from best", self.verdict]]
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
        return "-" if self.best is None else beside_the_best(self.objective, self.best)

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
            best = [standing(each.best), each.verdict] if each.best else ["", ""]
            value = number(each.objective) + "*" * (each.best is None)
            rows.append([str(k), value, *best, "the elbow" * (k == self.bend)])
        return rows

    def _remark(self, form: str) -> str:
        return form.format(f"* {UNPROVED}") * any(each.best is None for each in self.clusterings)


# --------------------------------------------------------------------------------------------------
# `run_classic` and `elbow`: the usual heuristics, and how far they are from the optimum.

SETTINGS = ("start", "restarts", "fuzziness")
DATA_KEYWORDS = [name for name, entry in ENTRIES.items() if entry.topic == "data"]
SEARCH_KEYWORDS = ("time_limit", "workers", "on_progress")
RESTARTS = 10
FUZZINESS = 2.0
SEEDS = 2**32  # that scikit-learn takes


def run_classic(
    data: Any,
    method: str = "k-means",
    n_clusters: int | None = None,
    *,
    compare: bool = False,
    **options: Any,
) -> Clustering:
    """Cluster by k-means, cosine, single, complete, average, centroid, divisive or fuzzy.

    The data are points, unless they are a file's weights or `metric` is `precomputed`. Without
    `n_clusters`, a linkage is cut at the widest gap between merges. `compare` also solves the
    method's criterion exactly, within `time_limit`.

    The settings are `start` (k-means++, random, farthest-first, hierarchical), `restarts`,
    `fuzziness` and `seed`. The keywords on how to take the data are those of `solve`.

    >>> run_classic([[0.0], [1.0], [10.0], [11.0]], "k-means", 2).clusters
    [[0, 1], [2, 3]]
    """
    items, settings = _prepare(data, method, compare, options)
    if n_clusters is None and method not in LINKAGES:
        raise InputError(f"{method} needs n_clusters (-k). The elbow (--elbow 10) helps to choose")
    k = None if n_clusters is None else _cluster_count("n_clusters", n_clusters, items)
    budget = Budget(items.options.search_seconds)
    clustering = _cluster(items, method, k, settings)
    return _beside_the_best(clustering, budget.left()) if compare else clustering


def elbow(
    data: Any,
    max_clusters: int = 10,
    method: str = "k-means",
    *,
    compare: bool = False,
    **options: Any,
) -> Elbow:
    """Find the sum of squares for each k up to `max_clusters`. The keywords are `run_classic`'s.

    A poor local optimum would bend the curve. So unless a `start` is named, the partitions of
    k-means are improved by local search.
    """
    items, settings = _prepare(data, method, compare, options)
    if items.options.criterion != "k-means":
        raise InputError(f"the elbow is for sums of squares: for {method}, plot the dendrogram")
    most = min(whole_number("max_clusters", max_clusters), len(np.unique(items.points, axis=0)))
    budget = Budget(items.options.search_seconds)
    polishes = method == "k-means" and "start" not in options
    curve = [_cluster(items, method, k, settings, polishes) for k in range(1, most + 1)]
    for done in range(most if compare else 0):
        curve[done] = _beside_the_best(curve[done], budget.left() / (most - done))
        if curve[done].interrupted:
            break
    return Elbow(curve)


def _prepare(
    data: Any, method: str, compare: bool, options: dict[str, Any]
) -> tuple[Items, dict[str, Any]]:
    """Check everything once: the items, and the settings that the method's function takes."""
    if method not in METHODS:
        raise unknown("classic method", method, METHODS)
    for name in options.keys() - {*SETTINGS, *DATA_KEYWORDS, *SEARCH_KEYWORDS, "seed"}:
        raise InputError(f"the classic methods have no option {name!r}")
    traits = METHODS[method]
    foreign = [name for name in SETTINGS if name not in traits.settings]
    refuse_options(options, foreign, f"{method} has no such setting")
    if not compare:
        refuse_options(options, SEARCH_KEYWORDS, "only compare (--compare) starts a search")
        if method in LINKAGES:
            refuse_options(options, ["seed"], "a linkage draws no random numbers")
    keywords = {name: value for name, value in options.items() if name not in SETTINGS}
    keywords.setdefault("metric", _default_metric(data, traits.needs_points))
    items = Items.of(
        data, keywords | {"criterion": traits.criterion, "aggregate": traits.aggregate}
    )
    if method == "cosine" and items.metric == "cosine":
        items = items.with_options(metric="euclidean")
    if traits.needs_points and items.metric != "euclidean":
        raise InputError(
            f"{method} needs a table of points and the metric euclidean. Any matrix or metric "
            "can go to the methods single, complete and average"
        )
    if len(items.names) < 2:
        raise InputError("the classic methods need at least two items")
    if items.metric == "euclidean":
        refuse_options(options, ["missing", "symmetrize"], "points give every pair, once")
        if "metric" not in options and looks_like_distances(items.attributes):
            raise InputError("these points look like distances: set metric to 'precomputed'")
        if np.abs(items.points).max() > LARGEST_WEIGHT:
            raise InputError("the coordinates are too large to compute with: rescale them")
    settings = _settings(options, traits.settings) | {"seed": items.options.seed % SEEDS}
    return _unit_vectors(items) if method == "cosine" else items, settings


def _default_metric(data: Any, needs_points: bool) -> str:
    if not isinstance(data, Dataset):
        return "euclidean"
    has_weights = data.table is None or (data.tsplib_distance and not needs_points)
    return data.metric or ("precomputed" if has_weights else "euclidean")


def _settings(options: dict[str, Any], wanted: tuple[str, ...]) -> dict[str, Any]:
    start = options.get("start", "k-means++")
    if start not in STARTS:
        raise unknown("start", start, STARTS)
    if start == "hierarchical":
        refuse_options(options, ["restarts"], "the hierarchical start is made once")
    restarts = options.get("restarts", 1 if start == "hierarchical" else RESTARTS)
    fuzziness = options.get("fuzziness", FUZZINESS)
    if not isinstance(fuzziness, Real) or not 1 < float(fuzziness) < math.inf:
        raise InputError(f"fuzziness must be a number above 1, not {fuzziness!r}")
    every = {"start": start, "restarts": whole_number("restarts", restarts), "fuzziness": fuzziness}
    return {name: every[name] for name in wanted}


def _unit_vectors(items: Items) -> Items:
    lengths = np.linalg.norm(items.points, axis=1, keepdims=True)
    for item in np.flatnonzero(lengths == 0)[:1].tolist():
        raise InputError(f"item {items.names[item]!r} is all zeros, so it has no cosine")
    titles = [column.title for column in items.attributes]
    table = table_of_numbers(items.points / lengths, items.names, titles)
    options = replace(items.options, columns=None, standardize=False, nominal=None, ordinal=None)
    return Items(Dataset("points", items.names, table=table), options)


def _cluster_count(name: str, given: int, items: Items) -> int:
    if (k := whole_number(name, given)) > len(items.names):
        raise InputError(f"{k} clusters need {k} items, and there are {len(items.names)}")
    return k


def _cluster(
    items: Items, method: str, k: int | None, settings: dict[str, Any], polishes: bool = False
) -> Clustering:
    began = time.perf_counter()
    tree = memberships = None
    with warnings.catch_warnings():
        # The libraries warn of square tables and of repeated points. Both are checked here.
        warnings.simplefilter("ignore", UserWarning)
        if method in LINKAGES or k is None:
            tree = classic_methods.merge_tree(_linkage_input(items), method)
            labels = classic_methods.cut_tree(tree, k or classic_methods.widest_gap(tree))
        elif method == "fuzzy":
            memberships = classic_methods.c_means(items.points, k, **settings)
            labels = memberships.argmax(axis=1)
        else:
            labels = _HARD_METHODS[method](items.points, k, **settings)
    if polishes:
        labels = classic_methods.polished(items.points, labels, settings["seed"])
    order = _by_first_appearance(labels, k or 0)
    if memberships is not None:
        memberships = memberships[:, order]
    labels = order.argsort()[labels]
    if k and labels.max() + 1 < k and len(np.unique(items.points, axis=0)) < k:
        raise InputError(f"{method} cannot make {k} clusters: fewer than {k} points differ")
    return Clustering(items, method, labels, time.perf_counter() - began, tree, memberships)


_HARD_METHODS: dict[str, Any] = {
    "k-means": classic_methods.k_means,
    "cosine": classic_methods.cosine_k_means,
    "divisive": classic_methods.bisecting,
}


def _linkage_input(items: Items) -> Any:
    from scipy.spatial.distance import squareform

    require_dense_limit(len(items.names))
    if items.metric == "euclidean":
        return items.points
    if items.has_unknown_pairs:
        raise InputError("a linkage needs every distance: set missing (--missing) to a number")
    if items.request.instance.maximize or items.matrix.min() < 0:
        raise InputError("a linkage needs distances, but these weights are signed or similarities")
    return squareform(items.matrix, checks=False)


def _by_first_appearance(labels: Ints, k: int) -> Ints:
    """The labels in the order of their first items, and then those of no item."""
    first = np.full(max(k, labels.max() + 1), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first.argsort(kind="stable")


def _beside_the_best(clustering: Clustering, seconds: float) -> Clustering:
    request = clustering.items.request
    search = replace(
        request.options,
        n_clusters=clustering.n_clusters,
        initial=clustering.labels,
        time_limit=max(seconds, LEAST_SECONDS),
    )
    return replace(clustering, best=solve_request(replace(request, options=search)))
