"""Search with only those techniques whose bounds a certificate's checker can follow."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np

from cpp_solver.core.effort import ROOT_SHARE
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import auto
from cpp_solver.methods.coverage import require_covered_options, require_covered_problem
from cpp_solver.methods.table import METHODS, Method
from cpp_solver.model.evidence import Evident, needs_clusters
from cpp_solver.model.options import TREE_METHODS
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve import components, steps
from cpp_solver.presolve.as_clique import AS_CLIQUE
from cpp_solver.presolve.merging import BONDS, LINKS
from cpp_solver.presolve.splitting import SPLITTING

CHECKED_STEPS = {AS_CLIQUE.name, LINKS.name, BONDS.name, SPLITTING.name, components.NAME}
OFF = {"sparse networks"} | steps.NAMES - CHECKED_STEPS
CHECKED_TURNS = (
    "semidefinite",
    "branch_and_cut",
    "semidefinite_root",
    "neighbourhoods",
    "branch_and_price",
)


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
            method, first = METHODS["auto"], run.beside(run.problem)
            with run.budget.share(ROOT_SHARE):
                self.plain.run(first, **settings)
            if first.labels is not None:
                run.offer(first.labels)
        run.context = replace(run.context.without(OFF), certifying=True)
        _raise_evident_bound(run)
        replace(method, module="certified").run(run, wanted=method.module)


def certified(method: Method, request: Request) -> Method:
    require_covered_options(request)
    return Certified(**vars(method), plain=method)


def solve(run: Run, search: LocalSearch, wanted: str) -> None:
    """As the method in the module `wanted` would, but a tree never hands over to enumeration."""
    problem = run.problem
    _raise_evident_bound(run)
    if needs_clusters(problem):
        wanted = "branch_and_price"
    elif problem.criterion.center is not None:
        run.journal.methods.append(problem.criterion.name)
        _module("p_median").solve(run)
        return
    if wanted != "auto":
        turns = [auto.Turn(wanted)]
    elif problem.is_clique:
        turns = [turn for turn in auto.RANKING if turn.module in CHECKED_TURNS]
        turns.append(auto.Turn("branch_and_cut"))
    else:
        turns = [auto.Turn("semidefinite")]
    for turn in turns:
        if not run.finished and (run.labels is None or run.budget.remains()) and turn.suits(run):
            method, settings = _module(turn.module), turn.settings(run)
            settings.pop("max_nodes", None)
            if method.serves(problem):
                method.solve(run, search, **settings)


def _module(name: str) -> Any:
    """Imported on demand, since setting up kernels takes time."""
    return import_module(f"{__package__}.{name}")


def _raise_evident_bound(run: Run) -> None:
    """No partition gains more than every attraction."""
    problem = run.problem
    if not isinstance(problem, SparseProblem):
        negative = float(np.minimum(problem.weights, 0).sum()) / 2
        if problem.criterion.looks_outside:
            negative = -float(np.maximum(problem.weights, 0).sum())
        run.raise_lower(negative * (1 + 100 * ROUNDING), Evident("every attraction"), for_all=True)
