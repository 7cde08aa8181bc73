"""Formats whose first line counts the items: CP-Lib, and those of p-median problems."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.distances import distances
from cpp_solver.io.formats.numbers import PLAIN, spaced_numbers
from cpp_solver.io.formats.phylip import read_phylip
from cpp_solver.io.instance import MAX_DENSE_ITEMS, require_dense_limit
from cpp_solver.io.matrices import from_triangle, make_symmetric, triangle_size
from cpp_solver.io.names import numbered
from cpp_solver.io.table import table_of_numbers

COUNTS = re.compile(r"\s*([0-9]{1,18}(?:[ \t]+[0-9]{1,18}){0,2})[ \t]*(?:\n|$)")


def counted_layout(text: str) -> str | None:
    """The format that the counts on the first line announce, if the rest bears them out."""
    counts = COUNTS.match(text)
    if not counts or re.search("[,;]", text[:10_000]):
        return None
    n, *more = map(int, counts[1].split())
    lines = [line for line in text[counts.end() :].split("\n") if line.strip()]
    lengths = [len(line.split()) for line in lines]
    if len(more) == 2:
        words = text.split()[3:]
        nodes = {*words[0::3], *words[1::3]}
        fits = 0 < more[1] <= n <= more[0] + 1 and len(words) == 3 * more[0] > 6
        return "orlib" if fits and nodes == set(map(str, numbered(n))) else None
    if more:
        is_orlib = lengths[:1] == [3] and lines[0].split()[0] == str(len(lines) - 1)
        fits = set(lengths[is_orlib:]) == {4} and (is_orlib or n == len(lines))
        return "capacitated" if fits else None
    if not lines:
        return "cplib" if n == 1 else None
    is_named = not PLAIN.fullmatch(first := lines[0].split()[0])
    is_lower_triangle = len(lines) > 1 and lengths == list(range(1, len(lines) + 1))
    if sum(lengths) == triangle_size(n, "upper") and not (is_named or is_lower_triangle):
        return "cplib"
    is_bare = set(lengths) == {n} or (is_lower_triangle and not first.strip("0."))
    with suppress(InputError):
        if (is_named or not is_bare) and read_phylip(text):
            return "phylip"
    if is_named:
        return None if len(lines) == n + 1 else "phylip"  # or the count stands above a header
    could_be_weight = len(lines) > 1 or n <= MAX_DENSE_ITEMS
    is_triangle = could_be_weight and lengths == list(range(2, len(lines) + 2))
    # The first number may be a point, the tip of a triangle, or a count above a bare matrix.
    return None if max(lengths) == 1 or is_triangle or len(lines) == n else "cplib"


def read_cplib(text: str) -> Dataset:
    """n, then the upper triangle by rows. The weights are to be maximised."""
    values = spaced_numbers(text)
    if not len(values) or values[0] < 1 or values[0] % 1:
        raise InputError("a CP-Lib file starts with the number of items")
    n = int(values[0])
    require_dense_limit(n)
    if len(values) - 1 != triangle_size(n, "upper"):
        raise InputError(
            f"the file starts with {n:,} items, as CP-Lib does, so needs "
            f"{triangle_size(n, 'upper'):,} weights, but it has {len(values) - 1:,}. "
            "If it has another layout, name that with --input"
        )
    matrix = from_triangle(values[1:])
    return Dataset("CP-Lib", numbered(n), matrix=matrix, directed=False, maximize=True)


def read_orlib(text: str) -> Dataset:
    """`n edges p`, then `i j length`. The weights are the lengths of shortest paths."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import shortest_path

    counts = COUNTS.match(text)
    if not counts or len(counts[1].split()) != 3:
        raise InputError("an OR-Library p-median file starts with three counts: nodes, edges and p")
    n, n_edges, p = map(int, counts[1].split())
    require_dense_limit(n)
    values = spaced_numbers(text)[3:]
    if len(values) != 3 * n_edges or not n_edges:
        raise InputError(f"the first line counts {n_edges:,} edges, but {len(values) / 3:g} follow")
    length_of = {}  # the last copy of an edge counts
    for index, (one, other, length) in enumerate(values.reshape(-1, 3).tolist(), 1):
        if not all(1 <= end <= n and end % 1 == 0 for end in (one, other)) or length < 0:
            raise InputError(f"edge {index} needs two nodes from 1 to {n} and a length from 0 up")
        length_of[int(min(one, other)) - 1, int(max(one, other)) - 1] = length
    ends = np.array(list(length_of), dtype=np.int32).T
    graph = csr_array((list(length_of.values()), tuple(ends)), shape=(n, n))
    matrix = shortest_path(graph, directed=False)
    for node in np.flatnonzero(np.isinf(matrix[0]))[:1]:
        raise InputError(f"no path leads from node 1 to node {node + 1}")
    make_symmetric(matrix, numbered(n), None)
    details = (f"shortest paths over {len(length_of):,} edges", f"p = {p}")
    return Dataset("OR-Library graph", numbered(n), details, matrix, directed=False, n_clusters=p)


def read_capacitated(text: str) -> Dataset:
    """OR-Library's `number optimum`, `n p capacity`, `id x y demand`, with distances rounded down.

    Or the SJC layout: `n p`, then `x y capacity demand`, with exact distances.
    """
    values = spaced_numbers(text)
    is_orlib = len(values) % 4 == 1
    head, rows = np.split(values, [5 if is_orlib else 2])
    n, p = head[2:4] if len(head) == 5 else np.resize(np.append(head, 0), 2)
    if len(rows) != 4 * n or not 1 <= p <= n or n % 1 or p % 1:
        raise InputError(
            "a capacitated file counts n items and p clusters, then has 4 numbers an item"
        )
    rows, names = rows.reshape(-1, 4), numbered(int(n))
    capacities = head[4:] if is_orlib else rows[:, 2]
    if np.ptp(capacities) or capacities[0] % 1:
        raise InputError("the capacity must be one whole number for all clusters")
    details = (f"p = {p:.0f}", f"capacity {capacities[0]:.0f}")
    dataset = Dataset("capacitated p-median", names, details, directed=False, n_clusters=int(p))
    dataset = replace(dataset, item_weights=rows[:, 3].tolist(), capacity=int(capacities[0]))
    if is_orlib:
        return replace(dataset, matrix=np.floor(distances(rows[:, 1:3], "euclidean")))
    return replace(dataset, table=table_of_numbers(rows[:, :2], names, "xy"), metric="euclidean")
