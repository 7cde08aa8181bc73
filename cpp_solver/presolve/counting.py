"""Where item weights are heavy, count the items, and hold their weight as one more resource.

Pricers and cuts have tables by size, and a search for each one.
"""

from dataclasses import replace

import numpy as np

from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.presolve.step import PresolveStep

HEAVY = 8  # the least item weight from which a clique problem gains by it
LARGEST_TABLE = 100_000


def _serves(problem: Problem) -> bool:
    rules = problem.rules
    is_heavy = problem.is_clique and rules.bind_clusters and rules.size.min() >= HEAVY
    return is_heavy or rules.total_size > max(LARGEST_TABLE, HEAVY * problem.n)


def _apply(run: Run) -> Run:
    problem = run.problem
    unsited = problem.unsited and problem.unsited._replace(rules=_counted(problem.own_rules))
    return equivalent(run, replace(problem, rules=_counted(problem.rules), unsited=unsited))


def _counted(rules: Rules) -> Rules:
    ones, lightest_first = np.ones(rules.n, np.int64), np.sort(rules.size)
    if not rules.bind_clusters:
        return Rules.on_size(ones, 1, rules.n, rules.min_clusters, rules.max_clusters)
    fewest = 1 + np.searchsorted(lightest_first[::-1].cumsum(), rules.low[:, SIZE])
    most = np.searchsorted(lightest_first.cumsum(), rules.high[:, SIZE], "right")
    most = most.clip(fewest)  # if it was less, the weight still rules the type out
    return replace(
        rules,
        usage=np.column_stack((ones, rules.usage)),
        low=np.column_stack((fewest, rules.low)),
        high=np.column_stack((most, rules.high)),
    )


COUNTING = PresolveStep(
    "counting items", Support(SUM | WORST | DEMAND | RULES | SITES, when=_serves), _apply
)
