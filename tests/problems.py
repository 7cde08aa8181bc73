"""Seeded random problems, and the check of a result against the known optimum."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

import numpy as np

from cpp_solver.core.budget import Budget
from tests import brute_force

CRITERIA = (
    "clique", "p-median", "radius", "diameter", "k-means", "variance", "split", "cut",
    "normalized-cut",
)  # fmt: skip


def distances(points):
    return np.sqrt(np.square(points[:, None] - points).sum(axis=2))


def planar(n, seed=None):
    return np.rint(1000 * distances(np.random.default_rng(seed or n).random((n, 2))))


def random_weights(rng, n, signed):
    """A matrix, and the step of which its weights are multiples, if any."""
    shape, step = (n, n), 1.0
    match rng.integers(11):
        case 0:  # many ties
            matrix = rng.integers(-1, 2, shape) * 1.0
        case 1:
            matrix = rng.choice([-1.0, 1.0], shape)
        case 2:
            matrix, step = rng.normal(size=shape), 0.0
        case 3:  # near-ties
            matrix, step = rng.integers(-2, 3, shape) + 1e-6 * rng.normal(size=shape), 0.0
        case 4:  # a huge common offset
            matrix = 1e9 * rng.choice([-1, 1], shape if signed else 1) + rng.integers(-9, 10, shape)
        case 5:  # mixed magnitudes
            matrix = rng.integers(-9, 10, shape) * 10.0 ** rng.choice([0, 0, 4, 9], shape)
        case 6:  # points, some of them duplicates
            matrix, step = distances(rng.integers(0, 5, (n, 2))) - 2 * signed, 0.0
        case 7:
            matrix, step = rng.integers(-500, 500, shape) / 100, 0.01
        case 8:  # huge weights that stand for "never"
            matrix = np.where(rng.random(shape) < 0.1, 1e14, rng.integers(-9, 10, shape))
        case 9:  # points, one of them far out
            points = rng.random((n, 2))
            points[0] = 30
            matrix, step = distances(points) - 0.4 * signed, 0.0
        case _:
            matrix = rng.integers(-100, 100, shape) * 1.0
    matrix = np.triu(matrix if signed else np.abs(matrix), 1)
    factor = rng.choice([1, 1, 1e-9, 1e9])
    return (matrix + matrix.T) * factor, step * factor


def seminar_variant(rng, n):
    """CPP, CPPMIN, equipartition, k-equipartition, or bounds on both sides."""
    s, k = int(rng.integers(2, 5)), int(rng.integers(2, 5))
    return [
        {},
        {"min_size": s},
        {"n_clusters": 2, "balanced": True},
        {"n_clusters": k, "balanced": True},
        {"min_size": s - 1, "max_size": s + int(rng.integers(2))},
    ][rng.integers(5)]


def random_rules(rng, n):
    """Any mix of the constraints. Some are infeasible."""
    rules, rate = {}, rng.choice([0.0, 0.15, 0.3, 0.3])

    def sometimes():
        return rng.random() < rate

    def pairs(most):
        return [rng.choice(n, 2, replace=False).tolist() for _ in range(rng.integers(1, most + 1))]

    weights = np.ones(n, int)
    if sometimes():
        rules["item_weights"] = (weights := rng.integers(1, 4, n)).tolist()
    if sometimes():
        rules["min_size"] = int(rng.integers(2, 5))
    if sometimes():
        rules["max_size"] = int(rng.integers(2, 8))
    if sometimes():
        rules |= {"n_clusters": int(rng.integers(1, 5)), "balanced": bool(rng.random() < 0.4)}
    elif sometimes():
        sizes = np.bincount(rng.integers(0, 2 + n // 5, n), weights)
        rules["sizes"] = [int(size) for size in sizes if size]
    if sometimes():
        rules["max_clusters"] = int(rng.integers(2, 5))
    if n > 1 and sometimes():
        rules["must_link"] = pairs(3)
    if n > 1 and sometimes():
        rules["cannot_link"] = pairs(n)
    return rules


def random_problem(seed, sizes=(2, 8), rules=random_rules, criteria=("clique",), worst=0.0):
    """A matrix, its step, and options."""
    rng = np.random.default_rng(seed)
    n, criterion = int(max(rng.integers(sizes[0], sizes[1] + 1, 2))), str(rng.choice(criteria))
    signed = criterion in ("clique", "cut", "normalized-cut") and rng.random() < 0.6
    matrix, step = random_weights(rng, n, signed)
    options = {"criterion": criterion, **rules(rng, n)}
    if criterion == "clique":
        options["maximize"] = bool(rng.random() < 0.4)
        if rng.random() < 0.15:
            options["threshold"] = float(matrix[0, 1])
    if rng.random() < worst:
        options["aggregate"] = "worst"
    return matrix, step * (criterion not in ("k-means", "variance", "normalized-cut")), options


def check(result, matrix, step, options, optimum):
    """Whatever the result claims must be true."""
    if optimum is None:
        assert result.status in ("infeasible", "unknown")
        return
    assert result.status != "infeasible"
    power = 2 if options.get("criterion") in ("k-means", "variance") else 1
    weights = np.abs(matrix - options.get("threshold", 0))[np.triu_indices(len(matrix), 1)]
    scale = max(abs(optimum), weights.max(initial=0) ** power)
    tolerance = step / 2 if step else 1e-7 * scale
    # Past the limits that docs/reference.md states, doubles cannot count the steps.
    digits = 1e13 if step >= 1 else 1e10
    if step and (
        abs(optimum) > 2**50 * step or min(weights[weights > 0], default=0) > digits * step
    ):
        tolerance = max(tolerance, 1e-7 * abs(optimum))
    for bounds in (*result.history, result):
        assert bounds.lower_bound - tolerance <= optimum <= bounds.upper_bound + tolerance
    if result.status != "unknown":
        assert brute_force.is_valid(result.clusters, options)
        value = brute_force.scorer(matrix, options)(result.clusters)
        assert abs(value - result.objective) <= 1e-12 * scale + 1e-12 * abs(value)
    if result.status == "optimal":
        assert abs(result.objective - optimum) <= tolerance
        assert result.gap == 0


@contextmanager
def stopping_at_poll(last):
    """Interrupt every search at its Nth look at the budget."""
    polls, remains = count(), Budget.remains

    def counted(budget):
        budget.interrupted |= next(polls) >= last
        return remains(budget)

    with mock.patch.object(Budget, "remains", counted):
        yield


@contextmanager
def without_local_search():
    """Local search finds the optimum of a small problem, which would hide a bound that is false."""
    from cpp_solver.heuristics.local_search import LocalSearch

    with mock.patch.multiple(
        LocalSearch, improve=mock.DEFAULT, complete=mock.DEFAULT, persist=mock.DEFAULT
    ):
        yield
