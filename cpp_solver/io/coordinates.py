"""The columns of a table as the numbers that a metric takes, or the cell that prevents it."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import CATEGORY_METRICS, MIXED_METRICS, YES_NO_METRICS
from cpp_solver.io.names import listing
from cpp_solver.io.table import Column, Kind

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
