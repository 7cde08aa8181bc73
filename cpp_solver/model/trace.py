"""What the methods record as they run. Items are indices; a result has the user's units."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.rows import Rows

if TYPE_CHECKING:
    from cpp_solver.textbook.seminar import Star


@dataclass(frozen=True, eq=False)
class Event:
    MEASURED: ClassVar[tuple[str, ...]] = ()  # the fields that are in the objective's units

    def in_units(self, unit: float) -> Self:
        return replace(self, **{name: getattr(self, name) * unit + 0.0 for name in self.MEASURED})


@dataclass(frozen=True, eq=False)
class Start(Event):
    """The rows of the first LP."""

    size_rows: Rows
    triangles: Rows


@dataclass(frozen=True, eq=False)
class Round(Event):
    """One solve, and the violated inequalities that were added after it."""

    MEASURED = ("value",)

    stage: str  # "lp" or "branch-and-bound"
    value: float
    x: Floats  # symmetric, zero on the diagonal
    family: str  # of the cuts; empty if there are none
    cuts: Rows
    other_triangles: Rows  # not violated, but added so that branch-and-bound need not run often
    stars: tuple["Star", ...]  # if the separation heuristic ran
    seconds: float


@dataclass(frozen=True, eq=False)
class Greedy(Event):
    """A run of the farthest-pair greedy."""

    MEASURED = ("value",)

    pairs: list[tuple[list[int], list[int]]]  # the clusters of u and of v, which come first
    rest: list[int]  # the last cluster, if enough items remained
    joins: list[tuple[int, int]]  # otherwise each of them, with the placed item that it joined
    labels: Ints
    value: float
    seconds: float


@dataclass(frozen=True, eq=False)
class FirstPartition(Event):
    """What local search found, or the user gave, before the tree."""

    MEASURED = ("value",)

    labels: Ints
    value: float


@dataclass(frozen=True, eq=False)
class NodePoint(Event):
    """The last solve of the LP on edges at a node."""

    MEASURED = ("bound",)

    x: Floats
    bound: float


@dataclass(frozen=True, eq=False)
class PricingRound(Event):
    """One solve of the LP on clusters, and the clusters that its prices then brought in."""

    MEASURED = ("value", "bound", "prices", "cluster_price")

    value: float  # of the LP on the clusters so far, which is no bound
    bound: float  # minus infinity unless the pricing was exact
    prices: Floats  # of the items
    cluster_price: float
    used: list[tuple[list[int], float]]  # the clusters in the LP's solution, with their weights
    found: list[tuple[list[int], float]]  # the new ones, with their reduced costs

    def in_units(self, unit: float) -> Self:
        found = [(members, reduced * unit) for members, reduced in self.found]
        return replace(super().in_units(unit), found=found)


@dataclass(frozen=True, eq=False)
class NodeVisit(Event):
    """A node of the tree, once it is processed. The events since the last visit are its own."""

    MEASURED = ("bound", "incumbent")

    number: int  # in order of creation; the root is 0
    parent: int | None
    decisions: Any
    bound: float
    incumbent: float  # the best value known by then
    children: list[Any]  # their decisions; none if the node was closed
    reason: object  # of the bound
