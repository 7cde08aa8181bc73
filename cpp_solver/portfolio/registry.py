"""The solvers, and the one place that chooses among them.

`auto`, a named method, a certificate, `bounds` and the rehearsal all come here. A solver gets a
problem only if its own `Support` covers it. Whether it is worth a turn is for `routing.py` to say.
"""

from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, PAIR_LIST, Features
from cpp_solver.portfolio import routing
from cpp_solver.solvers.solver import RootBound, Solver
from cpp_solver.tree.snapshots import snapshotting

# Where each solver declares itself. `bounds` lists their rows in this order.
SOLVERS = {
    "enumeration": "solvers.enumeration:SOLVER",
    "heuristic": "solvers.heuristic:SOLVER",
    "greedy": "solvers.greedy:SOLVER",
    "cutting_plane": "portfolio.cutting_plane:SOLVER",
    "network": "solvers.network:SOLVER",
    "lns": "solvers.lns:SOLVER",
    "mean_cluster": "portfolio.mean_cluster:SOLVER",
    "split": "solvers.location.split:SOLVER",
    "diameter": "solvers.location.diameter:SOLVER",
    "diameter_sample": "solvers.location.diameter:SUM_SOLVER",
    "p_center": "solvers.location.p_center:SOLVER",
    "p_median": "solvers.location.p_median:SOLVER",
    "capacitated": "solvers.location.capacitated:SOLVER",
    "samples": "solvers.samples:SOLVER",
    "branch_and_cut": "solvers.edges.branch_and_cut:SOLVER",
    "without_rules": "solvers.edges.branch_and_cut:WITHOUT_RULES",
    "branch_and_price": "solvers.columns.branch_and_price:SOLVER",
    "semidefinite": "solvers.semidefinite.branch_and_bound:SOLVER",
    "semidefinite_root": "solvers.semidefinite.branch_and_bound:ROOT_SOLVER",
}
TREES = ("semidefinite", "branch_and_cut", "branch_and_price")  # a resumed run starts at one


class Turn(NamedTuple):
    solver: str
    suits: Callable[[Run], bool] = lambda run: True
    settings: Callable[[Run], dict[str, Any]] = lambda run: {}
    unless_after: str = ""  # a solver that does all that this one would


# `auto` gives these their turns, until one ends the search.
SCHEDULE = (
    Turn("enumeration", routing.enumeration),
    Turn("capacitated", routing.capacitated),
    Turn("p_median", routing.location, unless_after="capacitated"),
    Turn("p_center", routing.location),
    Turn("diameter", routing.location),
    Turn("split", routing.location),
    Turn("diameter_sample", routing.diameter_sample),
    Turn("mean_cluster", routing.mean_cluster, lambda run: {"solve_sum": solve_by_schedule}),
    Turn("samples", routing.samples, routing.sample_settings),
    Turn("without_rules", routing.dropping_rules),
    Turn("semidefinite", routing.cone),
    Turn("semidefinite_root", routing.early_cone, lambda run: {"patient": False}),
    Turn("branch_and_cut", routing.edges, routing.edge_settings),
    Turn("semidefinite_root", routing.late_cone),
    Turn("lns", settings=routing.early_region_settings),
    Turn("branch_and_price", routing.columns, routing.node_limit),
    Turn("lns"),
    Turn("enumeration"),
    Turn("heuristic"),
    # A certificate needs a tree to the end, however ill it suits.
    Turn("branch_and_cut", routing.certificate),
    Turn("semidefinite", routing.certificate),
    Turn("branch_and_price", routing.certificate),
)


@cache
def solver_named(name: str) -> Solver:
    """Import a solver only once it is wanted, since setting up a module's kernels takes time."""
    return resolve_name(f"cpp_solver.{SOLVERS[name]}")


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
    with snapshotting(run, "turn", lambda: last_tree) as resumed:
        for place, turn, solver in turns(run, resumed):
            last_tree = place if turn.solver in TREES else last_tree
            solver.solve(run, search, **turn.settings(run))


def root_bounds(run: Run) -> Iterator[RootBound]:
    """Yield the bounds of every solver that supports the run's problem."""
    for solver in map(solver_named, SOLVERS):
        if _takes(solver, run):
            yield from solver.root_bounds(run)


def unknown_features(problem: Problem, name: str | None) -> Features:
    """Name what this solver does not know of the problem; or with none, what keeps all from it."""
    unknown = []
    for solver in map(solver_named, SOLVERS if name is None else [name]):
        # Presolve splits the cases, and gives a pair list's components their matrices.
        unknown.append(solver.support.unknown(problem) - CASES - PAIR_LIST)
        if not unknown[-1]:
            break
    return min(unknown, key=len)
