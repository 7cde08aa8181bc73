"""Search with only those techniques whose bounds a certificate's checker can follow."""

from dataclasses import dataclass, field, replace
from typing import Any

from cpp_solver.core.effort import ROOT_SHARE
from cpp_solver.methods.coverage import require_covered_options, require_covered_problem
from cpp_solver.methods.table import METHODS, Method
from cpp_solver.model.options import TREE_METHODS
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import restriction
from cpp_solver.presolve import components, steps
from cpp_solver.presolve.as_clique import AS_CLIQUE
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.splitting import SPLITTING
from cpp_solver.relaxations.combinatorial import raise_evident_bound

CHECKED_STEPS = {AS_CLIQUE.name, MUST_LINKS.name, BONDS.name, SPLITTING.name, components.NAME}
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
