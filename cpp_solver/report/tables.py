"""The page's tables: the clusters with their totals, and a small matrix in numbers."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.describing import members_of
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.core.text import number, printable
from cpp_solver.model.checking import cluster_values
from cpp_solver.model.names import Names
from cpp_solver.model.result import Result
from cpp_solver.report.labels import short_labels
from cpp_solver.report.layout import weights_between

MAX_MATRIX_IN_NUMBERS = 15  # items
DIGITS = 5


class ClusterRow(NamedTuple):
    name: str
    totals: dict[str, str]
    members: list[int]
    center: int | None


def cluster_rows(items: Items, result: Result, labels: Ints) -> list[ClusterRow]:
    values, names, rows = _values(items, result, labels), Names(items.names), []
    for label, members in enumerate(members_of(labels)):
        totals: dict[str, Any] = {"items": len(members)}
        if values:
            totals["value"] = values[label]
        if result.loads:
            totals["load"] = result.loads[label]
        if result.by_cluster:
            totals |= result.by_cluster[label]
            del totals["cluster"], totals["size"]  # they are its name, and its items or load
        rows.append(
            ClusterRow(
                printable(
                    result.cluster_names[label] if result.cluster_names else f"Cluster {label}"
                ),
                {printable(title): number(total, DIGITS) for title, total in totals.items()},
                members.tolist(),
                names.find(result.centers[label], "centers") if result.centers else None,
            )
        )
    return rows


def _values(items: Items, result: Result, labels: Ints) -> list[float] | None:
    """None if these data and options do not give the result's objective, as with modularity."""
    values = cluster_values(items.request, labels)
    aggregates = values.sum(), values.min(), values.max()
    agrees = np.isclose(aggregates, result.objective or 0.0, 1e-6, 1e-9 * abs(values).sum()).any()
    return values.tolist() if agrees else None


def matrix_rows(items: Items) -> list[tuple[str, list[str]]]:
    """Each with its item's label. A pair that was not scored is blank."""
    if len(items.names) > MAX_MATRIX_IN_NUMBERS:
        return []
    every = np.arange(len(items.names))
    rows = weights_between(items, every, every).tolist()
    texts = [["" if np.isnan(weight) else number(weight, DIGITS) for weight in row] for row in rows]
    return list(zip(short_labels(items.names), texts, strict=True))
