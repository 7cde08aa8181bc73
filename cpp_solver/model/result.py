"""What a solve returns, in the user's names, sign and units."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cpp_solver import __version__
from cpp_solver.core.arrays import Ints
from cpp_solver.core.text import cells, finite, html_table, number, percent, shortened, table
from cpp_solver.model.options import for_json
from cpp_solver.model.question import Question, question

if TYPE_CHECKING:
    import pandas as pd

JSON_FORMAT = 2  # a file that names no format is format 1
SHOWN_CLUSTERS = 20
SHOWN_NAMES = 12


class Status(StrEnum):
    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return repr(self.value)


def relative_gap(lower: float, upper: float) -> float:
    if not (math.isfinite(lower) and math.isfinite(upper)):
        return math.inf
    return 0.0 if lower >= upper else (upper - lower) / max(abs(upper), abs(lower))


class Progress(NamedTuple):
    """The bounds at one moment. One that is not known yet is infinite."""

    seconds: float
    lower_bound: float
    upper_bound: float
    objective: float | None

    @property
    def gap(self) -> float:
        return relative_gap(self.lower_bound, self.upper_bound)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A partition and how good it is proved to be. Without one, its fields are `None`."""

    status: Status
    objective: float | None
    lower_bound: float
    upper_bound: float
    labels: Ints | None
    names: Sequence[Hashable]
    method: str
    seconds: float
    message: str
    criterion: str = "clique"
    maximize: bool = False
    interrupted: bool = False
    write_errors: Sequence[str] = ()  # why the checkpoint or the certificate was not written
    centers: list[Hashable] | None = None  # each cluster's medoid or centre: p-median, radius
    loads: list[float] | None = None  # each cluster's total demand, or else item weight
    cluster_names: list[Hashable] | None = None  # by label, with `named_clusters`
    by_cluster: list[dict[str, Any]] | None = None  # the totals that rules are about, by label
    edits: int | None = None  # for a PACE file: the edges to add or delete
    history: Sequence[Progress] = field(default_factory=tuple)
    trace: Sequence[object] = field(default_factory=tuple)  # of cutting-plane and greedy
    options: Mapping[str, Any] = field(default_factory=dict)  # those not at their default
    statistics: Mapping[str, Any] = field(default_factory=dict)
    version: str = __version__
    format: int = JSON_FORMAT

    @property
    def question(self) -> Question:
        return question(self.criterion, self.maximize, self.options)

    @property
    def gap(self) -> float:
        if self.status is Status.OPTIMAL:  # the bounds may differ by the tolerance
            return 0.0
        return relative_gap(self.lower_bound, self.upper_bound)

    @cached_property
    def clusters(self) -> list[list[Hashable]] | None:
        if self.labels is None:
            return None
        clusters: dict[int, list[Hashable]] = {}
        for name, label in zip(self.names, self.labels.tolist(), strict=True):
            clusters.setdefault(label, []).append(name)
        return list(clusters.values())

    @property
    def assignments(self) -> list[Hashable]:
        """Each item's cluster: its name, or else its label."""
        labels = [] if self.labels is None else self.labels.tolist()
        return [self.cluster_names[label] for label in labels] if self.cluster_names else labels

    def cluster_rows(self) -> list[dict[str, Any]]:
        """What is known of each cluster beyond its members. Empty if that is nothing."""
        if not (self.by_cluster or self.centers or self.loads):
            return []
        rows = []
        for label, members in enumerate(self.clusters or ()):
            row = {"cluster": (self.cluster_names or {label: label})[label], "size": len(members)}
            for title, values in (("centre", self.centers), ("load", self.loads)):
                row |= {title: values[label]} if values else {}
            rows.append(row | (self.by_cluster[label] if self.by_cluster else {}))
        return rows

    def to_dict(self) -> dict[str, Any]:
        """The fields that `--json` prints. A number that is not finite becomes `None`."""
        return {
            "status": self.status.value,
            "objective": self.objective,
            "lower_bound": finite(self.lower_bound),
            "upper_bound": finite(self.upper_bound),
            "gap": finite(self.gap),
            "labels": None if self.labels is None else self.labels.tolist(),
            "clusters": self.clusters,
            "centers": self.centers,
            "loads": self.loads,
            "cluster_names": self.cluster_names,
            "by_cluster": for_json(self.by_cluster),
            "criterion": self.criterion,
            "maximize": self.maximize,
            "method": self.method,
            "seconds": self.seconds,
            "message": self.message,
            "question": str(self.question),
            "options": for_json(self.options),
            "statistics": for_json(self.statistics),
            "version": self.version,
            "format": self.format,
        } | ({} if self.edits is None else {"edits": self.edits})

    def to_frame(self) -> "pd.DataFrame":
        """One row an item, with the columns `item` and `cluster`: its name, or else its label."""
        import pandas as pd

        if self.labels is None:
            raise ValueError(f"there is no partition: {self.message}")
        return pd.DataFrame({"item": list(self.names), "cluster": self.assignments})

    def summary(self, *, whole: bool = True) -> str:
        """The result as text. Unless `whole`, long lists are cut short."""
        parts = [*self._findings(), *self._members(whole)], self._totals(whole)
        return "\n\n".join(map(table, filter(None, parts)))

    def __repr__(self) -> str:
        return self.summary(whole=False)

    def _repr_html_(self) -> str:
        listing = html_table([*self._findings(), *self._members(whole=False)], header=False)
        return listing + html_table(self._totals(whole=False)) * bool(self.by_cluster)

    def _findings(self) -> list[list[str]]:
        rows = [*self.question.rows(), ["status", f"{self.status}: {self.message}"]]
        if self.objective is not None:
            sense = "maximised" if self.maximize else "minimised"
            rows.append(["objective", f"{self.objective:.12g} ({self.criterion}, {sense})"])
        if self.status in (Status.FEASIBLE, Status.UNKNOWN):
            gap = f", gap {percent(self.gap)}" if math.isfinite(self.gap) else ""
            rows.append(["bounds", f"{self.lower_bound:.12g} to {self.upper_bound:.12g}{gap}"])
        if self.edits is not None:
            rows.append(["edits", str(self.edits)])
        return [*rows, ["method", f"{self.method}, {self.seconds:.3g} s"]]

    def _members(self, whole: bool) -> list[list[str]]:
        clusters, rows = self.clusters or [], []
        for label, members in enumerate(clusters[: None if whole else SHOWN_CLUSTERS]):
            facts = [f"centre {self.centers[label]}"] if self.centers else []
            facts += [f"load {number(self.loads[label])}"] if self.loads else []
            title = str(self.cluster_names[label]) if self.cluster_names else f"cluster {label}"
            names = shortened(members, None if whole else SHOWN_NAMES)
            rows.append([title, names + f" ({', '.join(facts)})" * bool(facts)])
        if len(rows) < len(clusters):
            rows.append(["...", f"and {len(clusters) - len(rows):,} more clusters"])
        return rows

    def _totals(self, whole: bool) -> list[list[str]]:
        return cells((self.by_cluster or [])[: None if whole else SHOWN_CLUSTERS])
