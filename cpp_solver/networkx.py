"""Communities of a networkx graph with the greatest modularity."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.api import best_of_request, solve_request
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import NullModel, PairList
from cpp_solver.io.pairs import edge_arrays, from_edges
from cpp_solver.io.preparing import prepare
from cpp_solver.model.options import Options
from cpp_solver.model.request import Request, make_request
from cpp_solver.model.result import Progress, Result

FIXED_OPTIONS = ("criterion", "aggregate", "maximize", "threshold", "metric", "missing", "wishes")
FINEST_STEP = 10_000  # parts of 1: a finer step would not help to round a bound
EXACT_SUMS = 2.0**50  # whole numbers below this add up without error


class _Conversion(NamedTuple):
    """Modularity as a function of the summed weight inside the clusters."""

    scale: float
    offset: float

    def __call__(self, value: float) -> float:
        return self.offset + self.scale * value

    def of(self, report: Progress | Result) -> dict[str, Any]:
        return {
            "objective": None if report.objective is None else self(report.objective),
            "lower_bound": self(report.lower_bound),
            "upper_bound": self(report.upper_bound),
        }

    def progress(self, progress: Progress) -> Progress:
        return progress._replace(**self.of(progress))

    def result(self, result: Result) -> Result:
        statistics = dict(result.statistics)
        if statistics.get("root_bound") is not None:
            statistics["root_bound"] = self(statistics["root_bound"])
        history = tuple(map(self.progress, result.history))
        return replace(
            result,
            **self.of(result),
            history=history,
            statistics=statistics,
            criterion="modularity",
            message=result.message.replace("set threshold,", "raise resolution, or set"),
        )


def modularity_communities(
    G: Any,
    weight: str | None = "weight",
    resolution: float = 1,
    **options: Any,
) -> Result:
    """Partition the nodes so that `networkx.community.modularity` is as large as possible.

    `G` is a networkx graph, or a network that `cpp_solver.read` returned.
    Weights, self-loops, parallel edges, directions and `resolution` count as they do there.
    The result's `objective` and bounds are modularities, and its `clusters` hold the nodes.
    Other options, such as `time_limit` or `max_size`, are those of `cpp_solver.solve`.

    >>> import networkx as nx
    >>> round(modularity_communities(nx.karate_club_graph(), weight=None).objective, 7)
    0.4197896
    """
    request, as_modularity = _as_clique(G, weight, resolution, options)
    return as_modularity(solve_request(request))


def best_communities(
    G: Any, count: int, weight: str | None = "weight", resolution: float = 1, **options: Any
) -> list[Result]:
    """The `count` partitions of greatest modularity, as `cpp_solver.solve_best` lists them."""
    request, as_modularity = _as_clique(G, weight, resolution, options)
    return [*map(as_modularity, best_of_request(request, count))]


def _as_clique(
    graph: Any, weight: str | None, resolution: float, options: dict[str, Any]
) -> tuple[Request, Callable[[Result], Result]]:
    """The clique problem, and what turns its results into modularities."""
    for option in FIXED_OPTIONS:
        if option in options:
            raise InputError(f"{option} does not apply to modularity, which fixes the objective")
    if options.get("certificate") is not None:
        raise InputError("no certificate covers modularity: solve its matrix, and certify that")
    if not np.isfinite(resolution):
        raise InputError(f"resolution must be a finite number, and not {resolution}")
    own = {"resolution": float(resolution)} if resolution != 1 else {}
    if symmetrize := options.pop("symmetrize", None):
        own["symmetrize"] = symmetrize
    names, arcs = _network(graph, weight, symmetrize)
    pairs, null_model, modularity = _pair_weights(len(names), *arcs, float(resolution))
    if callable(on_progress := options.get("on_progress")):
        options["on_progress"] = lambda progress: on_progress(modularity.progress(progress))
    edges = replace(from_edges("graph", names, pairs, False), maximize=True)
    request = make_request(edges, Options.from_keywords(options))
    instance = replace(request.instance, missing=0.0, null_model=null_model)

    def as_modularity(result: Result) -> Result:
        return replace(modularity.result(result), options={**result.options, **own})

    return replace(request, instance=instance), as_modularity


def _network(
    graph: Any, attribute: str | None, symmetrize: str | None
) -> tuple[Sequence[Hashable], PairList]:
    """The nodes and the arcs. An undirected edge is two arcs, so a loop counts twice."""
    if hasattr(graph, "is_directed"):
        edges = edge_arrays(graph, attribute)
        names = list(graph)
        for edge in np.flatnonzero(~np.isfinite(edges.weight))[:1]:
            raise InputError(
                f"the edge from {names[edges.first[edge]]!r} to {names[edges.second[edge]]!r} "
                f"has the weight {edges.weight[edge]}"
            )
        graph = from_edges("graph", names, edges, graph.is_directed())
    elif not isinstance(graph, Dataset) or graph.table is not None:
        given = graph.description if isinstance(graph, Dataset) else f"a {type(graph).__name__}"
        raise InputError(f"modularity needs a networkx graph or a network file, and not {given}")
    elif attribute != "weight":
        raise InputError("weight names an attribute of a networkx graph: a file has one weight")
    if graph.directed and graph.pairs is not None and not symmetrize:
        arcs = graph.pairs
    else:
        first, second, weight = _undirected_edges(graph, symmetrize)
        arcs = PairList(np.append(first, second), np.append(second, first), np.tile(weight, 2))
    if arcs.weight.sum() == 0:
        raise InputError("modularity is not defined for a graph whose edges weigh 0 in all")
    return graph.names, arcs


def _undirected_edges(graph: Dataset, symmetrize: str | None) -> PairList:
    """Each edge once, with the loops of a list. A matrix's diagonal is ignored, as ever."""
    instance = prepare(graph, symmetrize=symmetrize, missing=0.0)
    if graph.pairs is not None and instance.pairs is not None:
        is_loop = graph.pairs.first == graph.pairs.second
        both = zip(instance.pairs, graph.pairs, strict=True)
        return PairList(*(np.append(edges, given[is_loop]) for edges, given in both))
    assert instance.matrix is not None
    first, second = np.nonzero(np.triu(instance.matrix))
    return PairList(first, second, instance.matrix[first, second])


def _pair_weights(
    n: int, tails: Ints, heads: Ints, weights: Floats, resolution: float
) -> tuple[PairList, NullModel, _Conversion]:
    """The weights of the clique problem, whole if they can be: the solver then rounds bounds.

    With arcs A of total weight M and resolution p/q, modularity is the sum, over all i and j
    in one cluster, of B_ij / (q M²), where B_ij = q M A_ij - p out_i in_j. So a pair weighs
    B_ij + B_ji, and the diagonal adds a constant.
    """
    exact = _in_whole_numbers(weights, resolution)
    weights, p, q = exact or (weights / np.abs(weights).max(), resolution, 1.0)
    total = weights.sum()
    leaving, entering = np.bincount(tails, weights, n), np.bincount(heads, weights, n)
    constant = q * total * weights[tails == heads].sum() - p * (leaving @ entering)
    is_edge = tails != heads
    keys = (np.minimum(tails, heads) * n + np.maximum(tails, heads))[is_edge]
    keys, pair_of = np.unique(keys, return_inverse=True)
    listed = q * total * np.bincount(pair_of, weights[is_edge], len(keys))
    # Without directions, all is counted twice.
    step = 2 if exact and (leaving == entering).all() and not (listed % 2).any() else 1
    model = NullModel(leaving.astype(float), -p * entering / step, exact is not None)
    conversion = _Conversion(float(step / (q * total**2)), float(constant / (q * total**2)))
    return PairList(*np.divmod(keys, n), listed / step), model, conversion


def _in_whole_numbers(weights: Floats, resolution: float) -> tuple[Floats, float, float] | None:
    """Whole weights in the same proportions, and the resolution as p and q, if small ones exist."""
    ratio = Fraction(resolution).limit_denominator(FINEST_STEP)
    if float(ratio) != resolution or np.abs(weights).max() >= EXACT_SUMS / FINEST_STEP:
        return None
    whole = np.round(weights * FINEST_STEP)
    if not np.array_equal(whole / FINEST_STEP, weights):
        return None
    whole /= np.gcd.reduce(whole.astype(np.int64))
    p, q = float(ratio.numerator), float(ratio.denominator)
    return (whole, p, q) if (abs(p) + q) * np.abs(whole).sum() ** 2 < EXACT_SUMS else None
