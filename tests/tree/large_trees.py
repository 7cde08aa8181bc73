"""A small problem with a large tree."""

from functools import cache

import numpy as np

import cpp_solver as cpp
from tests.long_runs import sharing_everything
from tests.switches import switched_off

TREES = ["branch-and-cut", "branch-and-price", "semidefinite"]
# Without these, a tree is large and finds its own partitions.
AIDS = (
    "local search",
    "dual ascent",
    "Gomory cuts",
    "2-partition cuts",
    "odd wheel cuts",
    "merging bonds",
)


def signs(n, seed=3):
    upper = np.triu(np.random.default_rng(seed).choice([-1.0, 1.0], (n, n)), 1)
    return upper + upper.T


def solve(method="branch-and-cut", **options):
    with switched_off(AIDS), sharing_everything():
        return cpp.solve(signs(17), method=method, **options)


@cache
def optimum():
    return solve("enumerate").objective
