"""`bounds`: what each relaxation proves and each heuristic finds, beside the optimum."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import LP_DIGITS, Items, refuse_options
from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.effort import ROOT_SHARE
from cpp_solver.core.errors import Infeasible
from cpp_solver.core.text import finite, html_table, number, percent, table
from cpp_solver.core.workers import worker_pool
from cpp_solver.model.building import build
from cpp_solver.model.checking import objective
from cpp_solver.model.reporting import ProgressReporter, make_result, without_partition
from cpp_solver.model.result import Result, Status, relative_gap
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import restriction
from cpp_solver.portfolio import registry
from cpp_solver.portfolio.methods import METHODS
from cpp_solver.portfolio.rehearsal import rehearsing
from cpp_solver.portfolio.restricted import require_edges
from cpp_solver.solvers.edges.cuts import Separators
from cpp_solver.solvers.greedy import farthest_pair_greedy
from cpp_solver.solvers.solver import RootBound

HEURISTICS = ("greedy", "local search")


class BoundRow(NamedTuple):
    name: str
    side: str  # "lower" or "upper", or "optimum" once that is proved
    value: float | None
    gap: float | None  # to the best partition found
    seconds: float
    complete: bool  # otherwise it was stopped, and is true but may be weak


@dataclass(frozen=True, eq=False, repr=False)
class Bounds:
    """The relaxations, then the optimum, then the heuristics. `bounds["greedy"]` finds a row."""

    rows: list[BoundRow]
    result: Result  # of the exact search

    def __getitem__(self, name: str) -> BoundRow:
        return {row.name: row for row in self.rows}[name]

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {"bounds": [row._asdict() for row in self.rows]}

    def summary(self) -> str:
        status = f"{self.result.status}: {self.result.message}"
        return f"{table(self._cells())}\n\n{status}" if self.rows else status

    def _cells(self) -> list[list[str]]:
        lines = [
            [row.name, row.side, number(row.value, LP_DIGITS), percent(row.gap)]
            + [f"{row.seconds:.3f}", "" if row.complete else "stopped early"]
            for row in self.rows
        ]
        return [["", "bound", "value", "gap", "seconds", ""], *lines]

    def _repr_html_(self) -> str:
        return html_table(self._cells()) + self.result._repr_html_()

    def __repr__(self) -> str:
        return self.summary()


def side_by_side(by_file: dict[str, Bounds]) -> str:
    """A row for each file, with each bound and its gap."""
    last = ["optimum", "best found", *reversed(HEURISTICS)]
    most_rows_first = sorted(by_file.values(), key=lambda each: -len(each.rows))
    found = dict.fromkeys(row.name for each in most_rows_first for row in each.rows)
    names = [name for name in found if name not in last] + [name for name in last if name in found]
    lines = [["file", *names, "status", "seconds"]]
    for file, each in by_file.items():
        cells = {
            row.name: number(row.value, LP_DIGITS)
            + f" ({percent(row.gap)})" * bool(row.gap)
            + "*" * (not row.complete)
            for row in each.rows
        }
        ending = [each.result.status.value, f"{each.result.seconds:.2f}"]
        lines.append([file, *(cells.get(name, "-") for name in names), *ending])
    stopped = any(not row.complete for each in by_file.values() for row in each.rows)
    return table(lines) + "\n* stopped early" * stopped


def bounds(data: Any, **options: Any) -> Bounds:
    """Bound the optimum from both sides in every way that applies, and then solve.

    The keywords are those of `solve`. `time_limit` covers the whole comparison.
    """
    afresh = ["method", "initial", "gap", "checkpoint"]
    refuse_options(options, afresh, "bounds runs every method afresh")
    refuse_options(options, ["certificate"], "solve writes certificates")
    request = Items.of(data, options).request
    budget = Budget(request.options.search_seconds)
    try:
        problem, unit = build(request)
    except Infeasible as reason:
        return Bounds([], without_partition(request, budget, Status.INFEASIBLE, str(reason)))
    exact = Run(problem, Context(budget), np.random.default_rng(request.options.seed))
    exact.on_change = reporter = ProgressReporter(request, unit)
    trial, began = Run(problem, Context(budget), exact.rng), 0.0
    separators = None
    if request.options.separators:
        require_edges(problem, problem.is_clique)
        separators = Separators(request.options.separators, trial, exact)
        trial.context.user_cuts = (separators.family,)
    found: dict[str, tuple[float, bool, float]] = {}
    partitions: dict[str, Ints] = {}
    rehearsal = rehearsing(problem, request.options.workers, "branch-and-price", "semidefinite")
    with budget.catching_interrupts(), rehearsal:
        stages = [*_heuristics(trial, partitions), *registry.root_bounds(trial)]
        problem.value(np.arange(problem.n))  # so that no row pays for loading the kernels
        began = budget.elapsed()
        with budget.share(ROOT_SHARE):  # what they leave goes to the exact search too
            for done, (name, stage) in enumerate(stages):
                with budget.share(1 / (len(stages) - done)):
                    value, complete = stage() if budget.remains() else (math.nan, False)
                found[name] = float(value), bool(complete), budget.elapsed() - began
                began = budget.elapsed()
        if budget.remains():
            wanted = request.options.workers, request.options.scheduler
            with worker_pool(*wanted, exact.journal.notes) as exact.context.workers:
                METHODS["auto"].run(exact)
    if separators is not None:
        separators.require_valid()
    # The search began with nothing, so that its time is fair. Now it may use what is known.
    if not exact.finished:
        if trial.labels is not None:
            exact.offer(trial.labels)
        exact.raise_lower(trial.lower, trial.bound.reason, for_all=True)
    result = make_result(request, exact, reporter)
    values = {name: objective(request, labels) for name, labels in partitions.items()}
    return Bounds(_rows(found, values, result, unit, budget.elapsed() - began), result)


def _heuristics(trial: Run, partitions: dict[str, Ints]) -> Iterator[RootBound]:
    """Yield those that serve this problem. Each leaves its partition in `partitions`."""
    problem = trial.problem

    def heuristic(name: str, search: Callable[[Run], None]) -> tuple[float, bool]:
        search(run := restriction(trial, problem))
        if run.labels is not None:
            partitions[name] = run.labels
        return run.upper, run.finished or run.budget.remains()

    if not METHODS["greedy"].objection(problem):
        yield RootBound("greedy", lambda: heuristic("greedy", farthest_pair_greedy))
    yield RootBound("local search", lambda: heuristic("local search", METHODS["heuristic"].run))


def _rows(
    found: dict[str, tuple[float, bool, float]],
    values: dict[str, float],
    result: Result,
    unit: float,
    seconds: float,
) -> list[BoundRow]:
    best = result.objective
    proving, finding = ("upper", "lower") if result.maximize else ("lower", "upper")

    def row(name: str, side: str) -> BoundRow:
        inner, complete, spent = found[name]
        value = values[name] if name in values else finite(_tidied(inner * unit + 0.0, best))
        gap = None if value is None or best is None else relative_gap(*sorted((value, best)))
        return BoundRow(name, side, value, gap and round(gap, 9), spent, complete)

    if result.status is Status.OPTIMAL:
        middle = BoundRow("optimum", "optimum", best, 0.0, seconds, True)
    else:
        settled = result.status is Status.INFEASIBLE
        middle = BoundRow("best found", finding, best, None, seconds, settled)
    return [
        *(row(name, proving) for name in found if name not in HEURISTICS),
        middle,
        *(row(name, finding) for name in reversed(HEURISTICS) if name in found),
    ]


def _tidied(value: float, best: float | None) -> float:
    """Without the last digits, where a bound's safety margin shows."""
    tidy = round(value, 8)
    return tidy if abs(tidy - value) <= 1e-10 * max(abs(value), abs(best or 0.0)) else value
