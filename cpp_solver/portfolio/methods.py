"""The methods by name, with what each one serves."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.heuristics.first import first_partition
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.io.names import listing
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.portfolio import registry
from cpp_solver.portfolio.concurrent import searching_concurrently
from cpp_solver.presolve.restatements import AS_CLIQUE
from cpp_solver.presolve.steps import presolve
from cpp_solver.solvers.combinatorial import raise_evident_bound
from cpp_solver.solvers.enumeration import MAX_GROUPS
from cpp_solver.tree.snapshots import snapshotting, snapshotting_bounds

# Says what in a problem the method cannot serve, or nothing.
Objection = Callable[[Problem], str]


class NotServed(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}. Use the method auto")
        self.reason = reason


def _objective(problem: Problem) -> str:
    return "the aggregate worst" if problem.worst else f"the criterion {problem.criterion.name}"


def _only(serves: Callable[[Problem], bool]) -> Objection:
    return lambda problem: "" if serves(problem) else _objective(problem)


def _has_a_cone(problem: Problem) -> bool:
    sums = problem.criterion.sums_pairs or problem.criterion.sums_squares
    return (
        (sums and not problem.worst)
        or problem.is_weighted_k_means
        or AS_CLIQUE.support.covers(problem)
    )


def _beyond_the_seminar(problem: Problem) -> str:
    rules = problem.rules
    if not rules.are_plain:
        only_sizes = rules.fixed_sizes and rules.usage.shape[1] == 1
        return "sizes that differ by more than one" if only_sizes else "these rules"
    if rules.bind_number and not rules.fixed_sizes:
        return "a number of clusters without balanced"
    return "" if problem.is_clique else _objective(problem)


def _beyond_the_greedy(problem: Problem) -> str:
    if problem.has_links:
        return "links"
    if problem.rules.size.max() > 1:
        return "item weights"
    if problem.rules.max_clusters < problem.n // problem.rules.min_size:
        return "fewer clusters than min_size allows"
    return _beyond_the_seminar(problem)


@dataclass(frozen=True)
class Method:
    name: str
    solver: str | None  # its name in the registry; with none, the schedule chooses
    objection: Objection = lambda problem: ""
    max_groups: float = np.inf
    presolves: bool = True  # otherwise it takes the problem as given, and counts items as groups
    persists: bool = True  # local search gets any time that it leaves
    keeps_steps: bool = False  # in the result's trace, to explain them

    def require_served(self, problem: Problem) -> None:
        count = problem.n_groups if self.presolves else problem.n
        if isinstance(problem, SparseProblem):
            count = int(np.bincount(problem.component_of).max())
        if count > self.max_groups:
            raise NotServed(
                f"the method {self.name} copes with at most {self.max_groups} items, not {count:,}"
            )
        if objection := self.objection(problem):
            raise NotServed(f"the method {self.name} cannot serve {objection}")
        if unknown := registry.unknown_features(problem, self.solver):
            raise NotServed(f"the method {self.name} cannot serve {listing(sorted(unknown))}")

    def run(self, run: Run, **settings: Any) -> None:
        solve = partial(_solve_part, self.solver, self.persists, settings)
        run.journal.methods.append("reductions" if self.name == "auto" else self.name)
        if self.presolves:
            first_partition(run)
            presolve(run, solve)
        else:
            solve(run)


def _solve_part(solver: str | None, persists: bool, settings: dict[str, Any], part: Run) -> None:
    search = LocalSearch(part)
    with (
        snapshotting_bounds(part),
        snapshotting(part, "attempts", lambda: search.attempts) as attempts,
        searching_concurrently(part) if persists else nullcontext(),
    ):
        search.made_before = attempts or 0
        raise_evident_bound(part)
        if isinstance(part.problem, SparseProblem):
            solve = partial(presolve, solve=partial(_solve_part, solver, persists, settings))
            registry.solver_named("network").solve(part, search, persists, solve)
        elif solver is None:
            registry.solve_by_schedule(part, search)
        else:
            registry.solver_named(solver).solve(part, search, **settings)
        if persists and not part.finished:
            search.persist()


METHODS = {
    method.name: method
    for method in (
        Method("auto", None),
        Method(
            "branch-and-cut",
            "branch_and_cut",
            _only(lambda problem: problem.is_clique or AS_CLIQUE.support.covers(problem)),
        ),
        Method(
            "branch-and-price",
            "branch_and_price",
            _only(lambda problem: not (problem.worst and problem.criterion.has_masses)),
        ),
        Method("semidefinite", "semidefinite", _only(_has_a_cone)),
        Method("enumerate", "enumeration", max_groups=MAX_GROUPS),
        Method("heuristic", "heuristic", persists=False),
        Method(
            "cutting-plane",
            "cutting_plane",
            _beyond_the_seminar,
            250,
            presolves=False,
            persists=False,
        ),
        Method("greedy", "greedy", _beyond_the_greedy, presolves=False, persists=False),
    )
}
