"""Apart pairs where there are only two clusters."""

import math

import numpy as np
import pytest

from cpp_solver.presolve.restatements import TWO_CLUSTERS
from tests.problems import planar
from tests.runs import new_run, optimum, problem_of, random_links


def ring(n):
    apart = np.roll(np.eye(n, dtype=np.bool_), 1, axis=1)
    return new_run(problem_of(planar(n), "clique", 2, apart=apart | apart.T))


def test_an_even_cycle_leaves_two_groups():
    assert TWO_CLUSTERS.apply(ring(100)).problem.group_of.tolist() == [0, 1] * 50


def test_an_odd_cycle_is_infeasible():
    assert TWO_CLUSTERS.apply(ring(101)).lower == math.inf


def test_it_keeps_the_optimum():
    for seed in range(60):
        group_of, apart = random_links(np.random.default_rng(seed), 6)
        problem = problem_of(planar(6, seed), "p-median", 2, group_of=group_of, apart=apart)
        run = TWO_CLUSTERS.apply(new_run(problem))
        assert (run.lower if run.finished else optimum(run.problem)) == pytest.approx(
            optimum(problem)
        )
