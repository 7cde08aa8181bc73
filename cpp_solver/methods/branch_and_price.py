"""Branch-and-price on the LP on clusters."""

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.relaxation import ClusterBounds, pricer_for
from cpp_solver.relaxations.combinatorial import raise_profile_bound
from cpp_solver.tree.search import explore

ITEMS_PER_ATTEMPT = 120  # the longer the proof will take, the more a good partition is worth


def solve(run: Run) -> None:
    raise_profile_bound(run)
    finish(run, LocalSearch(run))


def finish(run: Run, search: LocalSearch) -> None:
    run.methods.append("branch-and-price")
    with run.budget.share(0.35):
        search.improve(2 + run.problem.n // ITEMS_PER_ATTEMPT)
    if run.goes_on() and (pricer := pricer_for(run)) is not None:
        explore(run, ClusterBounds(run, pricer, search.complete), search.improve)
    search.persist()
