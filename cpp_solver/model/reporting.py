"""From a run back to the user's sign, units and names."""

import logging
import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.budget import Budget
from cpp_solver.io.names import titles
from cpp_solver.io.table import Kind, Table
from cpp_solver.model.checking import broken_rules, centers, objective, room_names, totals
from cpp_solver.model.request import Request
from cpp_solver.model.result import Progress, Result, Status
from cpp_solver.model.roster import Spread
from cpp_solver.model.run import Run
from cpp_solver.model.trace import Event

# --------------------------------------------------------------------------------------------------
# The table by cluster: what each one holds of all that the rules and the attributes name.

FEW_CATEGORIES = 8  # a column with no more is counted, though no rule names it

Columns = Iterator[tuple[str, list[Any]]]


def by_cluster(
    request: Request, labels: Ints, names: Sequence[Hashable] | None = None
) -> list[dict[str, Any]] | None:
    """A row for each cluster, or None if there is no roster to sum up."""
    options, roster, k = request.options, request.roster, labels.max() + 1
    if not (roster.has_rules or options.wishes or options.apart or options.attributes is not None):
        return None
    columns: dict[str, Sequence[Any]] = {"cluster": names or range(k)}
    columns["size"] = np.bincount(labels, request.item_weights).astype(int).tolist()
    if options.item_weights is not None:
        columns["items"] = np.bincount(labels).tolist()
    for limit in roster.limits:
        title, kind = (limit.title, int) if limit.is_count else (f"total {limit.title}", float)
        columns[title] = list(map(kind, totals(limit, labels)))
    for spread in roster.spreads:
        columns.update(_counts(spread, labels))
    if roster.table is not None:
        columns.update(_attributes(request, roster.table, labels))
    columns.update(_wishes_met(request, labels))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _counts(spread: Spread, labels: Ints) -> Columns:
    for category, items in spread.members.items():
        yield category, np.bincount(labels[items], minlength=labels.max() + 1).tolist()


def _attributes(request: Request, table: Table, labels: Ints) -> Columns:
    options = request.options
    no_attributes = [*titles(options.wishes), *titles(options.apart), *titles(options.spread)]
    for column in table.attributes(rule_columns=no_attributes):
        present = ~np.isnan(column.values)
        if column.kind is Kind.QUANTITATIVE and not column.is_date and present.any():
            count = np.bincount(labels, present).tolist()
            total = np.bincount(labels, np.where(present, column.values, 0)).tolist()
            means = [t / c if c else None for t, c in zip(total, count, strict=True)]
            yield f"mean {column.title}", means
        elif column.kind is Kind.NOMINAL and not column.lookalikes:
            distinct = len(np.unique(column.values[present]))
            if 2 * distinct <= min(2 * FEW_CATEGORIES, present.sum()):
                yield from _counts(Spread(column.title, table.categories(column.title)), labels)


def _wishes_met(request: Request, labels: Ints) -> Columns:
    """Each is counted in the cluster of the item that gave it."""
    wishes, wanted = request.roster.wishes, request.roster.wanted
    if wishes is not None:
        owner, other = wishes.T
        met = np.bincount(owner[labels[owner] == labels[other]], minlength=request.n)
    elif wanted:
        met = np.zeros(request.n, np.int64)
        met[list(wanted)] = [(labels[others] == labels[i]).sum() for i, others in wanted.items()]
    else:
        return
    yield "wishes met", np.bincount(labels, met).astype(int).tolist()


# --------------------------------------------------------------------------------------------------
# From a run back to the user's sign, units and names.

log = logging.getLogger("cpp_solver")


class ProgressReporter:
    """Records each change of the bounds, tells the caller, and stops at the requested gap."""

    def __init__(self, request: Request, unit: float) -> None:
        self.options, self.unit = request.options, unit
        self.history: list[Progress] = []

    def __call__(self, run: Run) -> None:
        if run.lower == math.inf:
            return
        ends = float(min(run.lower, run.upper)) * self.unit + 0.0, run.upper * self.unit + 0.0
        value = None if run.labels is None else ends[1]
        progress = Progress(run.budget.elapsed(), min(ends), max(ends), value)
        if self.history and self.history[-1][1:] == progress[1:]:
            return
        self.history.append(progress)
        log.info("%8.2f s  bounds %.10g to %.10g", *progress[:3])
        if self.options.gap > 0 and progress.gap <= self.options.gap:
            run.budget.satisfied = True
        if self.options.on_progress is not None:
            self.options.on_progress(progress)


def start_from_initial(request: Request, run: Run) -> None:
    """Offer the user's own partition, if there is one, and note why if it cannot be used."""
    if request.options.initial is None:
        return
    labels = request.partition(request.options.initial, "initial")[0]
    run.offer(labels)
    if broken := broken_rules(request, labels):
        run.journal.notes.append(f"The initial partition was not used, since {broken[0]}")


def without_partition(request: Request, budget: Budget, status: Status, message: str) -> Result:
    """With no partition at all, both bounds are the worst value that there is."""
    worst = -math.inf if request.maximize else math.inf
    lower, upper = (worst, worst) if status is Status.INFEASIBLE else (-math.inf, math.inf)
    return Result(
        status,
        objective=None,
        lower_bound=lower,
        upper_bound=upper,
        labels=None,
        names=request.instance.names,
        method=request.options.method,
        seconds=budget.elapsed(),
        message=message,
        criterion=request.criterion.name,
        maximize=request.maximize,
        interrupted=budget.interrupted,
        options=request.options.asked(),
    )


def make_result(request: Request, run: Run, reporter: ProgressReporter) -> Result:
    counts = run.context.counts
    unit, labels, journal = reporter.unit, run.labels, run.journal
    status, reason = _status(request, run)
    on_data = (note[0].upper() + note[1:] for note in request.instance.notes)
    message = ". ".join([reason, *on_data, *journal.notes, *_advice(request, run)])
    result = replace(
        without_partition(request, run.budget, status, message),
        method=journal.methods[-1] if journal.methods else request.options.method,
        history=tuple(reporter.history),
        trace=tuple(
            each.in_units(unit) if isinstance(each, Event) else each for each in journal.trace
        ),
        statistics=_statistics(run, counts, unit),
    )
    bound = float(run.lower) * unit + 0.0
    if labels is None:
        if status is Status.INFEASIBLE:
            return result
        return (
            replace(result, upper_bound=bound) if unit < 0 else replace(result, lower_bound=bound)
        )
    value = objective(request, labels)
    noise = 1e-9 * (abs(value) + abs(unit) * run.problem.n * run.problem.largest_weight)
    noise += 1e-14 * abs(request.options.threshold) * request.n**2
    if broken_rules(request, labels) or abs(value - run.upper * unit) > noise:
        raise RuntimeError("the partition failed the final check; please report this input")
    is_exact = run.problem.integral or run.upper - run.lower <= 2 * run.pool.noise(run.upper)
    if (status is Status.OPTIMAL and is_exact) or (bound - value) * unit > 0:
        bound = value
    middles, rooms = centers(request, labels), room_names(request, labels)
    return replace(
        result,
        objective=value,
        lower_bound=min(value, bound),
        upper_bound=max(value, bound),
        labels=labels,
        centers=None if middles is None else [request.instance.names[item] for item in middles],
        loads=_loads(request, labels),
        cluster_names=rooms,
        by_cluster=by_cluster(request, labels, rooms),
        seconds=run.budget.elapsed(),
    )


def _loads(request: Request, labels: Ints) -> list[float] | None:
    if request.siting.demand is not None:
        return np.bincount(labels, request.siting.demand).tolist()  # type: ignore[no-any-return]
    given = request.options.item_weights is not None
    return np.bincount(labels, request.item_weights).tolist() if given else None


def _statistics(run: Run, counts: Counter[str], unit: float) -> dict[str, Any]:
    root = min(run.lower if run.root_bound == -math.inf else run.root_bound, run.upper)
    cuts = {name.removesuffix(" cuts"): n for name, n in counts.items() if name.endswith(" cuts")}
    return {
        "nodes": counts["nodes"],
        "root_bound": root * unit + 0.0 if math.isfinite(root) else None,
        "columns": counts["columns"],
        "cuts": cuts,
    }


def _status(request: Request, run: Run) -> tuple[Status, str]:
    options, budget = request.options, run.budget
    if run.finished:
        if run.labels is None:
            return Status.INFEASIBLE, "the search proved that no partition meets all constraints"
        if not run.proved:
            return (
                Status.FEASIBLE,
                "the weights differ too much in size for doubles to close the gap",
            )
        return Status.OPTIMAL, "no partition is better"
    if budget.interrupted:
        reason = "interrupted"
    elif budget.satisfied:
        reason = f"the gap is within the requested {options.gap:g}"
    elif options.method in ("heuristic", "greedy") and budget.remains():
        reason = f"the method {options.method} has ended; auto looks for a proof"
    elif budget.left() > 0.5 * options.time_limit or options.time_limit == math.inf:
        reason = f"the method {options.method} can get no further on this input"
    else:
        reason = f"stopped at the time limit of {options.time_limit:g} s"
    if run.labels is None:
        return Status.UNKNOWN, f"{reason}, with no valid partition found"
    return Status.FEASIBLE, reason


def _advice(request: Request, run: Run) -> list[str]:
    """Say so when the answer is trivial only because nothing was constrained."""
    labels, options = run.labels, request.options
    if labels is None or not run.finished or request.n < 2 or options.n_clusters or options.sizes:
        return []
    if request.roster.has_rules:
        return []
    if labels.max() + 1 == request.n and not options.threshold and options.max_size != 1:
        cause = (
            "no pair attracts" if request.criterion.sums_pairs else "nothing is gained by grouping"
        )
        options_named = "min_size (-s), n_clusters (-k) or max_clusters"
        if request.criterion.sums_pairs:
            options_named += ", or a threshold"
        return [f"Every item is alone (all singletons), as {cause}: set {options_named}"]
    if (
        labels.max() == 0
        and run.problem.rules.are_void
        and not options.threshold
        and request.maximize
    ):
        return [
            "All items are in one cluster: to split them, set threshold, max_size or n_clusters"
        ]
    return []
