"""No inequality cuts off any partition, and each separator finds what it is for."""

from itertools import combinations

import numpy as np
import pytest

from cpp_solver.solvers.columns import gomory_cuts
from cpp_solver.solvers.edges.branch_and_cut import STARS
from cpp_solver.solvers.edges.cuts import forests, odd_wheels, pigeons, triangles, two_partitions
from cpp_solver.textbook.seminar import grow_stars
from tests.brute_force import partitions

N = 7
FAMILIES = {
    "triangles": (lambda rng: triangles(rng, 3, 100), range(1, N + 1)),
    "stars": (lambda rng: STARS, range(1, N + 1)),
    "two-partitions": (lambda rng: two_partitions(rng, 4), range(1, N + 1)),
    "odd wheels": (lambda rng: odd_wheels(), range(1, N + 1)),
    "pigeons": (lambda rng: pigeons(rng, 2), range(1, 3)),
    "forests": (lambda rng: forests(4), range(4, N + 1)),
}


def membership(clusters, n=N):
    return np.array([[item in cluster for item in range(n)] for cluster in clusters])


def symmetric(pairs, n):
    x = np.zeros((n, n))
    for (i, j), value in pairs.items():
        x[i, j] = x[j, i] = value
    return x


@pytest.mark.parametrize("name", FAMILIES)
def test_cuts_on_edges_are_violated_and_valid(name):
    make, counts = FAMILIES[name]
    rng, found = np.random.default_rng(0), 0
    points = [membership(p).T * 1.0 @ membership(p) for p in partitions(N) if len(p) in counts]
    for _ in range(15):
        values = rng.choice([0, 0, 1 / 3, 0.5, 0.5, 0.7], N * N)
        x = symmetric(dict(zip(combinations(range(N), 2), values, strict=False)), N)
        if cuts := make(rng).separate(x):
            found += len(cuts.limit)
            assert (cuts.left_sides(x) > cuts.limit).all()
            assert all((cuts.left_sides(point) <= cuts.limit + 1e-9).all() for point in points)
    assert found >= 5


def test_the_seminars_heuristic_finds_the_one_star():
    x = symmetric({(0, 1): 0.5, (0, 2): 0.5, (0, 3): 0.5}, 4)
    assert not triangles(np.random.default_rng(0), 3, 100).separate(x)
    assert [(s.center, s.leaves) for s in grow_stars(x) if s.violated] == [(0, [1, 2, 3])]


def test_a_wheel_of_five_is_found():
    x = symmetric(
        {(0, i): 0.5 for i in range(1, 6)}
        | {(1, 3): 0.5, (1, 4): 0.5, (2, 4): 0.5, (2, 5): 0.5, (3, 5): 0.5},
        6,
    )
    cuts = odd_wheels().separate(x)
    assert (cuts.limit[0], cuts.left_sides(x)[0]) == (2, 2.5)


@pytest.mark.parametrize("modulus", [2, 3, 4, 5])
def test_gomory_cuts_hold_for_every_partition(modulus):
    rng = np.random.default_rng(modulus)
    size, inside = rng.integers(1, 4, N), rng.random((40, N)) < 0.5
    inside = inside[inside @ size % modulus > 0]
    cuts = gomory_cuts.gomory_cuts(inside, np.full(len(inside), modulus), size, int(size.sum()))
    sides = np.array([cuts.of_clusters(membership(p), size).sum(axis=0) for p in partitions(N)])
    assert sides.min(axis=0) == pytest.approx(cuts.least)


def test_three_half_pairs_are_cut_off():
    members, values, size = (
        membership([(0, 1), (1, 2), (0, 2)], 3),
        np.full(3, 0.5),
        np.ones(3, int),
    )
    cuts = gomory_cuts.separate(members, values, size, 2, 3, 10, np.random.default_rng(0))
    assert len(cuts.least) == 1
    assert values @ cuts.of_clusters(members, size) < cuts.least - 0.4
