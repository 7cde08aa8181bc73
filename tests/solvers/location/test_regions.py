"""The greedy choice of sites under bounds on regions, against every choice."""

from itertools import product

import numpy as np
import pytest

from cpp_solver.solvers.location.regions import (
    Hierarchy,
    choose,
    regions_of,
    reversal_losses,
    with_count,
)
from tests.runs import random_weights

N = 8
CHOICES = np.array(list(product([False, True], repeat=N)))


def random_counts(rng):
    hierarchy, counts = Hierarchy(random_weights(rng, N), np.arange(N)), ()
    assert sorted(hierarchy.items) == list(range(N))
    for _ in range(rng.integers(6)):
        for split in hierarchy.splits(np.arange(N), rng.random(N)):
            counts = with_count(counts, split[rng.integers(2)])
    return counts


def test_the_choice_and_its_reversals_are_the_best():
    feasible = 0
    for seed in range(600):
        rng = np.random.default_rng(seed)
        counts, fewest = random_counts(rng), int(rng.integers(1, 6))
        most = fewest + int(rng.choice([0, 0, 1, 5]))
        savings, is_open = rng.integers(-4, 6, N).astype(float), rng.random(N) < 0.1
        savings[rng.random(N) < 0.08] = -np.inf
        values = np.where(CHOICES, savings, 0).sum(axis=1)
        values[(is_open & ~CHOICES).any(axis=1)] = -np.inf
        for first, stop, low, high in (*counts, (0, N, fewest, most)):
            held = CHOICES[:, first:stop].sum(axis=1)
            values[(held < low) | (held > high)] = -np.inf
        regions, merit = regions_of(counts, np.arange(N), fewest, most), np.empty(N)
        assert choose(regions, savings, is_open, merit) == (values.max() > -np.inf), seed
        if values.max() > -np.inf:
            feasible += 1
            assert values[((merit > 0) == CHOICES).all(axis=1)] == values.max(), seed
            losses = reversal_losses(regions, savings, is_open, merit)
            for site in np.flatnonzero(~is_open):
                reversed_best = values[CHOICES[:, site] != (merit[site] > 0)].max()
                assert losses[site] == pytest.approx(values.max() - reversed_best), seed
    assert feasible > 200
