"""Weights given pair by pair: lists, graphs and sparse matrices. No matrix is ever built."""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.io.instance import Instance, PairList
from cpp_solver.io.matrices import ROUNDING_NOISE

Place = Callable[[int], str]  # says where the entry with this index stands

END_TITLES = (
    ("from", "to"),
    ("source", "target"),
    ("src", "dst"),
    ("origin", "destination"),
    ("first", "second"),
    ("left", "right"),
    ("i", "j"),
    ("u", "v"),
)
END_SUFFIXES = (("1", "2"), ("a", "b"), ("l", "r"), ("x", "y"), *END_TITLES)
ITEM_WORDS = r"(unique|record)?(id|item|name|node|record|rec|vertex|index|idx|var)"


def are_end_titles(first: object, second: object) -> bool:
    """Whether two column titles announce the ends of a pair: `from, to` or `id_1, id_2`."""
    titles = (re.sub(r"[\W_]", "", str(title).lower()) for title in (first, second))
    ends = tuple(re.sub(f"^{ITEM_WORDS}|{ITEM_WORDS}$", "", title) for title in titles)
    both_name_items = all(re.search(ITEM_WORDS, str(title).lower()) for title in (first, second))
    return ends in END_TITLES or (both_name_items and ends in (*END_SUFFIXES, ("", "")))


def pair_list(
    names: Sequence[Hashable], first: Ints, second: Ints, weight: Floats, place: Place | None = None
) -> PairList:
    """Each distinct pair once. An item paired with itself is on the diagonal, so is ignored."""

    def entry(index: int) -> str:
        where = f" ({place(index)})" if place else ""
        return f"{names[first[index]]!r} and {names[second[index]]!r}{where}"

    low, high = np.minimum(first, second), np.maximum(first, second)
    for index in np.flatnonzero(~np.isfinite(weight) & (low != high))[:1]:
        fault = "missing (empty or NaN)" if np.isnan(weight[index]) else "infinite"
        raise InputError(
            f"the weight of {entry(index)} is {fault}. "
            "Give a number, or leave the pair out and use missing (--missing)"
        )
    given = np.flatnonzero(low != high)
    keys = low[given] * len(names) + high[given]
    _, first_copy, pair_of = np.unique(keys, return_index=True, return_inverse=True)
    kept = given[first_copy]
    original = kept[pair_of]
    differs = ~np.isclose(weight[given], weight[original], rtol=ROUNDING_NOISE, atol=0)
    for index, earlier in zip(given[differs][:1], original[differs], strict=False):
        raise InputError(
            f"a pair has two weights: {weight[earlier]:.12g} for {entry(earlier)}, "
            f"but {weight[index]:.12g} for {entry(index)}"
        )
    return PairList(low[kept], high[kept], weight[kept])


def from_ends(
    first: Sequence[Hashable], second: Sequence[Hashable], weight: Floats, place: Place
) -> Instance:
    """A list of pairs of names. The items are in the order of their first appearance."""
    number: dict[Hashable, int] = {}
    in_order = chain.from_iterable(zip(first, second, strict=True))
    ends = np.array([number.setdefault(name, len(number)) for name in in_order], dtype=np.int64)
    names = list(number)
    return Instance(names, pairs=pair_list(names, ends[::2], ends[1::2], weight, place))


def edge_arrays(graph: Any, attribute: str | None) -> tuple[Ints, Ints, Floats]:
    """The ends, as positions among the nodes, and the weight of each edge of a networkx graph."""
    number = {node: index for index, node in enumerate(graph)}
    first, second, weights = [], [], []
    for one, other, data in graph.edges(data=True):
        weight = data.get(attribute, 1)
        try:
            weights.append(float(weight))
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"the edge from {one!r} to {other!r} has the weight {weight!r}, which is no number"
            ) from None
        first.append(number[one])
        second.append(number[other])
    return np.array(first, np.int64), np.array(second, np.int64), np.array(weights, np.float64)


def from_graph(graph: Any) -> Instance:
    names = list(graph)
    unweighted = sum("weight" not in data for _, _, data in graph.edges(data=True))
    notes = (f"{unweighted:,} edges have no 'weight', so weigh 1",) if unweighted else ()
    return Instance(names, pairs=pair_list(names, *edge_arrays(graph, "weight")), notes=notes)


def from_sparse(matrix: Any) -> Instance:
    """The stored entries of a SciPy sparse matrix, stored zeros included."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
        raise InputError(
            f"a sparse matrix of weights must be square and real, not {matrix.dtype} of shape "
            f"{matrix.shape}. If its rows are points, give a metric"
        )
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    names = range(matrix.shape[0])
    first, second = entries.row.astype(np.int64), entries.col.astype(np.int64)
    return Instance(names, pairs=pair_list(names, first, second, entries.data.astype(np.float64)))
