"""Crosses of two partitions."""

import numpy as np

from cpp_solver.heuristics.population import distance
from cpp_solver.heuristics.swap_annealing import best_of_both, grafted
from tests.problems import distances
from tests.runs import problem_of


def test_each_region_comes_from_the_better_parent():
    points = np.array([0, 1, 10, 11, 100, 101, 110, 111])[:, None]
    problem = problem_of(distances(points), "clique", 4)
    one, other = np.array([0, 0, 1, 1, 2, 3, 2, 3]), np.array([0, 1, 0, 1, 3, 3, 2, 2])
    assert best_of_both(problem, one, other, 4).tolist() == [0, 0, 1, 1, 3, 3, 2, 2]


def test_a_graft_has_the_fathers_near_clusters_and_the_mothers_far_ones():
    mother = np.repeat(np.arange(4), 3)
    father = np.array([3, 3, 2, 2, 2, 3, 1, 1, 0, 0, 0, 1])
    child = grafted(mother, father, 5, np.arange(12.0))
    assert child.tolist() == [0, 0, 1, 1, 1, 0, 2, 2, 2, 3, 3, 3]


def test_the_distance_counts_the_items_that_must_move():
    assert distance(np.array([0, 0, 0, 1, 1]), np.array([7, 7, 2, 2, 2])) == 1
