"""Weights given pair by pair: lists, graphs and sparse matrices. No matrix is ever built."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import Instance, PairList
from cpp_solver.io.matrices import COMBINE, HOW_TO_COMBINE, ROUNDING_NOISE
from cpp_solver.io.names import counted

Place = Callable[[int], str]  # says where the entry with this index stands

END_TITLES = (
    *(("from", "to"), ("source", "target"), ("src", "dst"), ("origin", "destination")),
    *(("first", "second"), ("left", "right"), ("i", "j"), ("u", "v")),
)
END_SUFFIXES = (("1", "2"), ("a", "b"), ("l", "r"), ("x", "y"), *END_TITLES)
ITEM_WORDS = r"(unique|record)?(id|item|name|node|record|rec|vertex|index|idx|var)"


def are_end_titles(first: object, second: object) -> bool:
    """Whether two column titles announce the ends of a pair: `from, to` or `id_1, id_2`."""
    titles = (re.sub(r"[\W_]", "", str(title).lower()) for title in (first, second))
    ends = tuple(re.sub(f"^{ITEM_WORDS}|{ITEM_WORDS}$", "", title) for title in titles)
    both_name_items = all(re.search(ITEM_WORDS, str(title).lower()) for title in (first, second))
    return ends in END_TITLES or (both_name_items and ends in (*END_SUFFIXES, ("", "")))


def listed_once(names: Sequence[Hashable], pairs: PairList, place: Place | None = None) -> PairList:
    """Each direction of each pair once, with a finite weight. Copies must agree."""
    first, second, weight = pairs

    def entry(index: int) -> str:
        where = f" ({place(index)})" if place else ""
        return f"{names[first[index]]!r} and {names[second[index]]!r}{where}"

    keys, is_blank = first * len(names) + second, np.isnan(weight)
    # The diagonal, and the blank half of a stacked triangle, need no weight.
    is_spare = first == second
    is_spare[is_blank] |= np.isin((second * len(names) + first)[is_blank], keys[~is_blank])
    for index in np.flatnonzero(~np.isfinite(weight) & ~is_spare)[:1]:
        raise InputError(
            f"the weight of {entry(index)} is "
            f"{'missing (empty or NaN)' if is_blank[index] else 'infinite'}. "
            "Give a number, or leave the pair out and use missing (--missing)"
        )
    given = np.flatnonzero(np.isfinite(weight))
    _, first_copy, copy_of = np.unique(keys[given], return_index=True, return_inverse=True)
    kept = given[first_copy]
    differs = _differ(weight[given], weight[kept[copy_of]]) & ~is_spare[given]
    for index, earlier in zip(given[differs][:1], kept[copy_of[differs]], strict=False):
        raise InputError(
            f"a pair has two weights: {weight[earlier]:.12g} for {entry(earlier)}, "
            f"but {weight[index]:.12g} for {entry(index)}"
        )
    return PairList(first[kept], second[kept], weight[kept])


def undirected(dataset: Dataset, symmetrize: str | None, missing: float | str | None) -> Instance:
    """One weight a pair, from the one or two directions that are listed. Loops are ignored."""
    assert dataset.pairs is not None
    names, (first, second, weight) = dataset.names, dataset.pairs
    first, second, weight = (array[first != second] for array in (first, second, weight))
    keys = np.minimum(first, second) * len(names) + np.maximum(first, second)
    keys, pair_of = np.unique(keys, return_inverse=True)
    low, high = np.divmod(keys, len(names))
    there, back = both = np.full((2, len(keys)), np.nan)
    both[(first > second).astype(int), pair_of] = weight
    is_one_way = np.isnan(there + back)

    def ends(chosen: Flags) -> str:
        return f"{names[low[chosen.argmax()]]!r} and {names[high[chosen.argmax()]]!r}"

    if not symmetrize:
        if (differs := _differ(there, back) & ~is_one_way).any():
            raise InputError(
                f"{ends(differs)} have two weights, {there[differs][0]:.12g} one way and "
                f"{back[differs][0]:.12g} the other. {HOW_TO_COMBINE}"
            )
        if is_one_way.any() and not is_one_way.all():
            raise InputError(
                f"{ends(~is_one_way)} are listed both ways, but {ends(is_one_way)} only one way. "
                + HOW_TO_COMBINE
            )
        return Instance(names, pairs=PairList(low, high, np.fmax(there, back)), missing=missing)
    if missing is None and is_one_way.any():
        raise InputError(
            f"{ends(is_one_way)} are listed only one way. "
            "Give the weight of an omitted direction with missing (--missing)"
        )
    if not (missing is None or isinstance(missing, str)):
        both[np.isnan(both)] = missing
        missing = float(missing) * (2 if symmetrize == "sum" else 1)
    weight = COMBINE[symmetrize](there, back)
    kept = ~np.isnan(weight)  # a pair is forbidden if either direction is
    return Instance(names, pairs=PairList(low[kept], high[kept], weight[kept]), missing=missing)


def _differ(some: Floats, others: Floats) -> Flags:
    return ~np.isclose(some, others, rtol=ROUNDING_NOISE, atol=0)


def from_ends(
    first: Sequence[Hashable], second: Sequence[Hashable], weight: Floats, place: Place
) -> Dataset:
    """A list of pairs of names. The items are in the order of their first appearance."""
    number: dict[Hashable, int] = {}
    in_order = chain.from_iterable(zip(first, second, strict=True))
    ends = np.array([number.setdefault(name, len(number)) for name in in_order], dtype=np.int64)
    pairs = listed_once(list(number), PairList(ends[::2], ends[1::2], weight), place)
    return Dataset("pair list", list(number), pairs=pairs)


def from_edges(layout: str, names: Sequence[Hashable], edges: PairList, directed: bool) -> Dataset:
    """A graph. Parallel edges add up, as in networkx."""
    first, second, weight = edges
    if not directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys, copy_of = np.unique(first * len(names) + second, return_inverse=True)
    first, second = np.divmod(keys, len(names))
    weight = np.bincount(copy_of, weight).astype(np.float64)
    pairs = listed_once(names, PairList(first, second, weight))
    return Dataset(layout, names, (counted(len(weight), "edge"),), pairs=pairs, directed=directed)


def edge_arrays(graph: Any, attribute: str | None) -> PairList:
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
    return PairList(np.array(first, np.int64), np.array(second, np.int64), np.array(weights))


def from_graph(graph: Any, layout: str = "graph") -> Dataset:
    dataset = from_edges(layout, list(graph), edge_arrays(graph, "weight"), graph.is_directed())
    unweighted = sum("weight" not in data for _, _, data in graph.edges(data=True))
    notes = (f"{unweighted:,} edges have no 'weight', so weigh 1",) if unweighted else ()
    return replace(dataset, details=notes)


def from_sparse(matrix: Any) -> Dataset:
    """The stored entries of a SciPy sparse matrix, stored zeros included."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
        raise InputError(
            f"a sparse matrix of weights must be square and real, not {matrix.dtype} of shape "
            f"{matrix.shape}. If its rows are points, give a metric"
        )
    entries = matrix.tocoo()
    edges = PairList(entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data)
    return replace(from_edges("sparse matrix", range(matrix.shape[0]), edges, True), details=())
