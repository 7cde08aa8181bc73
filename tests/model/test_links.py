"""Linked items that break a rule by arithmetic alone are found with no search."""

from itertools import pairwise

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.model.links import group_conflict
from cpp_solver.model.rules import Rules
from tests import brute_force
from tests.problems import planar

THREE_SITES = ["north"] * 40 + ["south"] * 40 + ["west"] * 40
UNEVEN = ["north"] * 31 + ["south"] * 89  # one cluster has three from the north, and the rest two


@pytest.mark.parametrize(
    ("sites", "groups"),
    [
        (THREE_SITES, [[0, 1, 2, 3]]),
        (UNEVEN, [[0, 1, 2], [3, 4, 5]]),
        (["a"] * 15 + ["b"] * 35 + ["c"] * 35 + ["d"] * 35, [[20, 21, 22, 50, 51, 52, 90, 91]]),
    ],
    ids=["too many", "too many too often", "no room for the rest"],
)
def test_the_cause_is_named(sites, groups):
    links = [pair for group in groups for pair in pairwise(group)]
    rules = {"n_clusters": 15, "balanced": True, "spread": ["site"], "must_link": links}
    result = cpp.solve(planar(120), attributes={"site": sites}, **rules)
    assert (result.status, result.history) == ("infeasible", ())
    assert "site is spread evenly" in result.message
    assert f"{links[0][0]} and {links[0][1]} are together" in result.message


def test_a_conflict_is_claimed_only_where_no_partition_exists():
    claims = 0
    for seed in range(600):
        rng = np.random.default_rng(seed)
        usage = np.column_stack((rng.integers(1, 3, 7), rng.integers(-(seed % 5 == 0), 3, 7)))
        k, types = int(rng.integers(2, 4)), 1 + seed % 2
        low = usage.sum(axis=0) // k - rng.integers(2, size=(types, 2))
        high = low + rng.integers(1, 4, (types, 2))
        rules = Rules(usage, low, high, np.zeros(types, int), np.full(types, 4), k, k + seed % 3)
        group_of = np.unique(rng.integers(6, size=7), return_inverse=True)[1]
        if group_conflict(rules, group_of):
            claims += 1
            for clusters in brute_force.partitions(group_of.max() + 1):
                totals = [usage[np.isin(group_of, cluster)].sum(axis=0) for cluster in clusters]
                fit = all(((low <= each) & (each <= high)).all(axis=1).any() for each in totals)
                assert not (fit and len(clusters) in rules.cluster_counts)
    assert claims > 50
