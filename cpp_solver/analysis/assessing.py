"""`assess`: judge a partition that came from anywhere. This is the command `score`."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import (
    Items,
    beside_the_best,
    proved_bound,
    refuse_options,
    shortfall,
    standing,
    verdict,
)
from cpp_solver.api import solve_request
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import cells, finite, html_table, number, printable, shortened, table
from cpp_solver.io.side_files import column_values
from cpp_solver.io.table import Column, Kind
from cpp_solver.model.building import missing_weight, require_missing
from cpp_solver.model.checking import all_values, broken_rules, objective
from cpp_solver.model.options import SharedLimit, for_json, plain
from cpp_solver.model.reporting import by_cluster
from cpp_solver.model.result import SHOWN_CLUSTERS, Result

# --------------------------------------------------------------------------------------------------
# Whether a matrix is a distance, a semimetric or a metric.

# These meet every triangle inequality by construction, which saves an O(n³) check.
TRUE_METRICS = ("euclidean", "manhattan", "cityblock", "chebyshev", "hamming", "haversine")
NOISE = 1e-9


class MatrixKind(NamedTuple):
    """A distance is not negative. A semimetric also meets the triangle inequality. In a metric,
    different items are never at distance 0."""

    kind: str  # "signed", "distance", "semimetric", "metric" or "unknown"
    reason: str
    witness: tuple[Hashable, ...] = ()  # the pair or triple that breaks the next axiom


def matrix_kind(items: Items, budget: Budget) -> MatrixKind:
    if items.options.wishes is not None:
        return MatrixKind("unknown", "wishes are no distances")
    if not items.fits_a_matrix:
        return MatrixKind("unknown", "there are too many items to check every triple")
    matrix, names = items.matrix, items.names

    def d(i: int, j: int) -> str:
        return f"d({printable(names[i])},{printable(names[j])})"

    if items.has_unknown_pairs:
        return MatrixKind("unknown", "some pairs have no weight")
    if matrix.min() < 0:
        i, j = divmod(int(matrix.argmin()), len(matrix))
        reason = f"no distance, since {d(i, j)} = {number(matrix[i, j])}"
        return MatrixKind("signed", reason, (names[i], names[j]))
    for via in range(0 if items.metric in TRUE_METRICS else len(matrix)):
        if not budget.remains():
            return MatrixKind("unknown", "a distance, but there was no time to check every triple")
        if pair := _shortcut(matrix, via):
            i, j = pair
            reason = (
                f"no metric, since {d(i, j)} = {number(matrix[i, j])} > {d(i, via)} + "
                f"{d(via, j)} = {number(matrix[i, via])} + {number(matrix[via, j])}"
            )
            return MatrixKind("distance", reason, (names[i], names[via], names[j]))
    for i, j in np.argwhere(np.triu(matrix == 0, 1))[:1].tolist():
        reason = f"every triangle inequality holds, but {d(i, j)} = 0"
        return MatrixKind("semimetric", reason, (names[i], names[j]))
    return MatrixKind("metric", "every triangle inequality holds, and no two items coincide")


def _shortcut(matrix: Floats, via: int) -> tuple[int, int] | None:
    """A pair for which the way through `via` is shorter than the direct one."""
    legs = matrix[via] * (1 + NOISE)
    for rows in row_blocks(len(matrix)):
        saving = matrix[rows] - (legs[rows, None] + legs)
        i, j = divmod(int(saving.argmax()), len(matrix))
        if saving[i, j] > 0:
            return rows.start + i, j
    return None


# --------------------------------------------------------------------------------------------------
# A compact description of each cluster.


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


# --------------------------------------------------------------------------------------------------
# `assess`: judge a partition that came from anywhere. This is the command `score`.

SECONDS_TO_DESCRIBE = 0.5  # only what a large table needs beyond this shortens the search
SECONDS_FOR_AXIOMS = 0.2  # at least, when the search has taken the whole limit
SHOWN_ATTRIBUTES = 6
SHOWN_RULES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    items: Items
    labels: Ints
    objective: float  # under the chosen criterion
    criteria: dict[str, float]  # NaN where one is not defined
    broken: list[str]
    clusters: list[Description]
    silhouette: float | None
    agreement: dict[str, float] | None  # with the known labels
    matrix: MatrixKind
    best: Result | None  # of the search, if there was one
    interrupted: bool
    cluster_names: list[Hashable]  # as the partition has them, by label
    by_cluster: list[dict[str, Any]] | None  # as in a result

    @property
    def bound(self) -> float | None:
        """No valid partition is better than this."""
        return None if self.best is None else proved_bound(self.best)

    @property
    def from_best(self) -> float | None:
        """How much worse than the best partition found. Only broken rules make it negative."""
        best = None if self.best is None else self.best.objective
        return shortfall(self.objective, best, self.items.request.maximize)

    @property
    def from_bound(self) -> float | None:
        return shortfall(self.objective, self.bound, self.items.request.maximize)

    @property
    def proved_optimal(self) -> bool:
        is_proved = self.best is not None and self.best.status == "optimal"
        return is_proved and self.from_best == 0 and not self.broken

    def to_dict(self) -> dict[str, Any]:
        return {
            "criterion": self.items.options.criterion,
            "objective": finite(self.objective),
            "criteria": {name: finite(value) for name, value in self.criteria.items()},
            "valid": not self.broken,
            "broken": self.broken,
            "from_best": self.from_best,
            "from_bound": self.from_bound,
            "proved_optimal": self.proved_optimal,
            "best": self.best and self.best.to_dict(),
            "silhouette": self.silhouette,
            "agreement": self.agreement,
            "matrix": self.matrix._asdict(),
            "labels": self.labels.tolist(),
            "cluster_names": plain(self.cluster_names),
            "by_cluster": for_json(plain(self.by_cluster)),
            "clusters": [cluster._asdict() for cluster in self.clusters],
        }

    def summary(self, *, whole: bool = True) -> str:
        return "\n\n".join(map(table, [self._findings(), *self._tables(whole)]))

    def __repr__(self) -> str:
        return self.summary(whole=False)

    def _repr_html_(self) -> str:
        tables = map(html_table, self._tables(whole=False))
        return html_table(self._findings(), header=False) + "".join(tables)

    def _tables(self, whole: bool) -> list[list[list[str]]]:
        criteria = [[name, number(value)] for name, value in self.criteria.items()]
        title = f"value ({self.items.options.aggregate})"
        tables = [[["criterion", title], *criteria], self._cluster_rows(whole)]
        if self.by_cluster:
            tables.append(cells(self.by_cluster[: None if whole else SHOWN_CLUSTERS]))
        return tables

    def _findings(self) -> list[list[str]]:
        maximize = self.items.request.maximize
        goal = f"{self.items.options.criterion}, {'maximised' if maximize else 'minimised'}"
        broken = shortened(self.broken, SHOWN_RULES, "; ")
        rows = [
            *self.items.question.rows(),
            ["objective", f"{number(self.objective)} ({goal})"],
            ["constraints", f"broken: {broken}" if broken else "all met"],
        ]
        if (best := self.best) is not None:
            rows.append(["best", standing(best)])
            rows.append(["from best", beside_the_best(self.objective, best)])
            rows.append(["from bound", verdict(self.objective, self.bound, maximize)])
        rows.append(["silhouette", number(self.silhouette, 4)])
        if self.agreement:
            scores = (f"{name.replace('_', ' ')} {v:.4g}" for name, v in self.agreement.items())
            rows.append(["known labels", ", ".join(scores)])
        if self.items.options.wishes is None:
            rows.append(["matrix", f"{self.matrix.kind}: {self.matrix.reason}"])
        return rows

    def _cluster_rows(self, whole: bool) -> list[list[str]]:
        rows = [["cluster", "size", "medoid", "diameter", "typical" * bool(self.items.attributes)]]
        for label, size, medoid, diameter, typical in self.clusters:
            if label == SHOWN_CLUSTERS and not whole:
                return [*rows, ["...", "", "", "", ""]]
            traits = (
                f"{title} {value if isinstance(value, str) else number(value, 4)}"
                for title, value in typical.items()
            )
            facts = [str(self.cluster_names[label]), str(size), str(medoid), number(diameter, 6)]
            rows.append([*facts, shortened(traits, SHOWN_ATTRIBUTES)])
        return rows


def assess(
    data: Any, labels: Any, *, known_labels: Any = None, compare: bool = True, **options: Any
) -> Assessment:
    """Score a partition, check it against the rules, describe it, and set it beside the best.

    `labels` takes the forms that `score` takes. So does `known_labels`, which may also be the
    title of a column; that column is then no attribute. Without `compare`, nothing is solved.
    The other keywords are those of `solve`.
    """
    refuse_options(options, ["initial"], "the search starts from the partition that is judged")
    refuse_options(options, ["certificate", "separators"], "it is for solve")
    if not compare:
        searching = ["method", "gap", "seed", "workers", "scheduler", "checkpoint"]
        refuse_options(options, searching, "without compare there is no search")
    items = Items.of(data, options)
    if isinstance(labels, str):
        items = replace(items, partition=labels)
    if isinstance(known_labels, str):
        items, known_labels = _without_column(items, known_labels)
    request = items.request
    require_missing(request)
    labels, names = request.partition(labels, "the partition")
    known = None if known_labels is None else request.partition(known_labels, "known_labels")[0]

    budget = Budget(items.options.search_seconds)
    value, broken = objective(request, labels), broken_rules(request, labels, names)
    criteria, clusters = all_values(request, labels), describe_clusters(items, labels)
    silhouette = _silhouette(items, labels)
    agreement = None if known is None else _agreement(known, labels)
    kind, best = MatrixKind("unknown", "the check was interrupted"), None
    if compare:
        seconds = max(budget.left() + SECONDS_TO_DESCRIBE, budget.seconds / 2)
        limit = SharedLimit.of(request.options.time_limit, min(seconds, budget.seconds))
        search = replace(request.options, initial=None if broken else labels, time_limit=limit)
        best = solve_request(replace(request, options=search))
    budget = Budget(max(budget.left(), SECONDS_FOR_AXIOMS))
    if not (interrupted := best is not None and best.interrupted):
        with budget.catching_interrupts():
            kind = matrix_kind(items, budget)
        interrupted = budget.interrupted
    totals = by_cluster(request, labels, names)
    findings = value, criteria, broken, clusters, silhouette, agreement, kind
    return Assessment(items, labels, *findings, best, interrupted, names, totals)


def _without_column(items: Items, title: str) -> tuple[Items, Any]:
    """The items, not compared on the column of known labels, and those labels."""
    if (values := column_values(items.data, title)) is None:
        if items.options.attributes is None:
            raise InputError(f"known_labels: the data have no column {title!r}")
        return items, title
    if items.table is not None and items.options.columns is None:
        column = items.table.column(title)
        others = [other.title for other in items.attributes if other.title != column.title]
        items = items.with_options(columns=others)
    return items, values


def _silhouette(items: Items, labels: Ints) -> float | None:
    """It needs distances, and from 2 to n - 1 clusters."""
    if items.holds_similarities or items.has_unknown_pairs or not items.fits_a_matrix:
        return None
    if items.matrix.min() < 0 or not 1 < labels.max() + 1 < len(labels):
        return None
    from sklearn.metrics import silhouette_score

    return float(silhouette_score(items.matrix, labels, metric="precomputed"))


def _agreement(known: Ints, labels: Ints) -> dict[str, float]:
    from sklearn import metrics

    table = metrics.cluster.contingency_matrix(known, labels, sparse=True)
    return {
        "adjusted_rand": float(metrics.adjusted_rand_score(known, labels)),
        "mutual_information": float(metrics.normalized_mutual_info_score(known, labels)),
        "purity": float(table.max(axis=0).sum() / len(labels)),
    }
