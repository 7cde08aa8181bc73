"""Branch-and-price on the LP on clusters (Mehrotra and Trick, 1998)."""

import math
from collections.abc import Iterator
from typing import Any

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch, complete
from cpp_solver.methods.solver import RootBound, Solver
from cpp_solver.model.evidence import needs_clusters
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import NO_BOUND, Run
from cpp_solver.model.subproblems import relaxation
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.relaxations.clusters.relaxation import MAX_LP_ITEMS, ClusterRelaxation
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.tree.keeping import keeping
from cpp_solver.tree.pairs import ROOT, RyanFoster, subproblem_of
from cpp_solver.tree.sharing import explore_shared

ITEMS_PER_ATTEMPT = 120  # the longer the proof will take, the more a good partition is worth
PACE = 5000  # nodes times items in a second, where the rules keep pricing quick
MAX_ATTEMPTS = 4  # later ones breed whole populations


def serves(problem: Problem) -> bool:
    return _on_caps().serves(problem) if problem.worst else ClusterRelaxation.serves(problem)


def solve(run: Run, search: LocalSearch, max_nodes: float = math.inf) -> None:
    run.journal.methods.append("branch-and-price")
    if run.bound is NO_BOUND:
        raise_combinatorial_bound(run)
    # A tree that is kept this small finds its partition sooner than a local search is compiled.
    is_small = max_nodes < math.inf and run.problem.is_clique and run.problem.rules.are_plain
    attempts = min(2 + run.problem.n // ITEMS_PER_ATTEMPT, MAX_ATTEMPTS - search.attempts)
    with run.budget.share(SETUP_SHARE):
        search.improve(0 if is_small else attempts)
    if not (run.goes_on() and serves(problem := run.problem)):
        return
    if problem.worst:
        solver = _on_caps()(problem)
        explore_shared(run, solver, solver.root, search.improve, max_nodes)
        return
    clusters = ClusterRelaxation(run, None if is_small else complete)
    with keeping(run, clusters.name, clusters.state) as saved:
        if saved is None:
            clusters.warm_up(run)
        else:
            clusters.restore(saved)
        if problem.n <= MAX_LP_ITEMS:
            pace = PACE if problem.rules.bind_clusters else None
            explore_shared(run, RyanFoster(clusters), ROOT, search.improve, max_nodes, pace)


def _on_caps() -> Any:
    """Imported on demand, since setting up its pricer's kernels takes time."""
    from cpp_solver.relaxations.clusters.center_branching import CenterBranching

    return CenterBranching


def root_bounds(trial: Run) -> Iterator[RootBound]:
    if not trial.problem.worst:
        yield RootBound("cluster LP", lambda: _cluster_lp(trial))


def _cluster_lp(trial: Run) -> tuple[float, bool]:
    if (root := subproblem_of(trial.problem, ROOT)) is None:
        return math.inf, True
    # With no partition to beat, the loop runs to the LP's own optimum.
    run, clusters = relaxation(trial, trial.problem, warm=False), ClusterRelaxation(trial)
    complete = clusters.converge(clusters.enter(root, run), run) is not None or run.finished
    return run.bound.value, complete


SOLVER = Solver(
    "branch-and-price",
    Support(SUM | WORST | DEMAND | RULES | SITES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: problem.is_clique or needs_clusters(problem),
    root_bounds=root_bounds,
)
