"""Refuse a certificate before the search starts, where the checker could not follow it."""

from collections.abc import Iterator

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.model.evidence import needs_clusters
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve.as_clique import AS_CLIQUE

CRITERIA = ("clique", "cut", "k-means", "p-median")


def require_covered_options(request: Request) -> None:
    for what in _options_not_covered(request):
        raise InputError(f"no certificate covers {what}: leave out one of the two")


def require_covered_problem(problem: Problem, method: str) -> None:
    for what in _problem_not_covered(problem, method):
        raise InputError(f"no certificate covers {what}")


def _options_not_covered(request: Request) -> Iterator[str]:
    options, criterion, asked = request.options, request.criterion, request.options.asked()
    if criterion.name not in CRITERIA:
        yield f"the criterion {criterion.name} (only {', '.join(CRITERIA)})"
    if options.aggregate != "sum":
        yield f"the aggregate {options.aggregate}"
    if options.method in ("heuristic", "greedy"):
        yield f"the method {options.method}, which proves nothing"
    if options.separators:
        yield "separators"
    yield from (name for name in ("grant_one", "named_clusters", "checkpoint") if name in asked)
    if options.spread and not (options.n_clusters or options.sizes):
        yield "spread with a free number of clusters"
    if options.wishes is not None and options.attributes is not None:
        yield "wishes with attributes"
    if criterion.center is not None:
        if options.missing == "forbid":
            yield f"{criterion.name} with forbidden pairs"
    elif options.demand is not None:
        yield f"{criterion.name} with demand"


def _problem_not_covered(problem: Problem, method: str) -> Iterator[str]:
    if isinstance(problem, SparseProblem):
        largest = int(np.bincount(problem.component_of).max())
        if largest > MAX_DENSE_ITEMS:
            yield f"a component of more than {MAX_DENSE_ITEMS:,} items, and one has {largest:,}"
    if needs_clusters(problem):
        from cpp_solver.methods import branch_and_price

        if not branch_and_price.serves(problem):
            yield "p-median under rules on clusters or links, with so many items or such heavy ones"
    elif method == "branch-and-price" and not (
        problem.is_clique or AS_CLIQUE.support.covers(problem)
    ):
        yield f"branch-and-price for {problem.criterion.name}: use auto"
