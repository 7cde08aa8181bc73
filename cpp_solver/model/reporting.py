"""From a run back to the user's sign, units and names."""

import math
from dataclasses import replace

from cpp_solver.core.budget import Budget
from cpp_solver.criteria.table import centers
from cpp_solver.model.checking import broken_rules, net_matrix, objective
from cpp_solver.model.request import Request
from cpp_solver.model.result import Progress, Result, Status
from cpp_solver.model.run import Run
from cpp_solver.model.trace import Greedy, Round


class Watcher:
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
        self.history.append(progress)
        if self.options.gap > 0 and progress.gap <= self.options.gap:
            run.budget.satisfied = True
        if self.options.on_progress is not None:
            self.options.on_progress(progress)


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
    )


def make_result(request: Request, run: Run, watcher: Watcher, notes: list[str]) -> Result:
    unit, labels = watcher.unit, run.labels
    status, reason = _status(request, run)
    message = ". ".join([reason, *request.instance.notes, *notes, *_advice(request, run)])
    result = replace(
        without_partition(request, run.budget, status, message),
        method=run.methods[-1] if run.methods else request.options.method,
        history=tuple(watcher.history),
        trace=tuple(
            replace(event, value=event.value * unit + 0.0)
            if isinstance(event, Round | Greedy)
            else event
            for event in run.trace
        ),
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
    if status is Status.OPTIMAL or (bound - value) * unit > 0:
        bound = value
    middles = None
    if not request.criterion.additive:
        middles = centers(request.criterion, net_matrix(request), labels)
    return replace(
        result,
        objective=value,
        lower_bound=min(value, bound),
        upper_bound=max(value, bound),
        labels=labels,
        centers=None if middles is None else [request.instance.names[item] for item in middles],
        seconds=run.budget.elapsed(),
    )


def _status(request: Request, run: Run) -> tuple[Status, str]:
    options, budget = request.options, run.budget
    if run.finished:
        if run.labels is None:
            return Status.INFEASIBLE, "the search proved that no partition meets all constraints"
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
    if labels.max() + 1 == request.n and not options.threshold and options.max_size != 1:
        cause = (
            "no pair attracts"
            if request.criterion.name == "clique"
            else "nothing is gained by grouping"
        )
        options_named = "min_size (-s), n_clusters (-k) or max_clusters"
        if request.criterion.name == "clique":
            options_named += ", or a threshold"
        return [f"Every item is alone (all singletons), as {cause}: set {options_named}"]
    if labels.max() == 0 and run.problem.is_free and not options.threshold and request.maximize:
        return [
            "All items are in one cluster: to split them, set threshold, max_size or n_clusters"
        ]
    return []
