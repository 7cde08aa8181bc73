"""What a file holds, before any metric is applied."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from cpp_solver.core.arrays import Floats
from cpp_solver.io.instance import PairList
from cpp_solver.io.names import counted
from cpp_solver.io.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The items of a file, with a `matrix`, `pairs` or a `table` of points.

    A TSPLIB file with coordinates has a `table` and the `tsplib_distance` that it prescribes.
    """

    layout: str
    names: Sequence[Hashable]
    details: tuple[str, ...] = ()  # how the file was taken, beyond its layout and size
    matrix: Floats | None = None
    pairs: PairList | None = None
    table: Table | None = None
    tsplib_distance: str | None = None
    columns: tuple[str, ...] | None = None  # those that the reader was told to use
    metric: str | None = None  # the one that the reader was told of
    maximize: bool = False
    n_clusters: int | None = None

    @property
    def description(self) -> str:
        """One line on what was read."""
        return "; ".join((f"{self.layout}, {counted(len(self.names), 'item')}", *self.details))

    def __repr__(self) -> str:
        return f"<Dataset: {self.description}>"
