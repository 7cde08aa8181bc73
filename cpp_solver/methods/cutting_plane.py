"""Run the seminar's method, `textbook/seminar.py`, with a time limit, a trace and true bounds.

The seminar's loop takes its solver as an argument, and yields each round. So this file passes it a
CBC that can be stopped, and records what comes back. An LP's bound is computed from its duals. Only
the end of CBC's branch-and-bound is taken on trust, to the precision that CBC has.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.rows import Rows, no_rows, rows_of
from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_cut
from cpp_solver.methods.solver import Solver
from cpp_solver.model.groups import components
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.support import LINKS, NUMBER, SIZES, SUM, Support
from cpp_solver.model.trace import Round, Start
from cpp_solver.presolve.steps import presolve
from cpp_solver.relaxations.edges.engines.cbc import Cbc, linked_model
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.inequalities.sizes import MAX_SQUARED_TOTAL, row_scale
from cpp_solver.relaxations.edges.model import EdgeLP
from cpp_solver.textbook import seminar

GREEDY_IS_ENOUGH_UP_TO = 30  # items; on more, the time may end first, so the start must be good
COMPLETE_MODEL_UP_TO = 22  # items
CBC_PRECISION = 1e-8  # as a share of the largest weight


def solve(
    run: Run, search: LocalSearch, start_triples: Sequence[tuple[int, int, int]] = ()
) -> None:
    problem = run.problem
    if problem.rules.size.max() == 1:
        farthest_pair_greedy(run)
    traced = TracedModel(run)
    model, sizes = traced.model, _size_rows(problem.rules)
    triangles = seminar.triangles_of(start_triples)
    model.add(sizes + triangles)
    run.journal.trace.append(Start(rows_of(sizes, problem.n), rows_of(triangles, problem.n)))
    if problem.n > GREEDY_IS_ENOUGH_UP_TO or run.labels is None:
        with run.budget.share(SETUP_SHARE):
            search.improve(2)

    users = {family.name: traced.separator_of(family) for family in run.context.user_cuts}
    separators = {**seminar.TRIANGLES, **users, **seminar.TWO_PARTITIONS}
    for step in seminar.cutting_planes(model, separators, traced.solve_lp):
        traced.record("lp", step)
        if not step.cuts and seminar.is_integral(step.x):
            run.offer(components(step.x > 0.5))
            if run.finished:
                return

    has_ended = False
    for step in seminar.branch_and_bound(model, traced.solve_integer):
        traced.record("branch-and-bound", step, traced.add_other_triangles() if step.cuts else None)
        if has_ended := not step.cuts:
            run.offer(components(step.x > 0.5))
        traced.trust(step.x)
    if run.goes_on() and (has_ended or traced.cbc.says_infeasible or problem.has_huge_weights):
        # The weights have more digits than CBC can tell apart. It may then even find no solution.
        presolve(run, lambda part: branch_and_cut.solve(part, LocalSearch(part)))


def _size_rows(rules: Rules) -> list[seminar.Row]:
    """Return the seminar's rows on sizes, scaled so that CBC copes with heavy item weights."""
    sizes = rules.size.tolist()
    rows = seminar.size_rows(sizes, rules.min_size, rules.max_size)
    if len(set(rules.fixed_sizes)) > 1 and rules.total_size <= MAX_SQUARED_TOTAL:
        rows += seminar.balance_rows(sizes, rules.fixed_sizes)
    scaled = []
    for terms, limit in rows:
        scale = row_scale(int(max(map(abs, terms.values()))))
        scaled.append(seminar.Row({e: scale * each for e, each in terms.items()}, scale * limit))
    return scaled


class TracedModel:
    """The seminar's model of a run's problem, and an `EdgeLP` that follows it to compute bounds."""

    def __init__(self, run: Run) -> None:
        self.run, self.model = run, linked_model(run.problem.weights, run.problem)
        self.cbc = Cbc(self.model)
        self._lp = EdgeLP(run.problem, self.cbc)

    def solve_lp(self, model: seminar.Model) -> Floats | None:
        point = self._caught_up().solve(self.run.budget)
        if not point.converged:
            return None
        self.run.raise_lower(point.bound, point.reason, for_all=True)
        return point.x

    def solve_integer(self, model: seminar.Model) -> Floats | None:
        point = self._caught_up().solve(self.run.budget)
        return point.x if point.converged else None

    def trust(self, x: Floats) -> None:
        """Take an optimum of CBC's branch-and-bound as a bound, unless a partition refutes it."""
        bound = self._value(x) - CBC_PRECISION * self.run.problem.largest_weight
        if bound <= self.run.upper:
            self.run.raise_lower(bound, "CBC", for_all=True)

    def record(self, stage: str, step: seminar.Round, other_triangles: Rows | None = None) -> None:
        x, family, cuts = step
        if cuts:
            self.run.context.count(f"{family} cuts", len(cuts))
        has_tried_stars = stage == "lp" and (not cuts or family in seminar.TWO_PARTITIONS)
        event = Round(
            stage=stage,
            value=self._value(x),
            x=x,
            family=family,
            cuts=rows_of(cuts, len(x)),
            other_triangles=other_triangles or no_rows(),
            stars=tuple(seminar.grow_stars(x)) if has_tried_stars else (),
            seconds=self.run.budget.elapsed(),
        )
        self.run.journal.trace.append(event)

    def add_other_triangles(self) -> Rows:
        """Complete a small model: one run on all triangles is far quicker than many on some."""
        n = self.model.n
        triples = combinations(range(n), 3) if n <= COMPLETE_MODEL_UP_TO else ()
        rows = self._caught_up().unseen(rows_of(seminar.triangles_of(triples), n))
        self.model.add(seminar_rows(rows, n))
        return rows

    def separator_of(self, family: Family) -> seminar.Separator:
        """Give the seminar's loop a family's cuts, but none that the model has already."""
        return lambda x: list(seminar_rows(self._lp.unseen(family.separate(x)), len(x)))

    def _caught_up(self) -> EdgeLP:
        self._lp.add(rows_of(self.model.rows[self._lp.added :], self.model.n))
        return self._lp

    def _value(self, x: Floats) -> float:
        return (
            float((self.run.problem.weights * (x.round() if seminar.is_integral(x) else x)).sum())
            / 2
        )


def seminar_rows(rows: Rows, n: int) -> Iterable[seminar.Row]:
    for terms, limit in rows.written(n):
        yield seminar.Row({(i, j): factor for factor, i, j in terms}, limit)


SOLVER = Solver("cutting-plane", Support(SUM | NUMBER | SIZES | LINKS), solve)
