"""The weights of pairs of points under a metric."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import YES_NO_METRICS
from cpp_solver.io.coordinates import coordinates
from cpp_solver.io.instance import Instance, require_dense_limit
from cpp_solver.io.matrices import from_triangle
from cpp_solver.io.names import listing
from cpp_solver.io.table import Column, Kind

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
