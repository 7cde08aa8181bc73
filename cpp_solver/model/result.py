"""What a solve returns, in the user's names, sign and units."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cpp_solver.core.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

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
    centers: list[Hashable] | None = None  # each cluster's medoid or centre: p-median, radius
    history: Sequence[Progress] = field(default_factory=tuple)
    trace: Sequence[object] = field(default_factory=tuple)  # of cutting-plane and greedy

    @property
    def gap(self) -> float:
        return relative_gap(self.lower_bound, self.upper_bound)

    @cached_property
    def clusters(self) -> list[list[Hashable]] | None:
        if self.labels is None:
            return None
        clusters: dict[int, list[Hashable]] = {}
        for name, label in zip(self.names, self.labels.tolist(), strict=True):
            clusters.setdefault(label, []).append(name)
        return list(clusters.values())

    def to_dict(self) -> dict[str, Any]:
        """The fields that `--json` prints. A number that is not finite becomes `None`."""

        def finite(number: float) -> float | None:
            return number if math.isfinite(number) else None

        return {
            "status": self.status.value,
            "objective": self.objective,
            "lower_bound": finite(self.lower_bound),
            "upper_bound": finite(self.upper_bound),
            "gap": finite(self.gap),
            "labels": None if self.labels is None else self.labels.tolist(),
            "clusters": self.clusters,
            "centers": self.centers,
            "criterion": self.criterion,
            "maximize": self.maximize,
            "method": self.method,
            "seconds": self.seconds,
            "message": self.message,
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row an item, with the columns `item` and `cluster`."""
        import pandas as pd

        if self.labels is None:
            raise ValueError(f"there is no partition: {self.message}")
        return pd.DataFrame({"item": list(self.names), "cluster": self.labels})

    def summary(self, *, whole: bool = True) -> str:
        """The result as text. Unless `whole`, long lists are cut short."""
        lines = [f"status     {self.status}: {self.message}"]
        if self.objective is not None:
            sense = "maximised" if self.maximize else "minimised"
            lines.append(f"objective  {self.objective:.12g} ({self.criterion}, {sense})")
        if self.status in (Status.FEASIBLE, Status.UNKNOWN):
            gap = f", gap {100 * self.gap:.3g}%" if math.isfinite(self.gap) else ""
            lines.append(f"bounds     {self.lower_bound:.12g} to {self.upper_bound:.12g}{gap}")
        lines.append(f"method     {self.method}, {self.seconds:.3g} s")
        clusters = self.clusters or []
        shown = clusters if whole else clusters[:SHOWN_CLUSTERS]
        for label, members in enumerate(shown):
            names = [str(name) for name in (members if whole else members[:SHOWN_NAMES])]
            if len(names) < len(members):
                names.append(f"and {len(members) - len(names):,} more")
            center = f" (centre {self.centers[label]})" if self.centers else ""
            lines.append(f"cluster {label:<2} {', '.join(names)}{center}")
        if len(shown) < len(clusters):
            lines.append(f"and {len(clusters) - len(shown):,} more clusters")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary(whole=False)
