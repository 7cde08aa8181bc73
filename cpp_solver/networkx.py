"""Communities of a networkx graph with the greatest modularity."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.api import solve
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.pairs import edge_arrays
from cpp_solver.model.result import Progress, Result

FIXED_OPTIONS = ("criterion", "aggregate", "maximize", "threshold", "metric", "missing")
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


def modularity_communities(
    G: Any,
    weight: str | None = "weight",
    resolution: float = 1,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Result:
    """Partition the nodes so that `networkx.community.modularity` is as large as possible.

    Weights, self-loops, parallel edges, directions and `resolution` count as they do there.
    The result's `objective` and bounds are modularities, and its `clusters` hold the nodes.
    Other options, such as `time_limit` or `max_size`, are those of `cpp_solver.solve`.

    >>> import networkx as nx
    >>> round(modularity_communities(nx.karate_club_graph(), weight=None).objective, 7)
    0.4197896
    """
    for option in FIXED_OPTIONS:
        if option in options:
            raise InputError(f"{option} does not apply to modularity, which fixes the objective")
    if not hasattr(G, "is_directed"):
        raise InputError(f"modularity needs a networkx graph, and not a {type(G).__name__}")
    if not np.isfinite(resolution):
        raise InputError(f"resolution must be a finite number, and not {resolution}")
    require_dense_limit(len(G))
    matrix, modularity = _pair_weights(len(G), *_arcs(G, weight), float(resolution))
    if on_progress is not None:
        options["on_progress"] = lambda progress: on_progress(modularity.progress(progress))
    result = solve(Dataset("graph", list(G), matrix=matrix, maximize=True), **options)
    history = tuple(map(modularity.progress, result.history))
    return replace(result, **modularity.of(result), history=history, criterion="modularity")


def _arcs(graph: Any, attribute: str | None) -> tuple[Ints, Ints, Floats]:
    """Tails, heads and weights. An undirected edge is two arcs, so a loop counts twice."""
    tails, heads, weights = edge_arrays(graph, attribute)
    for edge in np.flatnonzero(~np.isfinite(weights))[:1]:
        nodes = list(graph)
        raise InputError(
            f"the edge from {nodes[tails[edge]]!r} to {nodes[heads[edge]]!r} "
            f"has the weight {weights[edge]}"
        )
    if weights.sum() == 0:
        raise InputError("modularity is not defined for a graph whose edges weigh 0 in all")
    if graph.is_directed():
        return tails, heads, weights
    return np.append(tails, heads), np.append(heads, tails), np.tile(weights, 2)


def _pair_weights(
    n: int, tails: Ints, heads: Ints, weights: Floats, resolution: float
) -> tuple[Floats, _Conversion]:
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
    low, high = np.minimum(tails, heads), np.maximum(tails, heads)
    matrix = np.zeros((n, n))
    np.add.at(matrix, (low, high), q * total * weights)
    matrix[high, low] = matrix[low, high]
    for rows in row_blocks(n):
        matrix[rows] -= p * (np.outer(leaving[rows], entering) + np.outer(entering[rows], leaving))
    np.fill_diagonal(matrix, 0.0)

    step = 1
    if exact:
        step = int(np.gcd.reduce([np.gcd.reduce(row.astype(np.int64)) for row in matrix])) or 1
        matrix /= step
    return matrix, _Conversion(float(step / (q * total**2)), float(constant / (q * total**2)))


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
