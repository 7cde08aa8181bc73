"""The knapsack against every subset, and the tree against enumeration."""

import math
from itertools import product

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.core.jit import kernel
from cpp_solver.solvers.location import capacitated, knapsacks, p_median
from tests.problems import random_rules, stopping_at_poll
from tests.runs import random_weights
from tests.switches import switched_off

HEURISTICS = ["local search", p_median.SWAPS, capacitated.REPAIR]


@kernel
def fill(sack, count, low, high):
    return knapsacks.fill(sack, count, low, high)


def test_the_knapsack_takes_the_best_load():
    subsets = np.array(list(product([0, 1], repeat=9)))
    for seed in range(1500):
        rng, sack = np.random.default_rng(seed), knapsacks.make_knapsack(9)
        sack.load[:] = rng.integers(0, rng.choice([2, 6, 1000]), 9)
        sack.profit[:] = rng.integers(-5, 9, 9) + rng.choice([0, 0, 1, -1]) * sack.load / 3
        low, high = np.sort(rng.integers(-1, sack.load.sum() + 3, 2))
        low *= seed % 2
        loads = subsets @ sack.load
        best = (subsets @ sack.profit)[(low <= loads) & (loads <= high)].max(initial=-math.inf)
        assert fill(sack, 9, low, high)[0] == pytest.approx(best, abs=1e-9), seed
        if best > -math.inf:
            assert low <= sack.load[sack.taken].sum() <= high, seed
            assert sack.profit[sack.taken].sum() == pytest.approx(best, abs=1e-9), seed


def random_request(seed):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(6, 13)), int(rng.integers(2, 5))
    load = rng.integers(1, rng.choice([2, 5, 30]), n)
    options = {"criterion": "p-median", "item_weights": load.tolist(), "n_clusters": k}
    options["max_size"] = math.ceil(load.sum() / k * rng.choice([1, 1.1, 1.4]))
    if seed % 3 == 1:
        options["min_size"] = max(1, int(load.sum() / k * 0.8))
    if seed % 3 == 2:
        options = {"criterion": "p-median", "max_clusters": 4, **random_rules(rng, n)}
    if rng.random() < 0.4:
        options["demand"] = [1, *(rng.integers(0, 9, n - 1) * rng.choice([1, math.pi])).tolist()]
    if rng.random() < 0.3:
        options["candidates"] = rng.choice(n, 5, replace=False).tolist()
    if rng.random() < 0.3:
        options["fixed_centers"] = rng.choice(n, rng.integers(1, 3), replace=False).tolist()
    return random_weights(rng, n), options


@pytest.mark.slow
@pytest.mark.parametrize("off", [[], HEURISTICS])
def test_the_tree_agrees_with_enumeration_wherever_it_stops(off):
    branched = 0
    for seed in range(150):
        weights, options = random_request(seed)
        best = cpp.solve(weights, method="enumerate", **options)
        with switched_off(["enumeration of a few items", *off]):
            result = cpp.solve(weights, workers=1, **options)
            with stopping_at_poll(seed % 40):
                stopped = cpp.solve(weights, workers=1, **options)
        assert result.status == best.status, seed
        if best.status == "optimal":
            assert result.objective == pytest.approx(best.objective, rel=1e-7, abs=0), seed
            for bounds in (*result.history, stopped):
                assert bounds.lower_bound <= best.objective * (1 + 1e-12), seed
            branched += result.method == "p-median" and result.statistics["nodes"] > 1
    assert branched >= 5
