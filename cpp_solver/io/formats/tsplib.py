"""TSPLIB files: coordinates with a prescribed distance, or an explicit matrix."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.distances import distances, great_circle, pairwise
from cpp_solver.io.formats.numbers import spaced_numbers
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import from_triangle, triangle_size
from cpp_solver.io.names import numbered, require_distinct, unknown
from cpp_solver.io.table import Table, table_of_numbers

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
