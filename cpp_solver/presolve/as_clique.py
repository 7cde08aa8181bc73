"""Restate a sum as a clique problem, where its cost is a multiple of the clique's and a constant.

That is so for the cut, and for every additive criterion if all clusters have the same count.
"""

from dataclasses import replace

from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import CASES, RULES, SUM, Support
from cpp_solver.presolve.step import PresolveStep


def _serves(problem: Problem) -> bool:
    criterion, rules = problem.criterion, problem.rules
    equal_counts = rules.min_size == rules.max_size and rules.size.min() == rules.size.max()
    is_other_sum = criterion.additive and not (problem.worst or problem.is_clique)
    return is_other_sum and (equal_counts or not criterion.divides)


def _apply(run: Run) -> Run:
    problem, cost = run.problem, run.problem.criterion.cost
    count = max(1, problem.rules.min_size // int(problem.rules.size[0]))
    clique = replace(problem, criterion=criterion_named("clique"), points=None)
    offset = additive_cost(cost, 0.0, float(problem.weights.sum()), count, problem.n)
    unit = additive_cost(cost, 1.0, 0.0, count, problem.n)
    return equivalent(run, clique, None, offset, unit, step=AS_CLIQUE.name)


AS_CLIQUE = PresolveStep("criterion as clique", Support(SUM | RULES | CASES, when=_serves), _apply)
