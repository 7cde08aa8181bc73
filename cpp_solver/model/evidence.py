"""What a run keeps for a certificate, beyond the reasons that its bounds have in any case."""

from typing import TYPE_CHECKING, Any, NamedTuple

from cpp_solver.core.arrays import Ints

if TYPE_CHECKING:
    from cpp_solver.model.problem import Problem
    from cpp_solver.model.run import Bound, Run


def needs_clusters(problem: "Problem") -> bool:
    """A p-median whose rules or links a choice of sites alone does not show."""
    has_centers = problem.criterion.center is not None
    return has_centers and (problem.own_rules.bind_clusters or problem.has_links)


class Evident(str):
    """An argument that the checker finds for itself. It cannot follow any other in words."""


class Restated(NamedTuple):
    """The bound is that of a run on another problem."""

    step: str
    run: "Run"
    merges: Ints | None = None  # pairs of items, in the order in which they became bonds


class Summed(NamedTuple):
    """The bound is the sum of the components'. One with no run has its attractions'."""

    component_of: Ints
    runs: dict[int, "Run"]


class Visit(NamedTuple):
    """A node of a tree, as far as it was processed."""

    bound: "Bound"
    lemmas: list[object]  # the reasons by which it narrowed its partitions, in order
    lemmas_used: int  # by the bound
    children: list[Any]  # their decisions


class Tree(NamedTuple):
    """The bound is the least of the leaves'."""

    root: Any
    inherited: "Bound"  # by the root
    visits: dict[Any, Visit]  # by their decisions
