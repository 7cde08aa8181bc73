"""Formats whose first line counts the items: CP-Lib, PHYLIP and OR-Library."""

import re

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.matrix import Margins, margins_of, read_matrix
from cpp_solver.io.formats.numbers import PLAIN, is_number, spaced_numbers
from cpp_solver.io.instance import MAX_DENSE_ITEMS, require_dense_limit
from cpp_solver.io.matrices import from_triangle, make_symmetric, triangle_size
from cpp_solver.io.names import numbered

COUNT = re.compile(r"\s*([0-9]{1,18})[ \t]*(?:\n|$)")
ORLIB_COUNTS = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*\n")
STRICT_NAME_LENGTH = 10  # only PHYLIP's fixed-width names may hold spaces


def counted_layout(text: str) -> str | None:
    """`orlib`, `cplib` or `phylip`, if the counts on the first line announce one of them."""
    if counts := ORLIB_COUNTS.match(text):
        n, edges, p = map(int, counts.groups())
        words = text.split()[3:]
        if not (0 < p <= n <= edges + 1 and len(words) == 3 * edges and edges > 2):
            return None
        nodes = set(map(str, numbered(n)))
        return "orlib" if nodes == {*words[0::3], *words[1::3]} else None
    count = COUNT.match(text)
    if not count or re.search("[,;]", text[:10_000]):
        return None
    n = int(count[1])
    lines = [line for line in text[count.end() :].split("\n") if line.strip()]
    if not lines:
        return "cplib" if n == 1 else None
    if not PLAIN.fullmatch(lines[0].split()[0]):
        return "phylip"
    lengths = [len(line.split()) for line in lines]
    is_lower_triangle = len(lines) > 1 and lengths == list(range(1, len(lines) + 1))
    if sum(lengths) == triangle_size(n, "upper") and not is_lower_triangle:
        return "cplib"
    could_be_weight = len(lines) > 1 or n <= MAX_DENSE_ITEMS
    if max(lengths) == 1 or (could_be_weight and lengths == list(range(2, len(lines) + 2))):
        return None  # the first number is a point, or the tip of a triangle
    has_rows = is_lower_triangle or len(lines) == n or sum(lengths) == n * n + n
    return "phylip" if has_rows else "cplib"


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
    return Dataset("CP-Lib", numbered(n), matrix=from_triangle(values[1:]), maximize=True)


def read_phylip(text: str) -> Dataset:
    """n, then a row an item with its name first. A row may run on over indented lines."""
    count = COUNT.match(text)
    if not count:
        raise InputError("a PHYLIP file starts with the number of items, on a line of its own")
    n = int(count[1])
    require_dense_limit(n)
    body = enumerate(text[count.end() :].split("\n"), count[0].count("\n") + 1)
    filled = [(number, line) for number, line in body if line.strip()]
    rows: list[list[str]] = []
    lines = []
    for number, line in filled:
        words = line.split()
        if len(filled) > n and rows and line[0].isspace() and is_number(words[0]):
            rows[-1] += words
            continue
        start = max((index for index, word in enumerate(words) if not is_number(word)), default=0)
        start = start if len(" ".join(words[: start + 1])) <= STRICT_NAME_LENGTH else 0
        rows.append([" ".join(words[: start + 1]), *words[start + 1 :]])
        lines.append(number)
    if not rows:
        raise InputError(f"the first line counts {n:,} items, but no rows follow")
    grid = Grid(rows, lines, " ")
    # A lower triangle with names starts with a name alone; one without, with a zero.
    starts_with_name = len(rows[0]) == 1 and rows[0][0].strip("0.") != ""
    is_named = len(rows) == n and (starts_with_name or len(rows[0]) == n + 1)
    dataset = read_matrix(grid, Margins(None, grid.column(0)) if is_named else margins_of(grid))
    if len(dataset.names) != n:
        raise InputError(f"the first line counts {n:,} items, but there are {len(dataset.names):,}")
    return Dataset("PHYLIP matrix", dataset.names, dataset.details, matrix=dataset.matrix)


def read_orlib(text: str) -> Dataset:
    """`n edges p`, then `i j length`. The weights are the lengths of shortest paths."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import shortest_path

    counts = ORLIB_COUNTS.match(text)
    if not counts:
        raise InputError("an OR-Library p-median file starts with three counts: nodes, edges and p")
    n, n_edges, p = map(int, counts.groups())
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
    make_symmetric(matrix, numbered(n))
    details = (f"shortest paths over {len(length_of):,} edges", f"p = {p}")
    return Dataset("OR-Library graph", numbered(n), details, matrix=matrix, n_clusters=p)
