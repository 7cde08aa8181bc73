"""`assess`: judge a partition that came from anywhere. This is the command `score`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from cpp_solver.analysis import wording
from cpp_solver.analysis.axioms import MatrixKind, matrix_kind
from cpp_solver.analysis.describing import Description, describe_clusters
from cpp_solver.analysis.items import Items, refuse_options
from cpp_solver.api import solve_request
from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import cells, finite, html_table, number, shortened, table
from cpp_solver.io.side_files import column_values
from cpp_solver.model.building import require_missing
from cpp_solver.model.checking import all_values, broken_rules, objective
from cpp_solver.model.plain import for_json, plain
from cpp_solver.model.result import SHOWN_CLUSTERS, Result
from cpp_solver.model.summary import by_cluster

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
        return None if self.best is None else wording.proved_bound(self.best)

    @property
    def from_best(self) -> float | None:
        """How much worse than the best partition found. Only broken rules make it negative."""
        best = None if self.best is None else self.best.objective
        return wording.shortfall(self.objective, best, self.items.request.maximize)

    @property
    def from_bound(self) -> float | None:
        return wording.shortfall(self.objective, self.bound, self.items.request.maximize)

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
            rows.append(["best", wording.standing(best)])
            rows.append(["from best", wording.beside_the_best(self.objective, best)])
            rows.append(["from bound", wording.verdict(self.objective, self.bound, maximize)])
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

    budget = Budget(items.options.time_limit)
    value, broken = objective(request, labels), broken_rules(request, labels, names)
    criteria, clusters = all_values(request, labels), describe_clusters(items, labels)
    silhouette = _silhouette(items, labels)
    agreement = None if known is None else _agreement(known, labels)
    kind, best = MatrixKind("unknown", "the check was interrupted"), None
    if compare:
        search = replace(request.options, initial=None if broken else labels)
        seconds = max(budget.left() + SECONDS_TO_DESCRIBE, budget.seconds / 2)
        best = solve_request(replace(request, options=search), seconds=min(seconds, budget.seconds))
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
