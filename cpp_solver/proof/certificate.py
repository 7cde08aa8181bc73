"""Write a run's certificate: the question, the claim, and the steps that prove it."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.core.tolerances import RESOLUTION
from cpp_solver.io.writing import check_output
from cpp_solver.model.checking import objective
from cpp_solver.model.pool import magnitude
from cpp_solver.model.reporting import log
from cpp_solver.model.request import Request
from cpp_solver.model.roster import ON_OTHER_WEIGHTS, rule_columns
from cpp_solver.model.run import Run, needs_clusters
from cpp_solver.proof.steps import Record, claimed_bound, numbers, steps_of, wholes

FORMAT = {"format": "cpp-solver certificate", "version": 1}
START = re.compile(rb'\s*\{\s*"format"\s*:\s*"cpp-solver certificate"')
READING = (*ON_OTHER_WEIGHTS, "wishes")  # the options that make the weights from the data
MARGIN = 0.1  # of the tolerance: by so much a claim on real weights stays below the bound
GRID, GRID_ITEMS = 2.0**-53, 64


def check_path(path: FilePath) -> None:
    """Refuse a path that cannot be written, or that holds anything but an earlier certificate."""
    check_output(path, suffixes=())
    if os.path.exists(path):
        with open(path, "rb") as file:
            start = file.read(100)
        if start and not START.match(start):
            raise InputError(
                f"{os.fspath(path)} exists and is no certificate, so writing one would overwrite "
                "it. Choose another name"
            )


def write_certificate(request: Request, run: Run, unit: float) -> None:
    """Write the run's certificate, or else add the cause to its `write_errors`.

    `unit` is what one unit of the run's objective is to the user.
    """
    margin = _margin(run)
    content = FORMAT | {
        "items": list(map(str, request.instance.names)),
        "reading": _reading(request),
        "question": _question(request),
        "claim": _claim(request, run, abs(unit), margin),
        "steps": list(steps_of(run, margin)),
    }
    assert request.options.certificate is not None
    try:
        check_path(request.options.certificate)  # the search may have taken hours
        with replacing(request.options.certificate) as path:
            path.write_text(json.dumps(content, allow_nan=False, separators=(",", ":")), "utf-8")
    except InputError as error:
        log.warning("No certificate was written: %s", error)
        run.journal.write_errors.append(str(error))


def _margin(run: Run) -> float:
    """By how much a claim that is not exact stays below the run's bound."""
    problem = run.problem
    if problem.largest_weight == 0 == run.lower:  # every partition costs nothing
        return 0.0
    offset = abs(float(problem.weights.sum())) if problem.criterion.looks_outside else 0.0
    # Huge weights make the checker's grid coarse. It rounds each pair down, in each cluster.
    share = max(RESOLUTION / 10, min(problem.n, GRID_ITEMS) ** 3 * GRID)
    spare = RESOLUTION if run.labels is None else MARGIN * run.pool.tolerance(run.labels)
    return share * (magnitude(problem, run.lower) + offset) + spare


def _claim(request: Request, run: Run, unit: float, margin: float) -> Record:
    problem, bound = run.problem, claimed_bound(run, margin)
    if bound is not None and problem.criterion.looks_outside:  # the claim is on the pairs inside
        bound = (bound + float(problem.weights.sum())) / 2
    claim: Record = {"unit": unit, "whole": problem.integral, "bound": bound}
    if needs_clusters(problem):
        claim["on_clusters"] = True
    if run.labels is not None:
        value = objective(request, run.labels)
        size = abs(value) + unit * problem.n * problem.largest_weight
        rounding = RESOLUTION * (size + abs(request.options.threshold) * problem.n**2)
        claim |= {"labels": wholes(run.labels), "objective": value, "rounding": float(rounding)}
    return claim


def _reading(request: Request) -> Record:
    options, asked = request.options, request.options.asked()
    ruled = sorted({*rule_columns(options, options.initial, options.demand, options.candidates)})
    return {"options": {k: asked[k] for k in READING if k in asked}, "rule_columns": ruled}


def _question(request: Request) -> Record:
    options, n, total = request.options, request.n, int(request.item_weights.sum())
    count, sizes = options.n_clusters or len(options.sizes or ()), options.sizes or ()
    low = max(options.min_size, min(sizes, default=1))
    high = min(options.max_size or total, max(sizes, default=total))
    if options.balanced:
        low, high = max(low, total // count), min(high, -(-total // count))
    demand, candidates, fixed = request.siting
    return {
        "criterion": request.criterion.name,
        "maximize": request.maximize,
        "threshold": float(options.threshold),
        "fewest": count or 1 + request.criterion.looks_outside,
        "most": count or min(n, options.max_clusters or n),
        "item_weights": wholes(request.item_weights),
        "min_size": low,
        "max_size": min(high, total),
        "sizes": wholes(sizes if high > low + 1 else ()),  # or the bounds and the number say it
        "must_link": wholes(request.must_link),
        "cannot_link": wholes(request.cannot_link),
        "limits": list(_limits(request, count)),
        "demand": None if demand is None else numbers(demand),
        "candidates": wholes(np.ones(n) if candidates is None else candidates),
        "fixed": wholes(np.zeros(n) if fixed is None else fixed),
    }


def _limits(request: Request, clusters: int) -> Iterator[Record]:
    """An even spread over a fixed number of clusters is a limit on each category."""
    for title, _, amounts, least, most, slack in request.roster.limits:
        beyond = sum(map(abs, amounts)) + 1  # any total
        ends = (min(max(end, -beyond), beyond) for end in (least - slack, most + slack))
        yield _limit(title, amounts, ends)
    for spread in request.roster.spreads:
        for title, items in spread.members.items():
            amounts = np.bincount(items, minlength=request.n).tolist()
            yield _limit(title, amounts, (len(items) // clusters, -(-len(items) // clusters)))


def _limit(title: str, amounts: Iterable[Any], ends: Iterable[Any]) -> Record:
    printable = "".join(filter(str.isprintable, title))
    return {"title": printable, "amounts": _decimals(amounts), "range": _decimals(ends)}


def _decimals(values: Iterable[Any]) -> str:
    return " ".join(f"{Decimal(value):f}" for value in values)
