"""`run_classic` and `elbow`: the usual heuristics, and how far they are from the optimum."""

import math
import time
import warnings
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from cpp_solver.analysis.classic import fuzzy, hierarchy, lloyd
from cpp_solver.analysis.classic.choices import LINKAGES, METHODS, STARTS
from cpp_solver.analysis.clustering import Clustering, Elbow
from cpp_solver.analysis.items import LEAST_SECONDS, Items, refuse_options
from cpp_solver.api import solve_request
from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.names import unknown
from cpp_solver.io.table import looks_like_distances, table_of_numbers
from cpp_solver.model.building import LARGEST_WEIGHT
from cpp_solver.model.forms import whole_number
from cpp_solver.model.options import ENTRIES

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
    budget = Budget(items.options.time_limit)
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
    budget = Budget(items.options.time_limit)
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
            tree = hierarchy.merge_tree(_linkage_input(items), method)
            labels = hierarchy.cut_tree(tree, k or hierarchy.widest_gap(tree))
        elif method == "fuzzy":
            memberships = fuzzy.c_means(items.points, k, **settings)
            labels = memberships.argmax(axis=1)
        else:
            labels = _HARD_METHODS[method](items.points, k, **settings)
    if polishes:
        labels = lloyd.polished(items.points, labels, settings["seed"])
    order = _by_first_appearance(labels, k or 0)
    if memberships is not None:
        memberships = memberships[:, order]
    labels = order.argsort()[labels]
    if k and labels.max() + 1 < k and len(np.unique(items.points, axis=0)) < k:
        raise InputError(f"{method} cannot make {k} clusters: fewer than {k} points differ")
    return Clustering(items, method, labels, time.perf_counter() - began, tree, memberships)


_HARD_METHODS: dict[str, Any] = {
    "k-means": lloyd.k_means,
    "cosine": lloyd.cosine_k_means,
    "divisive": hierarchy.bisecting,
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
