"""Branch-and-cut and branch-and-price without their shortcuts, which would hide the idea."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.table import METHODS, Method, NotServed
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.trace import FirstPartition
from cpp_solver.relaxations.clusters.relaxation import ClusterRelaxation
from cpp_solver.relaxations.edges.relaxation import EdgeRelaxation
from cpp_solver.tree.pairs import ROOT, Relaxation, RyanFoster
from cpp_solver.tree.search import explore

MAX_ITEMS = 250
MAX_GREEDY_START = 30  # items; more need a good partition, or the tree would never end
SHORTCUTS = (
    *("dual box", "column enumeration", "strong branching"),
    *("Gomory cuts", "2-partition cuts", "odd wheel cuts"),
)
CUTS_ON_NUMBER = ("pigeon cuts", "forest cuts")  # only these tell the LP on edges of -k


@dataclass(frozen=True, kw_only=True)
class Textbook(Method):
    serves: Callable[[Problem], bool]
    relax: Callable[[Run], Relaxation]

    def require_served(self, problem: Problem) -> None:
        super().require_served(problem)
        if not self.serves(problem):
            raise NotServed(f"the method {self.name} cannot show its steps on this objective")

    def run(self, run: Run, **settings: Any) -> None:
        run.journal.methods.append(self.name)
        _start(run)
        off = SHORTCUTS + (() if run.problem.rules.bind_number else CUTS_ON_NUMBER)
        run.context = run.context.without(off)
        explore(run, RyanFoster(self.relax(run)), ROOT)


def _start(run: Run) -> None:
    """A modest first partition leaves the tree something to find."""
    problem = run.problem
    if run.labels is None:
        if problem.n <= MAX_GREEDY_START and not METHODS["greedy"].objection(problem):
            farthest_pair_greedy(run)
        if run.labels is not None:
            return
        with run.budget.share(SETUP_SHARE):
            LocalSearch(run).improve()
    if run.labels is not None:
        run.journal.trace.append(FirstPartition(run.labels, run.upper))


def _textbook(name: str, **parts: Any) -> Method:
    usual = Textbook(**vars(METHODS[name]), **parts)
    return replace(usual, max_groups=MAX_ITEMS, presolves=False, keeps_steps=True)


EXPLAINED = {
    method.name: method
    for method in (
        METHODS["cutting-plane"],
        _textbook(
            "branch-and-price",
            serves=ClusterRelaxation.serves,
            relax=ClusterRelaxation,
        ),
        _textbook(
            "branch-and-cut",
            serves=EdgeRelaxation.serves,
            relax=lambda run: EdgeRelaxation(run.problem, run.labels),
        ),
    )
}
