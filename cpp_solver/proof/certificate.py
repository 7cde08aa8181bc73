"""Write a run's certificate: the question, the claim, and the steps that prove it."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from cpp_solver.core.tolerances import RESOLUTION
from cpp_solver.io.writing import replacing
from cpp_solver.model.checking import objective
from cpp_solver.model.evidence import Evident, Restated, Summed, Tree, needs_clusters
from cpp_solver.model.precision import magnitude
from cpp_solver.model.request import Request
from cpp_solver.model.roster import rule_columns
from cpp_solver.model.run import NO_BOUND, Bound, Run
from cpp_solver.model.wishes import ON_OTHER_WEIGHTS
from cpp_solver.presolve.as_clique import AS_CLIQUE
from cpp_solver.presolve.merging import BONDS, LINKS
from cpp_solver.presolve.splitting import SPLITTING
from cpp_solver.proof.arrays import Record, numbers, wholes
from cpp_solver.proof.leaves import Leaves
from cpp_solver.tree.pairs import PairDecisions

FORMAT = {"format": "cpp-solver certificate", "version": 1}
READING = (*ON_OTHER_WEIGHTS, "wishes")  # the options that make the weights from the data
MARGIN = 0.1  # of the tolerance: by so much a claim on real weights stays below the bound
GRID, GRID_ITEMS = 2.0**-53, 64


def write_certificate(request: Request, run: Run, unit: float) -> None:
    """`unit` is what one unit of the run's objective is to the user."""
    problem, labels = run.problem, run.labels
    offset = float(problem.weights.sum()) if problem.criterion.looks_outside else 0.0
    # Huge weights make the checker's grid coarse. It rounds each pair down, in each cluster.
    margin = max(RESOLUTION / 10, min(problem.n, GRID_ITEMS) ** 3 * GRID) * (
        magnitude(problem, run.lower) + abs(offset)
    )
    margin += RESOLUTION if labels is None else MARGIN * run.pool.tolerance(labels)
    bound = _claimed(run, margin)
    if bound is not None and problem.criterion.looks_outside:  # the claim is on the pairs inside
        bound = (bound + offset) / 2
    claim: Record = {"unit": abs(unit), "whole": problem.integral, "bound": bound}
    if needs_clusters(problem):
        claim["on_clusters"] = True
    if labels is not None:
        value = objective(request, labels)
        size = abs(value) + abs(unit) * problem.n * problem.largest_weight
        rounding = RESOLUTION * (size + abs(request.options.threshold) * problem.n**2)
        claim |= {"labels": wholes(labels), "objective": value, "rounding": float(rounding)}
    content = FORMAT | {
        "items": list(map(str, request.instance.names)),
        "reading": _reading(request),
        "question": _question(request),
        "claim": claim,
        "steps": list(_steps(run, margin)),
    }
    assert request.options.certificate is not None
    with replacing(request.options.certificate) as path:
        path.write_text(json.dumps(content, allow_nan=False, separators=(",", ":")), "utf-8")


def _claimed(run: Run, margin: float) -> float | None:
    """None if there is no partition."""
    if run.lower == math.inf:
        return None
    lower = min(run.lower, run.upper) if run.bound is not NO_BOUND else -1e300
    return lower if run.pool.is_exact(lower) else lower - margin


def _steps(run: Run, margin: float) -> Iterator[Record]:
    problem, reason = run.problem, run.bound.reason
    if isinstance(reason, Restated):
        yield from _restating(run, reason)
        yield from _steps(reason.run, margin)
    elif isinstance(reason, Summed):
        margin /= 2 * max(1, len(reason.runs))
        bounds = [{"number": n, "bound": _claimed(part, margin)} for n, part in reason.runs.items()]
        yield {"step": "parts", "part": wholes(reason.component_of), "bounds": bounds}
        for part in reason.runs.values():
            yield from _steps(part, margin)
    else:
        if problem.is_clique and problem.rules.are_local:
            yield {"step": "loosen"}
        while isinstance(reason, Tree) and _suffices(run, reason.inherited):
            reason = reason.inherited.reason
        if isinstance(reason, Tree):
            yield from _tree(run, reason)
        else:
            yield Leaves(run).step(Evident() if run.bound is NO_BOUND else reason)


def _suffices(run: Run, bound: Bound) -> bool:
    return run.pool.rounded_up(bound.value) >= min(run.lower, run.upper)


def _restating(run: Run, reason: Restated) -> Iterator[Record]:
    if reason.step == LINKS.name:
        yield {"step": "links"}
    elif reason.step == BONDS.name:
        yield {"step": "bonds", "pairs": wholes(reason.merges)}
    elif reason.step == SPLITTING.name:
        yield {"step": "split", "min_size": run.problem.rules.min_size}
    elif reason.step != AS_CLIQUE.name:
        raise RuntimeError("no certificate covers a step of presolve; please report this input")
    elif run.problem.criterion.divides:  # to the checker, the cut is on pairs from the start
        yield {"step": "equal counts"}


def _tree(run: Run, tree: Tree) -> Iterator[Record]:
    """In preorder, down to the first nodes whose own bounds are good enough."""
    leaves, waiting = Leaves(run), [tree.root]
    while waiting:
        bound, lemmas, used, children = tree.visits[decisions := waiting.pop()]
        is_leaf = _suffices(run, bound) or not children
        branching: Any = None
        if not is_leaf and isinstance(decisions, PairDecisions):
            branching = {"pair": wholes(children[0].apart[-1])}
        elif not is_leaf:
            *lemmas, site = lemmas
            branching = {"site": site}
        for lemma in lemmas[:used] if is_leaf else lemmas:
            yield leaves.step(lemma, decisions, is_lemma=True)
        yield leaves.step(bound.reason, decisions) if is_leaf else {"step": "branch"} | branching
        waiting += [] if is_leaf else reversed(children)


def _reading(request: Request) -> Record:
    options, asked = request.options, request.options.asked()
    ruled = sorted({*rule_columns(options, options.initial, options.demand, options.candidates)})
    return {"options": {k: asked[k] for k in READING if k in asked}, "rule_columns": ruled}


def _question(request: Request) -> Record:
    options, n, total = request.options, request.n, int(request.item_weights.sum())
    count, sizes = options.n_clusters or len(options.sizes or ()), options.sizes or ()
    low, high = (
        max(options.min_size, min(sizes, default=1)),
        min(options.max_size or total, max(sizes, default=total)),
    )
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

    def limit(title: str, amounts: Any, *ends: Any) -> Record:
        amounts, ends = (" ".join(f"{Decimal(x):f}" for x in each) for each in (amounts, ends))  # type: ignore[assignment]
        return {"title": "".join(filter(str.isprintable, title)), "amounts": amounts, "range": ends}

    for title, _, amounts, least, most, slack in request.roster.limits:
        beyond = sum(map(abs, amounts)) + 1  # any total
        yield limit(
            title,
            amounts,
            *(min(max(end, -beyond), beyond) for end in (least - slack, most + slack)),
        )
    for spread in request.roster.spreads:
        for title, items in spread.members.items():
            amounts = np.bincount(items, minlength=request.n).tolist()
            yield limit(title, amounts, len(items) // clusters, -(-len(items) // clusters))
