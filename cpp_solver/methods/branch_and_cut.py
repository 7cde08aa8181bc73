"""Branch-and-cut on the LP on edges (Grötschel and Wakabayashi, 1989)."""

import math
from collections.abc import Callable, Iterator

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import MAIN_SHARE, ROOT_SHARE
from cpp_solver.core.rows import Rows, rows_of
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.solver import RootBound, Solver
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, RULES, SUM, Support
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.relaxations.edges.cutting_planes import tighten
from cpp_solver.relaxations.edges.engines.simplex import Simplex
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.inequalities.sizes import size_rows
from cpp_solver.relaxations.edges.model import EdgeLP
from cpp_solver.relaxations.edges.relaxation import EdgeRelaxation, all_families, gap_is_within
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


def root_bounds(trial: Run) -> Iterator[RootBound]:
    """Yield the LP on edges with ever more families of cuts."""
    ladder, (triangles, *others) = _Ladder(trial), all_families(trial)
    yield RootBound("size rows", lambda: ladder.climb([]))
    yield RootBound("triangles", lambda: ladder.climb([triangles]))
    if yours := trial.context.user_cuts:  # on a ladder of their own, as no other row may trust them
        own = _Ladder(trial.beside(trial.problem))
        yield RootBound("your cuts", lambda: own.climb([triangles, *yours]))
    yield RootBound("2-partitions", lambda: ladder.climb([triangles, STARS]))
    every, batch = [triangles, *others, STARS], trial.problem.n**2
    yield RootBound("all cuts", lambda: ladder.climb(every, batch))


def _violated_stars(x: Floats) -> Rows:
    from cpp_solver.textbook import seminar  # which brings PuLP and networkx

    return rows_of(seminar.violated_two_partitions(x), len(x))


STARS = Family("2-partition", _violated_stars)


class _Ladder:
    """One LP on edges. Each rung keeps the cuts of the rungs below, and adds more families."""

    def __init__(self, trial: Run) -> None:
        self.trial, problem = trial, trial.problem
        self.lp = EdgeLP(problem, Simplex(problem.n, problem.largest_weight))
        self.lp.add(size_rows(problem))
        self.bound = -math.inf

    def climb(self, families: list[Family], batch: int = 1) -> tuple[float, bool]:
        """With a large `batch` of cuts, every family is asked in each round."""
        budget, complete = self.trial.budget, False
        for point, _, cuts in tighten(self.lp, families, self.trial.context, batch=batch):
            self.bound = max(self.bound, point.bound)
            self.trial.raise_lower(point.bound, point.reason, for_all=True)
            complete = self.bound == math.inf or (point.converged and not cuts and budget.remains())
            if not point.converged:
                break
        return self.bound, complete


SOLVER = Solver(
    "branch-and-cut",
    Support(SUM | RULES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: True,
    root_bounds=root_bounds,
)
