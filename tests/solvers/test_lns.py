"""Exact re-solving of a few clusters at a time."""

import numpy as np
import pytest

from cpp_solver.heuristics.first import first_partition
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.lns import cover
from tests.problems import distances
from tests.runs import new_run, problem_of


@pytest.mark.parametrize("criterion", ["clique", "k-means"])
@pytest.mark.parametrize("fewest", [1, 20])
def test_it_sorts_out_clusters_that_are_mixed_with_their_neighbours(criterion, fewest):
    rng, truth = np.random.default_rng(0), np.arange(60) // 3
    points = np.column_stack((100 * (truth // 2), 10 * (truth % 2))) + rng.random((60, 2))
    rules = Rules.on_size(np.ones(60, np.int64), 3, 5, max(fewest, 12), 20)
    run = new_run(problem_of(distances(points), criterion, 20, rules=rules))
    run.offer(truth // 2 * 2 + np.arange(60) % 2)
    cover(run, 18)
    assert run.labels.tolist() == truth.tolist()


def test_it_keeps_to_links_and_to_the_number_of_clusters():
    rng = np.random.default_rng(1)
    apart = np.eye(60, k=7, dtype=np.bool_) | np.eye(60, k=-7, dtype=np.bool_)
    rules = Rules.on_size(np.ones(60, np.int64), 2, 5, 16, 16)
    links = {"apart": apart, "group_of": np.arange(60).clip(2) - 2}
    run = new_run(problem_of(distances(rng.random((60, 2))), "clique", 16, rules=rules, **links))
    first_partition(run)
    before = run.upper
    cover(run, 20)
    assert run.upper < 0.8 * before
