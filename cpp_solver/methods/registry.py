"""The solvers, and the one place that chooses among them.

`auto`, a named method, a certificate, `bounds` and the rehearsal all come here. A solver gets a
problem only if its own `Support` covers it. Whether it is worth a turn is for `suits.py` to say.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, NamedTuple

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import suits
from cpp_solver.methods.solver import RootBound, Solver
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, PAIR_LIST, Features
from cpp_solver.tree.keeping import keeping

# The modules that declare a `SOLVER`. `bounds` lists their rows in this order.
SOLVERS = (
    "enumeration",
    "heuristic",
    "greedy",
    "cutting_plane",
    "network",
    "neighbourhoods",
    "mean_cluster",
    "without_rules",
    "diameter_sample",
    "split",
    "diameter",
    "p_center",
    "p_median",
    "capacitated",
    "samples",
    "branch_and_cut",
    "branch_and_price",
    "semidefinite",
    "semidefinite_root",
)
TREES = ("semidefinite", "branch_and_cut", "branch_and_price")  # a resumed run starts at one


class Turn(NamedTuple):
    solver: str
    suits: Callable[[Run], bool] = lambda run: True
    settings: Callable[[Run], dict[str, Any]] = lambda run: {}
    unless_after: str = ""  # a solver that does all that this one would


# `auto` gives these their turns, until one ends the search.
SCHEDULE = (
    Turn("enumeration", suits.enumeration),
    Turn("capacitated", suits.capacitated),
    Turn("p_median", suits.location, unless_after="capacitated"),
    Turn("p_center", suits.location),
    Turn("diameter", suits.location),
    Turn("split", suits.location),
    Turn("diameter_sample", suits.diameter_sample),
    Turn("mean_cluster", suits.mean_cluster, lambda run: {"solve_sum": solve_by_schedule}),
    Turn("samples", suits.samples, suits.sample_settings),
    Turn("without_rules", suits.dropping_rules),
    Turn("semidefinite", suits.cone),
    Turn("semidefinite_root", suits.early_cone, lambda run: {"patient": False}),
    Turn("branch_and_cut", suits.edges, suits.edge_settings),
    Turn("semidefinite_root", suits.late_cone),
    Turn("neighbourhoods", settings=suits.early_region_settings),
    Turn("branch_and_price", suits.columns, suits.node_limit),
    Turn("neighbourhoods"),
    Turn("enumeration"),
    Turn("heuristic"),
    # A certificate needs a tree to the end, however ill it suits.
    Turn("branch_and_cut", suits.certificate),
    Turn("semidefinite", suits.certificate),
    Turn("branch_and_price", suits.certificate),
)


def solver_named(module: str) -> Solver:
    """Import a solver only once it is wanted, since setting up a module's kernels takes time."""
    return import_module(f"{__package__}.{module}").SOLVER


def turns(run: Run, resumed: int | None = None) -> Iterator[tuple[int, Turn, Solver]]:
    """Yield each turn that is due, with its place. It looks at the run anew for each."""
    taken = set()
    for place, turn in enumerate(SCHEDULE[resumed:], resumed or 0):
        if run.finished or (run.labels is not None and not run.budget.remains()):
            return
        if turn.unless_after not in taken and (place == resumed or turn.suits(run)):
            solver = solver_named(turn.solver)
            if _takes(solver, run):
                taken.add(turn.solver)
                yield place, turn, solver


def _takes(solver: Solver, run: Run) -> bool:
    if run.context.certifying and not solver.certifies(run.problem):
        return False
    return run.context.is_on(solver.name) and solver.support.covers(run.problem)


def solve_by_schedule(run: Run, search: LocalSearch) -> None:
    last_tree: int | None = None
    with keeping(run, "turn", lambda: last_tree) as resumed:
        for place, turn, solver in turns(run, resumed):
            last_tree = place if turn.solver in TREES else last_tree
            solver.solve(run, search, **turn.settings(run))


def root_bounds(run: Run) -> Iterator[RootBound]:
    """Yield the bounds of every solver that supports the run's problem."""
    for solver in map(solver_named, SOLVERS):
        if _takes(solver, run):
            yield from solver.root_bounds(run)


def unknown_features(problem: Problem, module: str | None) -> Features:
    """Name what this solver does not know of the problem; or with none, what keeps all from it."""
    unknown = []
    for solver in map(solver_named, SOLVERS if module is None else [module]):
        # Presolve splits the cases, and gives a pair list's components their matrices.
        unknown.append(solver.support.unknown(problem) - CASES - PAIR_LIST)
        if not unknown[-1]:
            break
    return min(unknown, key=len)
