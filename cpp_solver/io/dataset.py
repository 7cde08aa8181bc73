"""What a file holds, before any metric is applied."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.io.instance import PairList
from cpp_solver.io.names import counted
from cpp_solver.io.table import Table

PACE = "PACE graph"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The items of a file, with a `matrix`, `pairs` or a `table` of points.

    Weights stand as the file gives them, in both directions: `prepare` makes them symmetric.
    """

    layout: str
    names: Sequence[Hashable]
    details: tuple[str, ...] = ()  # how the file was taken, beyond its layout and size
    matrix: Floats | None = None
    pairs: PairList | None = None
    table: Table | None = None
    directed: bool | None = None  # whether a pair has two directions, if the file says
    tsplib_distance: str | None = None  # the distance that is prescribed for the table
    columns: tuple[str, ...] | None = None  # those that the reader was told to use
    metric: str | None = None  # the one that the reader was told of
    maximize: bool = False
    missing: float | None = None  # what the format says that an omitted pair weighs
    n_clusters: int | None = None
    item_weights: Sequence[float] | None = None
    capacity: int | None = None  # the most that a cluster's item weights may add up to

    @property
    def description(self) -> str:
        """One line on what was read."""
        size = f"{self.layout}, {counted(len(self.names), 'item')}"
        usage = self.table.usage(self.columns) if self.table and self.layout == "points" else ()
        return "; ".join((size, *usage, *self.details))

    def edits(self, labels: Ints | None) -> int | None:
        """For a PACE file, how many edges to add or delete so that each cluster is a clique."""
        if self.layout != PACE or self.pairs is None or labels is None:
            return None
        sizes = np.bincount(labels)
        kept = np.count_nonzero(labels[self.pairs.first] == labels[self.pairs.second])
        return int(sizes @ (sizes - 1) // 2 + len(self.pairs.weight) - 2 * kept)

    def __repr__(self) -> str:
        return f"<Dataset: {self.description}>"
