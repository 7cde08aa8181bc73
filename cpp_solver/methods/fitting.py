"""Fit a method to a request for a certificate or with separators, or refuse the request."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.errors import InputError
from cpp_solver.core.workers import WorkerPool
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.table import METHODS, Method
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.run import Run
from cpp_solver.presolve import steps
from cpp_solver.presolve.as_clique import AS_CLIQUE

ON_EDGES = ("auto", "branch-and-cut", "cutting-plane")


def fitted(method: Method, request: Request) -> Method:
    options = request.options
    if options.certificate is not None:
        from cpp_solver.methods.certified import certified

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
        plain.module,
        presolves=False,  # so that a pair list becomes one matrix
        keeps_steps=plain.keeps_steps,
        plain=plain,
        functions=options.separators,
    )


def require_edges(problem: Problem, is_on_pairs: bool) -> None:
    from cpp_solver.relaxations.edges.relaxation import EdgeRelaxation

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
        from cpp_solver.relaxations.edges.inequalities.users import Separators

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
