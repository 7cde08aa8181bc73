"""A compact description of each cluster."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.io.table import Column, Kind


class Description(NamedTuple):
    cluster: int
    size: int
    medoid: Hashable  # the member closest to the others in total
    diameter: float | None  # None for similarities
    typical: dict[str, Any]  # by attribute: the mean of numbers, or the commonest category


def describe_clusters(items: Items, labels: Ints) -> list[Description]:
    start, members = members_by_cluster(labels)
    similar, descriptions = items.holds_similarities, []
    for label, cluster in enumerate(np.split(members, start[1:-1])):
        inside = items.matrix[np.ix_(cluster, cluster)]
        totals = inside.sum(axis=1)
        medoid = items.names[int(cluster[totals.argmax() if similar else totals.argmin()])]
        typical = {column.title: _typical(column, cluster) for column in items.attributes}
        diameter = None if similar else float(inside.max())
        descriptions.append(Description(label, len(cluster), medoid, diameter, typical))
    return descriptions


def _typical(column: Column, cluster: Ints) -> Any:
    filled = cluster[~np.isnan(column.values[cluster])]
    if not len(filled):
        return None
    if column.kind is Kind.QUANTITATIVE:
        return float(column.values[filled].mean())
    return Counter(str(column.cells[item]) for item in filled.tolist()).most_common(1)[0][0]
