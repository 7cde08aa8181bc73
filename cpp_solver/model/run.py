"""One search on one problem: its pool of partitions, its bound, and what counts as a proof."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.model.pool import Pool
from cpp_solver.model.problem import Problem

# --------------------------------------------------------------------------------------------------
# What a run keeps for a certificate, beyond the reasons that its bounds have in any case.

if TYPE_CHECKING:
    from cpp_solver.model.problem import Problem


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


# --------------------------------------------------------------------------------------------------
# One search on one problem: its pool of partitions, its bound, and what counts as a proof.


class Bound(NamedTuple):
    value: float  # with its rounding error already taken off
    reason: object  # the multipliers behind it, as plain data, or the name of the argument


NO_BOUND = Bound(-math.inf, "nothing is known")


@dataclass(eq=False)
class Journal:
    """What a run shares with the runs inside it."""

    methods: list[str] = field(default_factory=list)  # those that ran; the last has the credit
    trace: list[object] = field(default_factory=list)  # events of `model/trace.py`
    keeps_steps: bool = False  # the trace has every node and every round of pricing too
    notes: list[str] = field(default_factory=list)  # sentences for the result's message
    write_errors: list[str] = field(default_factory=list)  # of the checkpoint or the certificate


class Run:
    """The optimum always lies in [`lower`, `upper`]. A `lower` of infinity means infeasible."""

    def __init__(
        self,
        problem: Problem,
        context: Context,
        rng: np.random.Generator,
        journal: Journal | None = None,
        pool: Pool | None = None,
    ) -> None:
        self.problem, self.context, self.rng = problem, context, rng
        self.journal, self.pool = journal or Journal(), pool or Pool(problem)
        self.on_change: Callable[[Run], None] = lambda run: None
        self.memory: Callable[[], Any] = lambda: None  # what a node has learnt so far
        self.bound = NO_BOUND
        self.root_bound = -math.inf  # as it stood when the search first branched
        self._is_over = self._proved_inside = False
        self._lemmas: list[object] = []
        self._lemmas_used = 0

    def beside(self, problem: Problem, pool: Pool | None = None) -> "Run":
        """Return a run in the same context, whose findings stay its own. See `subproblems.py`."""
        return Run(problem, self.context, self.rng, self.journal, pool)

    @property
    def budget(self) -> Budget:
        return self.context.budget

    @property
    def labels(self) -> Ints | None:
        return self.pool.best[0].labels if self.pool.best else None

    @property
    def upper(self) -> float:
        return self.pool.best[0].value if self.pool.best else math.inf

    @property
    def lower(self) -> float:
        return self.pool.rounded_up(self.bound.value)

    @property
    def cutoff(self) -> float:
        return self.pool.cutoff

    def closes(self, bound: float) -> bool:
        return self.pool.closes(bound)

    def offer(self, labels: Ints, wins_ties: bool = False) -> bool:
        if kept := self.pool.offer(labels, wins_ties):
            self.on_change(self)
        return kept

    def raise_lower(self, bound: float, reason: object, for_all: bool = False) -> None:
        """Record that no partition within the cutoff has a value below `bound`.

        Infinity says that none is left. A bound `for_all` holds past the cutoff too.
        """
        if self._counts_for_nothing(reason):
            return
        if bound > self.bound.value and self.closes(bound):
            past = self.pool.past_cutoff
            bound = max(past, bound) if for_all else past
        if bound > self.bound.value:
            self.bound, self._lemmas_used = Bound(float(bound), reason), len(self._lemmas)
            self.on_change(self)

    def note(self, lemma: object) -> None:
        """For a certificate: why a node gives up some of its partitions, or how it branches."""
        if self.context.certifying:
            self._lemmas.append(lemma)

    def as_visit(self, children: list[Any]) -> Visit:
        return Visit(self.bound, self._lemmas, self._lemmas_used, children)

    def conclude(self, bound: float, reason: object, proved: bool = False) -> None:
        """End the search with a bound for all partitions, which is as good as it will get.

        A search that saw finer differences than this run can may have `proved` the partition.
        """
        if self._counts_for_nothing(reason):
            return
        self._is_over, self._proved_inside = True, proved
        self.bound = max(self.bound, Bound(float(bound), reason), key=lambda known: known.value)
        self.on_change(self)

    def _counts_for_nothing(self, reason: object) -> bool:
        """Tell whether this is an argument in words, which no certificate can hold."""
        return self.context.certifying and type(reason) is str

    def mark_root(self) -> None:
        if self.root_bound == -math.inf:
            self.root_bound = self.lower
            self.on_change(self)

    @property
    def finished(self) -> bool:
        return self._is_over or (self.bound is not NO_BOUND and self.closes(self.bound.value))

    @property
    def proved(self) -> bool:
        """The best partition is optimal. A run ends without that if doubles cannot show it."""
        if not (self.finished and self.pool.best):
            return False
        return self._proved_inside or self.pool.proves(self.pool.best[0], self.lower)

    def goes_on(self) -> bool:
        return not self.finished and self.budget.remains()
