"""Where item weights are heavy, count the items, and hold their weight as one more resource.

Pricers and cuts have tables by size, and a search for each one.
"""

from dataclasses import replace

import numpy as np

from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules
from cpp_solver.model.run import Run
from cpp_solver.presolve.step import PresolveStep

HEAVY = 8  # the least item weight from which a clique problem gains by it
LARGEST_TABLE = 100_000


def _serves(problem: Problem) -> bool:
    rules = problem.rules
    is_heavy = problem.is_clique and rules.bind_clusters and rules.size.min() >= HEAVY
    return is_heavy or rules.total_size > max(LARGEST_TABLE, HEAVY * problem.n)


def _apply(run: Run) -> Run:
    rules = run.problem.rules
    if not rules.bind_clusters:
        ones = np.ones(rules.n, np.int64)
        counted = Rules.on_size(ones, 1, rules.n, rules.min_clusters, rules.max_clusters)
        return run.restated(replace(run.problem, rules=counted))
    lightest_first = np.sort(rules.size)
    fewest = 1 + np.searchsorted(lightest_first[::-1].cumsum(), rules.low[:, SIZE])
    most = np.searchsorted(lightest_first.cumsum(), rules.high[:, SIZE], "right")
    most = most.clip(fewest)  # if it was less, the weight still rules the type out
    counted = replace(
        rules,
        usage=np.column_stack((np.ones(rules.n, np.int64), rules.usage)),
        low=np.column_stack((fewest, rules.low)),
        high=np.column_stack((most, rules.high)),
    )
    return run.restated(replace(run.problem, rules=counted))


COUNTING = PresolveStep("counting items", _serves, _apply)
