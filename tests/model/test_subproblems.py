"""What each relation lets flow from a subproblem to its parent, against the brute force."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from cpp_solver.model.rules import Rules
from cpp_solver.model.subproblems import equivalent, mean_cost, relaxation, restriction
from tests import brute_force
from tests.runs import assert_brackets, new_run, optimum, random_problem


def search(child, rng, parent, best):
    """Offer each partition in turn, and raise the bound in steps. The parent must hold at each."""
    partitions, own = list(brute_force.partitions(child.problem.n)), optimum(child.problem)
    for place in rng.permutation(len(partitions)):
        labels = np.empty(child.problem.n, np.int64)
        for label, cluster in enumerate(partitions[place]):
            labels[list(cluster)] = label
        child.offer(labels)
        if math.isfinite(own):
            child.raise_lower(own - rng.random() * (1 + abs(own)), "a step", for_all=True)
        assert_brackets(parent, best)
    child.raise_lower(math.inf, "all were tried")
    assert_brackets(parent, best)


def start(seed, worst=False):
    problem = random_problem(seed, "clique", worst, constrained=True)
    return problem, new_run(problem), optimum(problem), np.random.default_rng(seed)


@pytest.mark.parametrize("seed", range(25))
def test_an_equivalent_gives_the_optimum_and_the_proof(seed):
    problem, parent, best, rng = start(seed)
    order = rng.permutation(problem.n)
    shuffled = problem.on_items(order, problem.rules)
    doubled = replace(shuffled, weights=2 * shuffled.weights)
    search(equivalent(parent, doubled, np.argsort(order), unit=0.5), rng, parent, best)
    assert parent.finished and parent.upper == pytest.approx(best)
    assert parent.proved == math.isfinite(best)


@pytest.mark.parametrize("seed", range(25))
def test_a_relaxation_gives_its_bound_and_only_partitions_that_fit(seed):
    problem, parent, best, rng = start(seed)
    free = problem.unlinked()
    search(relaxation(parent, free), rng, parent, best)
    assert parent.lower == pytest.approx(optimum(free), rel=1e-6, abs=1e-6)
    assert parent.labels is None or problem.allows(parent.labels)


@pytest.mark.parametrize("seed", range(25))
def test_the_sum_bounds_the_worst_cluster(seed):
    problem, parent, best, rng = start(seed, worst=True)
    lift = partial(mean_cost, fewest=problem.rules.min_clusters, most=problem.rules.max_clusters)
    search(relaxation(parent, replace(problem, worst=False), lift), rng, parent, best)
    assert parent.lower > -math.inf


@pytest.mark.parametrize("seed", range(25))
def test_a_restriction_gives_its_partition_and_no_bound(seed):
    problem, parent, best, rng = start(seed)
    rules = problem.rules
    k = rules.min_clusters
    narrow = replace(problem, rules=Rules.on_size(rules.size, rules.min_size, rules.max_size, k, k))
    search(restriction(parent, narrow), rng, parent, best)
    assert (parent.lower, parent.upper) == (-math.inf, pytest.approx(optimum(narrow)))
