"""From a table of points to the weights of its pairs, under a metric."""

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import CATEGORY_METRICS, MIXED_METRICS, YES_NO_METRICS
from cpp_solver.io.instance import Instance, require_dense_limit
from cpp_solver.io.matrices import from_triangle
from cpp_solver.io.names import listing
from cpp_solver.io.table import Column, Kind

# --------------------------------------------------------------------------------------------------
# The columns of a table as the numbers that a metric takes, or the cell that prevents it.

YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
# As a word of a title, in camelCase too. In maps, x is the longitude.
LATITUDE = re.compile(r"(?i:(^|[\W_])lat|latit)|Lat")
LONGITUDE = re.compile(r"(?i:(^|[\W_])(lon|lng|x($|[\W_]|co))|longit)|Lo?n|[a-z]X$")


def coordinates(
    names: Sequence[Hashable], columns: Sequence[Column], metric: str, standardize: bool = False
) -> Floats:
    """A row of numbers for each item, as the metric takes them."""
    if not columns:
        raise InputError("no column is left to compare the items on. Choose some with --columns")
    if metric == "haversine":
        columns = latitude_and_longitude(names, columns)
    points = np.stack([_usable_values(names, column, metric) for column in columns], axis=1)
    return _standardized(points, metric) if standardize else points


def _usable_values(names: Sequence[Hashable], column: Column, metric: str) -> Floats:
    def refuse(item: int, fault: str) -> InputError:
        return InputError(f"in the column {column.title!r}, item {names[item]!r} {fault}")

    if question := column.fault or column.lookalikes or column.doubt:
        raise InputError(question)
    values = column.values
    for item in np.flatnonzero(np.isinf(values))[:1]:
        raise refuse(item, "has an infinite value")
    if metric not in MIXED_METRICS:
        for item in np.flatnonzero(np.isnan(values))[:1]:
            raise refuse(item, "has no value (empty or NaN). Only gower and regnier allow that")
    if metric in YES_NO_METRICS:
        if column.kind is Kind.NOMINAL:
            values = np.array([YES_NO.get(str(cell).lower(), np.nan) for cell in column.cells])
        for item in np.flatnonzero((values != 0) & (values != 1))[:1]:
            raise refuse(item, f"has {column.cells[item]}, but {metric} needs 0 or 1, yes or no")
    elif column.kind is Kind.NOMINAL and metric not in CATEGORY_METRICS:
        raise InputError(
            f"the column {column.title!r} is nominal, and {metric} needs numbers. Choose other "
            "columns (--columns), order its levels (--ordinal), or use the metric gower"
        )
    return values


@np.errstate(all="ignore")  # a constant column becomes 0
def _standardized(points: Floats, metric: str) -> Floats:
    if metric in (*CATEGORY_METRICS, *YES_NO_METRICS, "haversine"):
        raise InputError(f"standardize does not apply to the {metric} metric")
    if not len(points):
        return points
    varies = np.ptp(points, axis=0) > 0
    return np.where(varies, (points - points.mean(axis=0)) / points.std(axis=0), 0.0)


def latitude_and_longitude(names: Sequence[Hashable], columns: Sequence[Column]) -> list[Column]:
    """The two columns in this order: by their titles if those tell, or else as they stand."""
    if len(columns) != 2:
        raise InputError(
            "haversine needs two columns, latitude and longitude in degrees, but there are "
            f"{len(columns)}: {listing(column.title for column in columns)}. "
            "Choose them with --columns"
        )
    latitude, longitude = columns
    if LONGITUDE.search(latitude.title) or LATITUDE.search(longitude.title):
        latitude, longitude = longitude, latitude
    for column, what, limit in ((latitude, "latitude", 90), (longitude, "longitude", 360)):
        if column.kind is Kind.QUANTITATIVE:
            for item in np.flatnonzero(np.abs(column.values) > limit)[:1]:
                raise InputError(
                    f"item {names[item]!r} has {column.values[item]:.12g} in the column "
                    f"{column.title!r}, which is no {what} in degrees"
                )
    return [latitude, longitude]


# --------------------------------------------------------------------------------------------------
# The weights of pairs of points under a metric.

EARTH_RADIUS_KM = 6371.0088  # the mean radius
SCIPY_NAMES = {"manhattan": "cityblock"}
# Under these metrics, decimals are decimals apart. Scaling the points has this power on a distance.
DECIMAL_DEGREES = {"manhattan": 1, "cityblock": 1, "chebyshev": 1, "sqeuclidean": 2}
MAX_DECIMALS = 6
MAX_DECIMAL_STEPS = 2e13  # in a coordinate; with more, any double looks like a decimal

# Gives the weights between some points, of shape (rows, 1) an attribute, and others, (1, columns).
Formula = Callable[[Floats, Floats], Floats]


def measure(
    names: Sequence[Hashable],
    columns: Sequence[Column],
    metric: str,
    standardize: bool = False,
    wants_points: bool = False,
) -> Instance:
    """The instance whose weights are the distances between the rows of these columns."""
    points, notes = coordinates(names, columns, metric, standardize), []
    degree = 1 if metric == "euclidean" and points.shape[1] == 1 else DECIMAL_DEGREES.get(metric)
    steps = _steps_to_the_unit(points) if degree and not wants_points else 1
    with np.errstate(all="ignore"):  # whatever is undefined is named below
        if degree and steps > 1:
            matrix = distances(np.rint(points * steps), metric)
            matrix /= steps**degree
        else:
            matrix = distances(points, metric, [column.kind for column in columns])
    _require_defined(matrix, names, metric)
    if metric in ("regnier", "hamming"):
        measured = [column.title for column in columns if (column.values % 1 > 0).any()]
        if measured:
            notes.append(f"{metric} asks only whether values are equal, in {listing(measured)} too")
    return Instance(
        names,
        matrix,
        points=points if metric == "euclidean" and steps == 1 else None,
        notes=tuple(notes),
    )


def _steps_to_the_unit(points: Floats) -> float:
    """The least power of ten that makes every coordinate whole, or 1 if none does.

    As doubles, 1000.3 and 1000.1 do not differ by 0.2, and such noise would hide the weights' step.
    """
    for steps in 10.0 ** np.arange(MAX_DECIMALS + 1):
        counts = np.abs(points) * steps
        if not counts.max(initial=0) <= MAX_DECIMAL_STEPS:
            break
        if (np.abs(counts - np.rint(counts)) <= 3 * np.spacing(counts)).all():
            return float(steps)
    return 1.0


def pairwise(points: Floats, formula: Formula) -> Floats:
    """The matrix of a symmetric formula, computed a few rows at a time."""
    require_dense_limit(len(points))
    by_attribute = np.ascontiguousarray(points.T)
    matrix = np.empty((len(points), len(points)))
    for rows in row_blocks(len(points)):
        block = formula(by_attribute[:, rows, None], by_attribute[:, None, rows.start :])
        matrix[rows, rows.start :] = block
        matrix[rows.start :, rows] = block.T
    np.fill_diagonal(matrix, 0.0)
    return matrix


def great_circle(some: Floats, others: Floats) -> Floats:
    """The angle between places, given as latitude and longitude in radians."""
    north, east = np.sin(np.abs(some - others) / 2) ** 2
    haversine = north + np.cos(some[0]) * np.cos(others[0]) * east
    return 2 * np.arcsin(np.sqrt(np.clip(haversine, 0.0, 1.0)))


def regnier(some: Floats, others: Floats) -> Floats:
    """Disagreements minus agreements. An empty cell does neither."""
    total = np.zeros((some.shape[1], others.shape[2]))
    for one, other in zip(some, others, strict=True):
        total += (one < other) | (one > other)
        total -= one == other
    return total


def gower_units(points: Floats, kinds: Sequence[Kind]) -> Floats:
    """Codes of categories differ by at least 1, so the cap at 1 makes all mismatches alike."""
    spans = np.fmax.reduce(points, initial=-np.inf) - np.fmin.reduce(points, initial=np.inf)
    return np.where([kind is not Kind.NOMINAL for kind in kinds] & (spans > 0), spans, 1.0)


def _gower(points: Floats, kinds: Sequence[Kind]) -> Floats:
    """The mean difference, each between 0 and 1, over the attributes that both items have."""
    units = gower_units(points, kinds)

    def formula(some: Floats, others: Floats) -> Floats:
        total, compared = np.zeros((2, some.shape[1], others.shape[2]))
        for one, other, unit in zip(some, others, units, strict=True):
            difference = np.minimum(np.abs(one - other) / unit, 1.0)
            total += np.fmax(difference, 0.0)
            compared += ~np.isnan(difference)
        return total / compared

    return pairwise(points, formula)


def distances(points: Floats, metric: str, kinds: Sequence[Kind] = ()) -> Floats:
    require_dense_limit(len(points))
    if len(points) < 2:
        return np.zeros((len(points), len(points)))
    if metric == "gower":
        return _gower(points, kinds)
    if metric == "regnier":
        return pairwise(points, regnier)
    if metric == "haversine":
        return pairwise(np.radians(points), lambda *ends: EARTH_RADIUS_KM * great_circle(*ends))

    from scipy.spatial.distance import pdist

    try:
        given = points.astype(bool) if metric in YES_NO_METRICS else points
        condensed = pdist(given, SCIPY_NAMES.get(metric, metric))
    except ValueError as error:  # such as a singular covariance matrix
        raise InputError(f"the {metric} distance is not defined for this table: {error}") from None
    return from_triangle(condensed)


def _require_defined(matrix: Floats, names: Sequence[Hashable], metric: str) -> None:
    for rows in row_blocks(len(matrix)):
        if not np.isfinite(matrix[rows]).all():
            one, other = np.argwhere(~np.isfinite(matrix[rows]))[0] + (rows.start, 0)
            cause = (
                "no attribute is filled in for both"
                if metric == "gower"
                else "look for a row or column that is constant, or for huge values"
            )
            raise InputError(
                f"the {metric} distance of {names[one]!r} and {names[other]!r} is not defined: "
                + cause
            )
