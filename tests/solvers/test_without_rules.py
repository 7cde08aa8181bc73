"""The bound from the LP on edges without the rules on clusters."""

import math

import numpy as np
import pytest

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.edges import branch_and_cut
from tests.runs import new_run, optimum, problem_of, random_links


@pytest.mark.parametrize("seed", range(20))
def test_stopped_at_any_poll_it_is_below_the_optimum(seed):
    rng, n = np.random.default_rng(seed), 8
    upper = np.triu(rng.integers(-5, 6, (n, n)) * (1 if seed % 2 else rng.random((n, n))), 1)
    fields = {"rules": Rules.on_size(np.ones(n, np.int64), 1 + seed % 2, 3 + seed % 3, 2, 4)}
    if seed % 4 < 2:
        fields["group_of"], fields["apart"] = random_links(rng, n)
        fields["apart"] &= fields["group_of"][:, None] != fields["group_of"]
    problem = problem_of(1.0 * (upper + upper.T), "clique", 2, **fields)
    best = optimum(problem)
    assert branch_and_cut.is_signed_under_rules(problem)
    for polls in (0, 3, 30, 100, math.inf):
        run = new_run(problem, polls)
        branch_and_cut.bound_without_rules(run, LocalSearch(run))
        assert run.lower <= best + 1e-12 <= run.upper + 2e-12


def test_it_is_the_proof_where_the_rules_are_idle():
    cliques = np.arange(40) % 5
    weights = np.where(cliques[:, None] == cliques, -1.0, 1.0) + np.eye(40)
    weights[0, 1] = weights[1, 0] = -1.0
    rules = Rules.on_size(np.ones(40, np.int64), 2, 9, 5, 20)
    run = new_run(problem_of(weights, "clique", 5, rules=rules))
    branch_and_cut.bound_without_rules(run, LocalSearch(run))
    assert run.proved and run.upper == -140
