"""The method `cutting-plane`: `textbook/seminar.py`, run on the clock."""

import math
import platform
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np
import pulp

from cpp_solver.core.arrays import Floats
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.rows import Rows, no_rows, rows_of
from cpp_solver.core.tolerances import RESOLUTION
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import components
from cpp_solver.model.pool import magnitude
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.support import LINKS, NUMBER, SIZES, SUM, Support
from cpp_solver.model.trace import Round, Start
from cpp_solver.presolve.steps import presolve
from cpp_solver.solvers.edges import branch_and_cut
from cpp_solver.solvers.edges.lp import Answer, EdgeLP, Family
from cpp_solver.solvers.edges.size_rows import MAX_SQUARED_TOTAL, row_scale
from cpp_solver.solvers.greedy import farthest_pair_greedy
from cpp_solver.solvers.solver import Solver
from cpp_solver.textbook import seminar

# --------------------------------------------------------------------------------------------------
# Solve the seminar's PuLP model by CBC, on the clock.
#
# PuLP's own call can be neither timed nor interrupted, so this runs the program itself. It hands
# back the duals too, from which `EdgeLP` computes a bound that does not rest on CBC's word.

POLL_SECONDS = 0.05
# CBC's defaults would let it stop at a small gap, or ignore a small improvement.
EXACT_SEARCH = ("-ratio", "0", "-allow", "0", "-increment", "1e-7")
# On these models its general-purpose aids cost more time than they save.
PLAIN_SEARCH = ("-cuts", "off", "-heuristics", "off", "-preprocess", "off", "-strong", "0")


def cbc_path() -> str:
    """Return the program to run. PuLP 3's own is the quickest, but not built for Apple silicon."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import cbcbox

        return cbcbox.cbc_bin_path()
    return pulp.COIN_CMD(path=seminar.CBC).path


def linked_model(weights: Floats, problem: Problem) -> seminar.Model:
    """Return the seminar's model on these weights, with the problem's links as bounds on x."""
    model = seminar.Model(seminar.build_graph(weights))
    for (i, j), variable in model.x.items():
        variable.lowBound = int(problem.group_of[i] == problem.group_of[j])
        variable.upBound = int(not problem.apart[i, j])
    return model


class Cbc:
    """An engine for an `EdgeLP` that has the same rows as the model."""

    def __init__(self, model: seminar.Model) -> None:
        self.model = model
        self.edges = np.array([i * model.n + j for i, j in model.x], np.int64)
        self.says_infeasible = False  # of the integer model
        self._overhead = 0.0  # seconds that the last model took to write, which nothing can stop

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        stopped = Answer(self.edges[:0], np.empty(0), np.zeros(len(lp.duals)), converged=False)
        began, branches = budget.elapsed(), bool(self.model.problem.isMIP())
        if budget.left() <= self._overhead or not budget.remains():
            return stopped
        with tempfile.TemporaryDirectory(prefix="cpp-solver-") as folder:
            solution = Path(folder, "solution.txt")
            self.model.problem.writeMPS(str(Path(folder, "model.mps")))
            self._overhead = budget.elapsed() - began
            if not _run(folder, branches, budget) or not solution.exists():
                return stopped
            status, *lines = solution.read_text("ascii").splitlines()
        self.says_infeasible = branches and status.startswith(("Infeasible", "Integer infeasible"))
        if not status.startswith("Optimal"):
            return stopped
        # Each row and column has a line that ends with its name, its value and its dual.
        found = {
            name: (value, dual) for *_, name, value, dual in map(str.split, filter(None, lines))
        }
        # A variable with no weight and no row is not in the file.
        x = [found.get(each.name, [each.lowBound])[0] for each in self.model.x.values()]
        y = [found[f"row_{row + 1}"][1] for row in range(len(lp.duals))]
        return Answer(self.edges, np.array(x, float), -np.array(y, float), converged=True)


def _run(folder: str, branches: bool, budget: Budget) -> bool:
    """Run CBC on the model in this folder, and tell whether it ended by itself."""
    command = [cbc_path(), "model.mps"]
    if math.isfinite(budget.left()):  # in case this process is killed
        command += ["-sec", str(budget.left() + 1)]
    command += (*EXACT_SEARCH, *PLAIN_SEARCH, "-solve") if branches else ("-initialSolve",)
    command += ["-printingOptions", "all", "-solution", "solution.txt"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet) as cbc:
        try:
            while cbc.returncode is None and budget.remains():
                with suppress(subprocess.TimeoutExpired):
                    cbc.wait(POLL_SECONDS)
            return cbc.returncode == 0 and not budget.interrupted
        finally:
            cbc.kill()


# --------------------------------------------------------------------------------------------------
# Run the seminar's method, `textbook/seminar.py`, with a time limit, a trace and true bounds.
#
# The seminar's loop takes its solver as an argument, and yields each round. So this file passes it
# a CBC that can be stopped, and records what comes back. An LP's bound is computed from its duals.
# Only the end of CBC's branch-and-bound is taken on trust, to the precision that CBC has.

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
        problem, bound = self.run.problem, point.bound
        if problem.has_huge_weights:  # so that a gap within rounding errors is left to presolve
            bound -= 2 * RESOLUTION * magnitude(problem, bound)
        self.run.raise_lower(bound, point.reason, for_all=True)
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
