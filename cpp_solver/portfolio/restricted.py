"""Restrict a method for a certificate or for the user's separators, or refuse the request."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cpp_solver.core.effort import ROOT_SHARE, SETUP_SHARE
from cpp_solver.core.errors import InputError
from cpp_solver.core.workers import WorkerPool
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.model.options import TREE_METHODS
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.run import Run, needs_clusters
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.model.subproblems import restriction
from cpp_solver.portfolio.methods import METHODS, Method
from cpp_solver.presolve import decomposition, steps
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.restatements import AS_CLIQUE, SPLITTING
from cpp_solver.solvers.combinatorial import raise_evident_bound

# --------------------------------------------------------------------------------------------------
# Refuse a certificate before the search starts, where the checker could not follow it.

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
        from cpp_solver.solvers.columns import branch_and_price

        if not branch_and_price.serves(problem):
            yield "p-median under rules on clusters or links, with so many items or such heavy ones"
    elif method == "branch-and-price" and not (
        problem.is_clique or AS_CLIQUE.support.covers(problem)
    ):
        yield f"branch-and-price for {problem.criterion.name}: use auto"


# --------------------------------------------------------------------------------------------------
# Search with only those techniques whose bounds a certificate's checker can follow.

CHECKED_STEPS = {AS_CLIQUE.name, MUST_LINKS.name, BONDS.name, SPLITTING.name, decomposition.NAME}
OFF = {"sparse networks"} | steps.NAMES - CHECKED_STEPS


@dataclass(frozen=True)
class Certified(Method):
    """A method with no tree of ours runs first, for its partition, and then `auto` proves it."""

    plain: Method = field(kw_only=True)

    def require_served(self, problem: Problem) -> None:
        self.plain.require_served(problem)
        require_covered_problem(problem, self.name)

    def run(self, run: Run, **settings: Any) -> None:
        method = self.plain
        if self.name not in TREE_METHODS:
            method = METHODS["auto"]
            with run.budget.share(ROOT_SHARE):
                self.plain.run(restriction(run, run.problem), **settings)
        run.context = replace(run.context.without(OFF), certifying=True)
        raise_evident_bound(run)
        method.run(run)


def certified(method: Method, request: Request) -> Method:
    require_covered_options(request)
    return Certified(**vars(method), plain=method)


# --------------------------------------------------------------------------------------------------
# Fit a method to a request for a certificate or with separators, or refuse the request.

ON_EDGES = ("auto", "branch-and-cut", "cutting-plane")


def fitted(method: Method, request: Request) -> Method:
    options = request.options
    if options.certificate is not None:
        return certified(method, request)
    if not options.separators:
        return method
    if method.name not in ON_EDGES:
        raise InputError(f"separators are for the methods on edges: {', '.join(ON_EDGES)}")
    if options.checkpoint is not None or options.scheduler is not None:
        raise InputError("separators run in this process alone: leave out checkpoint and scheduler")
    if (options.workers or 1) > 1:
        raise InputError("separators run in this process alone: leave out workers")
    plain = METHODS["branch-and-cut"] if method.name == "auto" else method
    return Separating(
        plain.name,
        plain.solver,
        presolves=False,  # so that a pair list becomes one matrix
        keeps_steps=plain.keeps_steps,
        plain=plain,
        functions=options.separators,
    )


def require_edges(problem: Problem, is_on_pairs: bool) -> None:
    from cpp_solver.solvers.edges.branch_and_cut import EdgeRelaxation

    if not is_on_pairs:
        raise InputError(
            "separators need the LP on edges, which is for the summed criterion clique"
        )
    if problem.n > (most := EdgeRelaxation.most_items(problem)):
        raise InputError(f"separators need the LP on edges, which takes up to {most:,} items here")


@dataclass(frozen=True)
class Separating(Method):
    """The method with the user's cuts, and with no presolve step that renumbers the items."""

    plain: Method = field(kw_only=True)
    functions: Any = field(kw_only=True)

    def require_served(self, problem: Problem) -> None:
        require_edges(problem, problem.is_clique or AS_CLIQUE.support.covers(problem))
        self.plain.require_served(problem)

    def run(self, run: Run, **settings: Any) -> None:
        from cpp_solver.solvers.edges.cuts import Separators

        renumbering = steps.NAMES - {AS_CLIQUE.name}
        # Good partitions expose a wrong cut, which might itself keep the method from finding them.
        witness = Run(run.problem, run.context, np.random.default_rng(0))
        with run.budget.share(SETUP_SHARE):
            LocalSearch(witness).improve()
        separators = Separators(self.functions, run, witness)
        context = run.context.without(renumbering)
        run.context = replace(context, workers=WorkerPool(), user_cuts=(separators.family,))
        self.plain.run(run, **settings)
        separators.require_valid()
