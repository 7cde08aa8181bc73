"""A compact description of each cluster."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.io.table import Column, Kind
from cpp_solver.model.building import missing_weight


class Description(NamedTuple):
    cluster: int
    size: int
    medoid: Hashable  # the member closest to the others in total
    diameter: float | None  # None for similarities
    typical: dict[str, Any]  # by attribute: the mean of numbers, or the commonest category


def members_of(labels: Ints) -> list[Ints]:
    return np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])


def describe_clusters(items: Items, labels: Ints) -> list[Description]:
    clusters, similar = members_of(labels), items.holds_similarities
    is_listed = items.request.instance.pairs is not None
    totals, diameters = _of_pairs(items, labels) if is_listed else _of_matrix(items, clusters)
    descriptions = []
    for label, cluster in enumerate(clusters):
        medoid = cluster[totals[cluster].argmax() if similar else totals[cluster].argmin()]
        typical = {column.title: _typical(column, cluster) for column in items.attributes}
        diameter = None if similar else float(diameters[label])
        descriptions.append(
            Description(label, len(cluster), items.names[int(medoid)], diameter, typical)
        )
    return descriptions


def _of_matrix(items: Items, clusters: list[Ints]) -> tuple[Floats, Floats]:
    """Each item's total weight to its own cluster, and each cluster's largest weight."""
    totals, diameters = np.empty(items.request.n), np.empty(len(clusters))
    for label, cluster in enumerate(clusters):
        inside = items.matrix[np.ix_(cluster, cluster)]
        totals[cluster], diameters[label] = inside.sum(axis=1), inside.max()
    return totals, diameters


def _of_pairs(items: Items, labels: Ints) -> tuple[Floats, Floats]:
    """The same of a pair list, which may be too large for a matrix."""
    request = items.request
    assert request.instance.pairs is not None
    first, second, weight = request.instance.pairs
    inside = labels[first] == labels[second]
    ends, weights = np.append(first[inside], second[inside]), np.tile(weight[inside], 2)
    sizes, missing = np.bincount(labels), missing_weight(request)
    omitted = sizes[labels] - 1 - np.bincount(ends, minlength=request.n)
    diameters = np.zeros(len(sizes))
    diameters[labels[omitted > 0]] = max(missing, 0.0)
    np.maximum.at(diameters, labels[ends], weights)
    return np.bincount(ends, weights, request.n).astype(float) + omitted * missing, diameters


def _typical(column: Column, cluster: Ints) -> Any:
    filled = cluster[~np.isnan(column.values[cluster])]
    if not len(filled):
        return None
    if column.kind is Kind.QUANTITATIVE:
        return float(column.values[filled].mean())
    return Counter(str(column.cells[item]) for item in filled.tolist()).most_common(1)[0][0]
