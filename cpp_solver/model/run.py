"""One search on one problem: its best partition, its bound, and what counts as a proof."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.model.problem import Problem, renumbered

# With no common step, a partition is optimal once none can be better by this share of its
# value, or by this share of an ordinary weight. Both are well within the promised 1e-7.
VALUE_TOLERANCE = 4e-8
WEIGHT_TOLERANCE = 1e-11
ORDINARY_WEIGHT = 1024.0  # once scaled: well above the LP solvers' absolute tolerances
EXACT_VALUE = 2.0**50  # whole numbers add up exactly below this
# A sum of doubles is off by less than this share of the sum of its terms' magnitudes.
ROUNDING = 1e-14


@dataclass(eq=False)
class Run:
    """The optimum always lies in [`lower`, `upper`]. A `lower` of infinity means infeasible."""

    problem: Problem
    budget: Budget
    rng: np.random.Generator
    on_change: Callable[["Run"], None] = lambda run: None
    trace: list[object] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)  # those that ran; the last has the credit
    tolerance: float = VALUE_TOLERANCE
    labels: Ints | None = None
    upper: float = math.inf
    lower: float = -math.inf

    def offer(self, labels: Ints) -> bool:
        """Keep this partition if it is valid and the best so far. It is checked here."""
        labels = renumbered(labels)
        if not self.problem.allows(labels):
            return False
        value = self.problem.value(labels)
        if value >= self.upper:
            return False
        self.labels, self.upper = labels, value
        self.on_change(self)
        return True

    def raise_lower(self, bound: float) -> None:
        """Record that no partition that beats the best one has a value below `bound`.

        The caller has already taken its rounding error off. Infinity ends the proof.
        """
        if self.closes(bound):
            bound = self.upper
        elif self.problem.integral and math.isfinite(bound):
            bound = float(math.ceil(bound))
        if bound > self.lower:
            self.lower = bound
            self.on_change(self)

    @property
    def cutoff(self) -> float:
        """Only a partition with at most this value is still of interest."""
        problem = self.problem
        if self.labels is None:  # no criterion can cost more than this
            return problem.offset + problem.n**2 * problem.largest_weight * 1.01 + 1
        if problem.integral and abs(self.upper) < EXACT_VALUE:
            return self.upper - 1
        floor = WEIGHT_TOLERANCE * min(problem.largest_weight or 1.0, ORDINARY_WEIGHT)
        return self.upper - max(self.tolerance * abs(self.upper), floor)

    def closes(self, bound: float) -> bool:
        return bound > self.cutoff

    @property
    def finished(self) -> bool:
        return self.closes(self.lower)

    def goes_on(self) -> bool:
        return not self.finished and self.budget.remains()

    def on(self, problem: Problem, stands_for: Ints | None = None) -> "Run":
        """A run on a problem with the same optimum, whose findings reach this run.

        Our item i is its item `stands_for[i]`.
        """
        index = np.arange(self.problem.n) if stands_for is None else stands_for

        def forward(inner: Run) -> None:
            if inner.labels is not None and inner.upper < self.upper:
                self.offer(inner.labels[index])
            self.raise_lower(math.inf if inner.finished else inner.lower)

        inner = Run(
            problem,
            self.budget,
            self.rng,
            trace=self.trace,
            methods=self.methods,
            tolerance=self.tolerance,
        )
        if self.labels is not None:
            start = np.empty(problem.n, np.int64)
            start[index] = self.labels
            inner.offer(start)
        inner.raise_lower(self.lower)
        inner.on_change = forward
        forward(inner)
        return inner
