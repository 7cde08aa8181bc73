"""The k-means pricer against the reduced cost of every subset."""

import math
from dataclasses import replace

import numpy as np
import pytest

from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.context import Context
from cpp_solver.model.groups import merge
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.columns import center_pricer
from cpp_solver.solvers.columns.pricing import Duals
from tests.runs import StopsAt, problem_of, random_links, squared_distances

TOLERANCE = 1e-8


def random_case(seed):
    """A pricer, duals, and the reduced cost of each subset by its bits: infinity if forbidden."""
    rng = np.random.default_rng(seed)
    n, axes = int(rng.integers(2, 13)), int(rng.choice([1, 2, 2, 3, 6]))
    tied = rng.random() < 0.4
    points = rng.integers(3, size=(n, axes)).astype(float) if tied else rng.normal(size=(n, axes))
    size = rng.integers(1, 4, n) if rng.random() < 0.25 else np.ones(n, np.int64)
    total = int(size.sum())
    low, high = sorted(rng.integers(1, total + 1, 2).tolist())
    rules = [
        Rules.on_size(size, 1, total, 1, n),
        Rules.on_size(size, 1, high, 1, n),
        Rules.on_size(size, low, total, 1, n),
        Rules.on_size(size, low, high, 1, n),
        Rules.of_sizes(size, (low, high)),
    ][rng.integers(5)]
    fields = {"points": points, "rules": rules}
    if rng.random() < 0.5:
        fields["group_of"], fields["apart"] = random_links(rng, n)
    problem = problem_of(squared_distances(points), "k-means", 1, **fields)
    squares, masses = problem.weights, np.ones(n)
    if seed % 4 == 3:
        masses = rng.choice([0, 0.25, 1, 3], n)
        criterion = problem.criterion.with_masses
        problem = replace(problem, weights=squares + np.diag(masses), criterion=criterion)
    groups = merge(problem, problem.group_of)
    count = len(groups.size)
    item = rng.normal(rng.choice([-1, 0.3, 1, 2]) * axes, rng.choice([0.1, 1]), count)
    duals = Duals(
        np.rint(item) if tied else item,
        float(rng.normal()),
        rng.normal(size=len(rules.low)),
        np.zeros((count, 0), np.int64),
        np.zeros((0, 1)),
    )
    subsets = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
    members = subsets[:, problem.group_of]
    sizes = members @ size
    held = members * masses
    costs = ((held @ squares) * held).sum(1) / np.maximum(2 * held.sum(1), 1e-9)
    costs -= subsets @ duals.item + duals.cluster
    allowed = (sizes >= rules.min_size) & (sizes <= rules.max_size)
    allowed &= ((members @ problem.apart) * members).sum(1) == 0
    fits = (rules.low[:, 0] <= sizes[:, None]) & (sizes[:, None] <= rules.high[:, 0])
    costs -= np.where(fits, duals.by_type, -math.inf).max(axis=1)
    pricer = center_pricer.CenterPricer(problem, problem.group_of, groups)
    return pricer, duals, np.where(allowed, costs, math.inf)


@pytest.mark.slow
@pytest.mark.parametrize("local_search", [True, False])
def test_the_floor_is_the_least_reduced_cost(local_search, monkeypatch):
    if not local_search:  # which finds most optima, and so would hide a search that loses them
        monkeypatch.setattr(
            center_pricer, "descend", lambda cloud, terms, usable, rows, *_: len(rows)
        )
    for seed in range(800):
        pricer, duals, costs = random_case(seed)
        priced = pricer.cheapest(duals, TOLERANCE, Context(StopsAt(math.inf)))
        found, least = costs[priced.clusters[:, 0]], costs.min()
        assert least - TOLERANCE <= priced.floor <= least, seed
        assert (found < 0).all(), seed
        assert least > -TOLERANCE or found.min() <= least + TOLERANCE, seed


def test_the_floor_is_true_wherever_the_search_stops(monkeypatch):
    monkeypatch.setattr(center_pricer, "WORK_PER_POLL", 2)
    for seed in range(400):
        pricer, duals, costs = random_case(seed)
        priced = pricer.cheapest(duals, TOLERANCE, Context(StopsAt(seed % 30)))
        assert priced.floor <= costs.min(), seed
        assert (costs[priced.clusters[:, 0]] < 0).all(), seed


def test_guesses_are_distinct_allowed_and_negative_whatever_the_seeds():
    hits = chances = 0
    for seed in range(300):
        pricer, duals, costs = random_case(seed)
        seeds = pack(np.random.default_rng(seed).random((4, len(duals.item))) < 0.5)
        clusters = pricer.guess(duals, seeds, Context(StopsAt(math.inf)))
        assert (costs[clusters[:, 0]] < 0).all(), seed
        assert len(np.unique(unpack(clusters, len(duals.item)), axis=0)) == len(clusters)
        hits += len(clusters) > 0
        chances += costs.min() < 0
    assert hits >= 0.95 * chances


def test_equal_points_are_not_tried_in_every_combination():
    points = np.repeat([[0.0, 0.0], [1.0, 0.0], [0.0, 3.0]], 40, axis=0)
    rules = Rules.on_size(np.ones(120, np.int64), 60, 60, 2, 2)
    problem = problem_of(squared_distances(points), "k-means", 2, points=points, rules=rules)
    pricer = center_pricer.CenterPricer(problem, problem.group_of, merge(problem, problem.group_of))
    duals = Duals(np.zeros(120), 0.0, np.zeros(1), np.zeros((120, 0), np.int64), np.zeros((0, 1)))
    assert pricer.cheapest(duals, TOLERANCE, Context(StopsAt(5))).floor == pytest.approx(
        40 * 20 / 60
    )
    assert not pricer.enumerate_columns(duals, 1.0, 10, Context(StopsAt(5))).complete
