"""Branch-and-cut on the LP on edges (Grötschel and Wakabayashi, 1989)."""

import math
from collections.abc import Callable

from cpp_solver.core.effort import MAIN_SHARE, ROOT_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.relaxations.edges.relaxation import EdgeRelaxation, gap_is_within
from cpp_solver.tree.keeping import keeping
from cpp_solver.tree.pairs import ROOT, RyanFoster
from cpp_solver.tree.sharing import explore_shared

LARGE, WIDE = 150, 0.1  # items, and a gap

serves = EdgeRelaxation.serves


def solve(
    run: Run,
    search: LocalSearch,
    patient: bool = True,
    hands_over: Callable[[Run], bool] = lambda run: False,
    max_nodes: float = math.inf,
) -> None:
    """Bound the root by dual ascent, and then branch, unless another method is to go on."""
    run.journal.methods.append("branch-and-cut")
    raise_combinatorial_bound(run)
    search.improve(3 if run.problem.rules.bind_clusters else 1)
    if not (run.goes_on() and serves(run.problem)):
        return
    edges = EdgeRelaxation(run.problem, run.labels)
    with keeping(run, edges.name, edges.state) as saved:
        if saved is not None:
            edges.restore(*saved)
        if edges.is_ascending:
            if run.context.is_on("dual ascent"):
                with run.budget.share(ROOT_SHARE):
                    edges.ascend(run, search.improve, patient)
            if not run.goes_on() or hands_over(run) or not edges.fits_simplex:
                return
        with run.budget.share(MAIN_SHARE):
            if run.problem.n > LARGE and not gap_is_within(run, WIDE):
                search.settle()  # no proof is in sight, so the partition matters most
            search.improve(2)
        explore_shared(run, RyanFoster(edges), ROOT, search.improve, max_nodes)
