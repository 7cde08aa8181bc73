"""How a solver declares itself to the registry: each solver's module has one `SOLVER`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import relaxation
from cpp_solver.model.support import Support
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound


class RootBound(NamedTuple):
    """A row of `bounds`."""

    name: str
    compute: Callable[[], tuple[float, bool]]  # gives the bound, and whether it got to its end


class Solver(NamedTuple):
    name: str  # by which it can be switched off
    support: Support
    solve: Callable[..., None]  # takes the run, its local search, and any settings
    # Whether a certificate's checker can follow it on this problem.
    certifies: Callable[[Problem], bool] = lambda problem: False
    # Its bounds before any branching. Each leaves what it finds in the run.
    root_bounds: Callable[[Run], Iterable[RootBound]] = lambda run: ()


def root_bound(name: str, raise_bound: Callable[[Run], object]) -> Callable[[Run], list[RootBound]]:
    """Make a solver's `root_bounds` from one function that raises a run's bound."""

    def compute(trial: Run) -> tuple[float, bool]:
        raise_bound(run := relaxation(trial, trial.problem))
        return run.bound.value, run.finished or run.budget.remains()

    return lambda trial: [RootBound(name, lambda: compute(trial))]


def own_solver(name: str, support: Support, solve: Callable[[Run], None], **fields: Any) -> Solver:
    """Declare a criterion's own solver, which needs no local search.

    Where it has to relax the problem, it gets only a share of the time, for its bound.
    """

    def take_turn(run: Run, search: LocalSearch) -> None:
        run.journal.methods.append(name)
        raise_combinatorial_bound(run)
        with run.budget.share(1.0 if support.is_exact(run.problem) else SETUP_SHARE):
            solve(run)

    return Solver(name, support, take_turn, **fields)
