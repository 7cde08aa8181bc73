"""`solve`, `solve_best` and `score`."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.errors import Infeasible, InputError
from cpp_solver.core.text import number
from cpp_solver.core.workers import worker_pool
from cpp_solver.io.dataset import Dataset
from cpp_solver.model.building import build, require_missing
from cpp_solver.model.checking import all_values, broken_rules
from cpp_solver.model.options import (
    ENTRIES,
    Options,
    documents_options,
    takes_keywords_of,
    whole_number,
)
from cpp_solver.model.reporting import ProgressReporter, log, make_result, start_from_initial
from cpp_solver.model.request import Request, make_request
from cpp_solver.model.result import Result, Status
from cpp_solver.model.run import Journal, Run
from cpp_solver.portfolio.infeasibility import infeasible_result
from cpp_solver.portfolio.methods import METHODS, Method
from cpp_solver.portfolio.rehearsal import rehearsing
from cpp_solver.portfolio.restricted import fitted

OF_ONE_SEARCH = {"certificate", "checkpoint", "separators", "start_triples"}


@takes_keywords_of(Options)
def solve(data: Any, **options: Any) -> Result:
    """Find the best partition, and prove it best or say how far from best it can be.

    `data` is a square array or DataFrame, a condensed vector, a networkx graph, points together
    with `metric`, or what `read` returns.

    Bad input raises `InputError`, a `ValueError`. Ctrl-C returns the best partition so far.

    >>> solve([[0, 1, 5, 6], [1, 0, 7, 8], [5, 7, 0, 2], [6, 8, 2, 0]], min_size=2).clusters
    [[0, 1], [2, 3]]
    """
    checked = Options.from_keywords(options)
    if checked.certificate is not None:  # before the data, which may take long to prepare
        from cpp_solver.proof.certificate import check_path

        check_path(checked.certificate)
    return _with_edits(solve_request(make_request(data, checked)), data)


@documents_options
def solve_best(data: Any, count: int, **options: Any) -> list[Result]:
    """The `count` best partitions, best first, or all of them if there are fewer.

    A result is `optimal` if no partition is better but those before it. With no partition at all,
    the list holds one result that says why. The time limit is for the whole list.

    >>> [result.objective for result in solve_best([1, 5, 6, 7, 8, 2], 2, min_size=2)]
    [3.0, 13.0]
    """
    request = make_request(data, Options.from_keywords(options))
    return [_with_edits(result, data) for result in best_of_request(request, count)]


def best_of_request(request: Request, count: int) -> list[Result]:
    from cpp_solver.portfolio.k_best import best_results

    for name in request.options.asked().keys() & OF_ONE_SEARCH:
        raise InputError(f"{name} is for a single search: use solve (leave out --best)")
    results = best_results(request, whole_number("count", count), METHODS[request.options.method])
    for rank, result in enumerate(results):
        if rank and result.status is Status.OPTIMAL:
            proved = "no partition is better"
            message = result.message.replace(proved, f"{proved}, apart from the {rank} before it")
            results[rank] = replace(result, message=message)
    return results


def _with_edits(result: Result, data: Any) -> Result:
    return replace(result, edits=data.edits(result.labels)) if isinstance(data, Dataset) else result


def solve_request(request: Request, method: Method | None = None) -> Result:
    """Solve a checked request, by its own method unless another is given."""
    options = request.options
    if options.initial is not None:  # a bad one is an error, even if the rules cannot hold
        request.partition(options.initial, "initial")
    triples = request.names.tuples(options.start_triples, 3, "start_triples").tolist()
    if any(len(set(triple)) < 3 for triple in triples):
        raise InputError("each of start_triples must name three different items")
    budget = Budget(options.search_seconds)
    method = fitted(method or METHODS[options.method], request)
    try:
        problem, unit = build(request, keeps_pairs=method.presolves)
    except Infeasible as reason:
        _remove_earlier_certificate(options)
        result = infeasible_result(request, budget, str(reason))
        if options.certificate is None:
            return result
        return _noting(result, "No certificate was written, since no search was needed")
    method.require_served(problem)
    log.info("%8.2f s  %d items, method %s", budget.elapsed(), request.n, options.method)
    journal = Journal(keeps_steps=method.keeps_steps)
    run = Run(problem, Context(budget), np.random.default_rng(options.seed), journal)
    run.on_change = reporter = ProgressReporter(request, unit)
    with budget.catching_interrupts(), ExitStack() as stack:
        workers = worker_pool(options.workers, options.scheduler, journal.notes)
        run.context.workers = stack.enter_context(workers)
        if options.checkpoint is not None:
            from cpp_solver.tree.checkpoint import checkpointing

            stack.enter_context(checkpointing(request, run, unit))
        stack.enter_context(rehearsing(problem, options.workers, method.name))
        _remove_earlier_certificate(options)
        start_from_initial(request, run)
        method.run(run, **({"start_triples": triples} if triples else {}))
    if cuts := run.context.counts["user cuts"]:
        journal.notes.append(f"The bound rests on {cuts:,} cuts from your separators")
    result = make_result(request, run, reporter)
    if options.certificate is not None:
        from cpp_solver.proof.certificate import write_certificate

        write_certificate(request, run, unit)
    if result.status is Status.INFEASIBLE:
        conflict = infeasible_result(request, budget)
        result = _noting(replace(result, message=conflict.message), *journal.notes)
    log.info("%8.2f s  %s: %s", result.seconds, result.status, _work_done(result))
    errors = tuple(journal.write_errors)
    return _noting(replace(result, write_errors=errors), *(f"Error: {each}" for each in errors))


def _noting(result: Result, *notes: str) -> Result:
    return replace(result, message=". ".join([result.message, *notes]))


def _remove_earlier_certificate(options: Options) -> None:
    """Once a request is accepted, no other run's certificate may stay to pass for its own."""
    if options.certificate is not None:
        try:
            Path(os.path.realpath(options.certificate)).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot replace {options.certificate}: {error.strerror}") from None


def _work_done(result: Result) -> str:
    counts = result.statistics
    cuts = (f"{count:,} {family} cuts" for family, count in counts["cuts"].items())
    root = f"root bound {number(counts['root_bound'])}"
    return ", ".join([root, f"{counts['nodes']:,} nodes", f"{counts['columns']:,} columns", *cuts])


@documents_options
def score(data: Any, labels: Any, **options: Any) -> dict[str, float]:
    """The value of a partition under each criterion, by name.

    `labels` is a label for each item, a mapping from names to labels, lists of names, the title
    of a column, or a result. The keywords are those of `solve`, but for the search's. If they
    state rules, the partition must keep to them. A criterion that is not defined (separation with
    one cluster, or k-means on negative weights) is NaN.

    >>> score([[0, 1, 5], [1, 0, 7], [5, 7, 0]], [0, 0, 1])["cut"]
    24.0
    """
    request = make_request(data, Options.from_keywords(options), labels)
    topics = {name: ENTRIES[name].topic for name, value in options.items() if value is not None}
    for name in (name for name, topic in topics.items() if topic == "search"):
        raise InputError(f"{name} does not apply: score makes no search, as assess does")
    require_missing(request)
    labels, names = request.partition(labels, "labels")
    if "rules" in topics.values() and (broken := broken_rules(request, labels, names)):
        raise InputError(f"the partition breaks a rule: {broken[0]}. assess lists all that it does")
    return all_values(request, labels)
