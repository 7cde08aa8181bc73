"""Signed weights under rules: the LP on edges is far quicker without them, and still a bound.

Where the weights alone make clusters of about the right sizes, little is lost.
"""

from dataclasses import replace

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_cut
from cpp_solver.methods.solver import Solver
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import relaxation
from cpp_solver.model.support import CLUSTER_RULES, LINKS, NUMBER, SUM, Support


def serves(problem: Problem) -> bool:
    is_signed = problem.is_clique and problem.rules.bind_clusters and min(problem.pulls) > 0
    return is_signed and branch_and_cut.serves(_freed(problem))


def solve(run: Run, search: LocalSearch) -> None:
    search.improve()
    free = relaxation(run, _freed(run.problem))
    with run.budget.share(SETUP_SHARE):
        branch_and_cut.solve(free, LocalSearch(free), patient=False, hands_over=lambda run: True)


def _freed(problem: Problem) -> Problem:
    rules = problem.rules
    return replace(problem, rules=Rules.on_size(rules.size, 1, rules.total_size, 1, problem.n))


SOLVER = Solver("bound without rules", Support(SUM | LINKS, NUMBER | CLUSTER_RULES, serves), solve)
