"""The seminar's method: cutting planes on a PuLP model, then CBC's branch-and-bound."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.rows import Rows, no_rows
from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_cut
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.trace import Round, Star, Start
from cpp_solver.presolve.steps import presolve
from cpp_solver.relaxations.edges.cutting_planes import tighten
from cpp_solver.relaxations.edges.engines.graph import complete_graph
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.inequalities.sizes import size_rows
from cpp_solver.relaxations.edges.inequalities.stars import stars
from cpp_solver.relaxations.edges.inequalities.triangles import triangle_rows, triangles
from cpp_solver.relaxations.edges.inequalities.users import users_cuts
from cpp_solver.relaxations.edges.model import EdgeLP, Point

TRIANGLES_PER_ROUND = 5000  # PuLP writes the whole model anew each round
ALL_TRIANGLES_UP_TO = 30  # items; past that a diverse sample does as well
TRIANGLES_PER_EDGE = 6
COMPLETE_MODEL_UP_TO = 22  # items
CBC_PRECISION = 1e-8  # as a share of the largest weight


def solve(
    run: Run, search: LocalSearch, start_triples: Sequence[tuple[int, int, int]] = ()
) -> None:
    from cpp_solver.relaxations.edges.engines.cbc import Cbc

    problem = run.problem
    if problem.rules.size.max() == 1:
        farthest_pair_greedy(run)
    cbc = Cbc(complete_graph(problem.weights, problem.group_of, problem.apart))
    lp = EdgeLP(problem, cbc)
    start = Start(size_rows(problem), _triangles_of(start_triples, lp.n))
    lp.add(start.size_rows.joined(start.triangles))
    run.journal.trace.append(start)
    per_edge = 3 * lp.n if lp.n <= ALL_TRIANGLES_UP_TO else TRIANGLES_PER_EDGE
    transitivity = triangles(run.rng, per_edge, TRIANGLES_PER_ROUND)
    tries: list[Star] = []
    if lp.n > ALL_TRIANGLES_UP_TO or run.labels is None:  # so that a time-out has a partition
        with run.budget.share(SETUP_SHARE):
            search.improve(2)

    def loop(stage: str, families: list[Family]) -> Point | None:
        """The last point, if it violates nothing."""
        for point, family, cuts in tighten(lp, families, run.budget):
            if not point.converged:
                break
            value, seconds = _value(problem, point), run.budget.elapsed()
            spare = _other_triangles(lp, cuts) if cbc.branches and cuts else no_rows()
            event = Round(stage, value, point.x, family, cuts, spare, tuple(tries), seconds)
            run.journal.trace.append(event)
            lp.add(spare)
            tries.clear()
            if not cbc.branches:
                run.raise_lower(point.bound, point.reason, for_all=True)
            elif cuts:
                _trust_branch_and_bound(run, value)
            if not cuts and run.budget.remains():
                return point
        return None

    point = loop("lp", [transitivity, *users_cuts(), stars(tries)])
    if point is not None and point.is_integral:
        run.offer(components(point.x > 0.5))
        if run.finished:
            return
    cbc.hand_over_to_branch_and_bound()
    # Its answer is optimal only if it meets every triangle, so the loop goes on around it.
    point = loop("branch-and-bound", [transitivity])
    if point is not None:
        run.offer(components(point.x > 0.5))
        _trust_branch_and_bound(run, _value(problem, point))
    if run.goes_on() and (point is not None or cbc.says_infeasible or problem.has_huge_weights):
        # The weights have more digits than CBC can tell apart. It may then even find no solution.
        presolve(run, lambda part: branch_and_cut.solve(part, LocalSearch(part)))


def _value(problem: Problem, point: Point) -> float:
    x = point.x.round() if point.is_integral else point.x
    return float((problem.weights * x).sum()) / 2


def _trust_branch_and_bound(run: Run, value: float) -> None:
    """CBC has finished with no gap on a relaxation. A known partition must not contradict it."""
    bound = value - CBC_PRECISION * run.problem.largest_weight
    if bound <= run.upper:
        run.raise_lower(bound, "CBC", for_all=True)


def _other_triangles(lp: EdgeLP, cuts: Rows) -> Rows:
    """With few items, one run on all triangles is far quicker than many runs on some."""
    if lp.n > COMPLETE_MODEL_UP_TO:
        return no_rows()
    rows = lp.unseen(cuts.joined(_triangles_of(combinations(range(lp.n), 3), lp.n)))
    return rows.select(np.arange(len(rows.limit)) >= len(cuts.limit))


def _triangles_of(triples: Iterable[Sequence[int]], n: int) -> Rows:
    apexes = [turn for i, j, k in triples for turn in ((i, j, k), (j, i, k), (k, i, j))]
    return triangle_rows(np.array(apexes, np.int64).reshape(-1, 3), n)
