"""Branch-and-cut on the LP on edges."""

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_profile_bound
from cpp_solver.relaxations.edges.relaxation import EdgeBounds, fits_edges
from cpp_solver.tree.search import explore

LARGE, WIDE = 150, 0.1  # items, and a gap


def solve(run: Run) -> None:
    search = LocalSearch(run)
    finish(run, search, start(run, search, patient=True))


def start(run: Run, search: LocalSearch, patient: bool) -> EdgeBounds | None:
    """Bound the root cheaply, and return the LP if it is still needed."""
    run.methods.append("branch-and-cut")
    raise_profile_bound(run)
    search.improve(3 if run.problem.has_size_rules else 1)
    if not (run.goes_on() and fits_edges(run)):
        return None
    edges = EdgeBounds(run, search)
    with run.budget.share(0.6):
        edges.ascend(patient)
    return edges


def finish(run: Run, search: LocalSearch, edges: EdgeBounds | None) -> None:
    if edges is not None and edges.fits_simplex:
        with run.budget.share(0.8):
            if run.problem.n > LARGE and not edges.gap_is_within(WIDE):
                search.settle()  # no proof is in sight, so the partition matters most
            search.improve(2)
        explore(run, edges, search.improve)
    search.persist()
