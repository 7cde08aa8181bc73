"""The formats of benchmark collections: PHYLIP, CP-Lib, OR-Library and TSPLIB."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.distances import distances, great_circle, pairwise
from cpp_solver.io.formats.numbers import PLAIN, spaced_numbers
from cpp_solver.io.instance import MAX_DENSE_ITEMS, require_dense_limit
from cpp_solver.io.matrices import complete, from_triangle, make_symmetric, triangle_size
from cpp_solver.io.names import numbered, require_distinct, unknown
from cpp_solver.io.table import Table, table_of_numbers

# --------------------------------------------------------------------------------------------------
# PHYLIP's distance matrices: n, then a row an item, which may run on over further lines.
#
# A strict name fills ten characters, spaces and all. A relaxed one ends at the first space.

STRICT_NAME_LENGTH = 10
# The columns that a row fills: square, and each triangle with its diagonal and without.
SHAPES: tuple[Callable[[int, int], range], ...] = (
    lambda row, n: range(n),
    lambda row, n: range(row + 1),
    lambda row, n: range(row, n),
    lambda row, n: range(row),
    lambda row, n: range(row + 1, n),
)


def read_phylip(text: str) -> Dataset:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or not (count := lines.pop(0)[1].strip()).isdecimal() or len(count) > 18:
        raise InputError("a PHYLIP file starts with the number of items, on a line of its own")
    require_dense_limit(n := int(count))
    if len(lines) < n or not n:
        raise InputError(f"the first line counts {n:,} items, but there are {len(lines):,}")
    reached = [lines[0][0]]
    for is_strict, shape in product((False, True), SHAPES):
        with suppress(ValueError, StopIteration):
            names, matrix = _rows(lines, n, shape, is_strict, reached)
            # In `Chimp 1  0.1`, the 1 is part of the name unless the diagonal is constant.
            if shape is SHAPES[0] or len(set(np.nan_to_num(matrix.diagonal()))) == 1:
                break
    else:
        raise InputError(
            f"line {max(reached)} does not fit a PHYLIP matrix of {n:,} items: each row is a name, "
            "and then the numbers of a square or of a triangle"
        )
    require_distinct(names, "items")
    directed = False if complete(matrix, names) else None
    return Dataset("PHYLIP matrix", names, matrix=matrix, directed=directed)


def _rows(
    lines: list[tuple[int, str]],
    n: int,
    shape: Callable[[int, int], range],
    is_strict: bool,
    reached: list[int],
) -> tuple[list[str], Floats]:
    """Raises `ValueError` or `StopIteration` unless the lines have this shape."""
    names, matrix, unread = [], np.full((n, n), np.nan), iter(lines)
    for row in range(n):
        number, line = next(unread)
        reached.append(number)
        name = line[:STRICT_NAME_LENGTH] if is_strict else line.split()[0]
        names.append(name.strip())
        values, columns = line.partition(name)[2].split(), shape(row, n)
        while len(values) < len(columns):
            values += next(unread)[1].split()
        if len(values) > len(columns) or not names[-1]:
            raise ValueError
        matrix[row, columns.start : columns.stop] = values
    for number, _ in unread:
        reached.append(number)
        raise ValueError
    return names, matrix


# --------------------------------------------------------------------------------------------------
# Formats whose first line counts the items: CP-Lib, and those of p-median problems.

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


# --------------------------------------------------------------------------------------------------
# TSPLIB files: coordinates with a prescribed distance, or an explicit matrix.

SECTION = re.compile(r"^[ \t]*([A-Z_]+_SECTION|EOF)[ \t:]*$", re.MULTILINE)
FIELD = re.compile(r"^[ \t]*([A-Z_]+)[ \t]*:[ \t]*(\S+)", re.MULTILINE)

# TSPLIB's published distances rest on these two values.
PI = 3.141592
EARTH_RADIUS_KM = 6378.388

# A triangle read by columns is the opposite one read by rows.
TRIANGLE_OF_FORMAT = {
    "UPPER_ROW": "upper",
    "LOWER_ROW": "lower",
    "UPPER_DIAG_ROW": "upper-diagonal",
    "LOWER_DIAG_ROW": "lower-diagonal",
    "UPPER_COL": "lower",
    "LOWER_COL": "upper",
    "UPPER_DIAG_COL": "lower-diagonal",
    "LOWER_DIAG_COL": "upper-diagonal",
}


def _nearest(values: Floats) -> Floats:
    return np.floor(np.add(values, 0.5, out=values), out=values)


def _degrees(degrees_and_minutes: Floats) -> Floats:
    degrees = np.trunc(degrees_and_minutes)
    return degrees + 5 * (degrees_and_minutes - degrees) / 3


# By the part of EDGE_WEIGHT_TYPE that comes before `_2D` or `_3D`.
DISTANCES: dict[str, Callable[[Floats], Floats]] = {
    "EUC": lambda points: _nearest(distances(points, "euclidean")),
    "CEIL": lambda points: np.ceil(distances(points, "euclidean")),
    "MAN": lambda points: _nearest(distances(points, "manhattan")),
    "MAX": lambda points: _nearest(distances(points, "chebyshev")),
    "ATT": lambda points: np.ceil(np.sqrt(distances(points, "sqeuclidean") / 10)),
    "GEO": lambda points: pairwise(
        PI * points / 180, lambda *ends: np.floor(EARTH_RADIUS_KM * great_circle(*ends) + 1)
    ),
}


def is_tsplib(text: str) -> bool:
    return any(key == "DIMENSION" for key, _ in FIELD.findall(text[:4000]))


@np.errstate(all="ignore")  # an infinite distance is named when it is checked
def prescribed_distances(table: Table, distance: str) -> Floats:
    points = np.stack([column.values for column in table.columns], axis=1)
    return DISTANCES[distance.partition("_")[0]](points)


def read_tsplib(text: str) -> Dataset:
    head, *parts = SECTION.split(text)
    fields = dict(FIELD.findall(head))
    if not re.fullmatch(r"[0-9]{1,18}", fields.get("DIMENSION", "")):
        raise InputError("a TSPLIB file needs a line such as 'DIMENSION: 52'")
    n = int(fields["DIMENSION"])
    sections = dict(zip(parts[::2], parts[1::2], strict=True))

    def numbers(section: str, count: int) -> Floats:
        if section not in sections:
            raise InputError(f"the TSPLIB file has no {section}")
        values = spaced_numbers(sections[section], text.count("\n", 0, text.index(section)) + 1)
        if len(values) != count:
            raise InputError(
                f"DIMENSION is {n:,}, so the {section} needs {count:,} numbers, "
                f"but it has {len(values):,}"
            )
        return values

    distance = fields.get("EDGE_WEIGHT_TYPE", "")
    if distance == "EXPLICIT":
        require_dense_limit(n)
        form = fields.get("EDGE_WEIGHT_FORMAT", "FULL_MATRIX")
        if form == "FULL_MATRIX":
            matrix = numbers("EDGE_WEIGHT_SECTION", n * n).reshape(n, n)
        elif triangle := TRIANGLE_OF_FORMAT.get(form):
            values = numbers("EDGE_WEIGHT_SECTION", triangle_size(n, triangle))
            matrix = from_triangle(values, triangle)[:n, :n]
        else:
            raise unknown("EDGE_WEIGHT_FORMAT", form, ["FULL_MATRIX", *TRIANGLE_OF_FORMAT])
        directed = None if form == "FULL_MATRIX" else False
        np.fill_diagonal(matrix, 0.0)
        return Dataset("TSPLIB matrix", numbered(n), (form,), matrix=matrix, directed=directed)

    if not re.fullmatch(r"(EUC|MAN|MAX)_[23]D|CEIL_2D|ATT|GEO", distance):
        raise unknown("EDGE_WEIGHT_TYPE", distance, ["EXPLICIT", "EUC_2D", "CEIL_2D", "ATT", "GEO"])
    titles: Sequence[str] = "xyz" if distance.endswith("3D") else "xy"
    nodes = numbers("NODE_COORD_SECTION", n * (1 + len(titles))).reshape(n, 1 + len(titles))
    names = [int(number) for number in nodes[:, 0]]
    require_distinct(names, "nodes")
    points = nodes[:, 1:]
    if distance == "GEO":
        titles, points = ("latitude", "longitude"), _degrees(points)
    table = table_of_numbers(points, names, titles)
    return Dataset("TSPLIB coordinates", names, (distance,), table=table, tsplib_distance=distance)
