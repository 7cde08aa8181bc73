"""Seeded random problems."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.techniques import switched_off

CRITERIA = (
    "clique", "p-median", "radius", "diameter", "k-means", "variance", "split", "cut",
    "normalized-cut", "dispersion",
)  # fmt: skip


def distances(points):
    return np.sqrt(np.square(points[:, None] - points).sum(axis=2))


def planar(n, seed=None):
    return np.rint(1000 * distances(np.random.default_rng(seed or n).random((n, 2))))


def random_weights(rng, n, signed):
    """A matrix, and the step of which its weights are multiples, if any."""
    shape, step = (n, n), 1.0
    match rng.integers(15):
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
        case 10:  # real weights beside a few big-Ms, of either sign
            big = rng.choice([-1, 1], shape) * 10.0 ** rng.choice([6, 9, 12, 20])
            matrix, step = np.where(rng.random(shape) < 1.5 / n, big, rng.normal(size=shape)), 0.0
        case 11:  # far outliers
            points = rng.random((n, 2))
            points[: rng.integers(1, 3), 0] += 10.0 ** rng.integers(4, 13)
            matrix, step = distances(rng.permutation(points)) - 0.4 * signed, 0.0
        case 12:  # real weights on a large offset
            matrix, step = 10.0 ** rng.integers(3, 13) + rng.normal(size=shape), 0.0
        case 13:  # whole numbers past the limits of exactness
            matrix = 10.0 ** rng.integers(13, 16) + rng.integers(-9, 10, shape)
        case _:
            matrix = rng.integers(-100, 100, shape) * 1.0
    matrix = np.triu(matrix if signed else np.abs(matrix), 1)
    factor = (
        rng.choice([1, 1, 1e-9, 1e9])
        if step and matrix.max() < 1e12
        else 2.0 ** rng.choice([0, 0, -30, 0 if step else 30])
    )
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
        rules |= {"item_weights": (weights := rng.integers(1, 4, n)).tolist(), "min_size": 1}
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
    if criterion == "k-means" and rng.random() < 0.25:
        options["maximize"] = True
    if criterion == "dispersion":
        options["min_size"] = max(
            options.get("min_size", 1), max(options.get("item_weights", [1])) + 1
        )
    if rng.random() < worst:
        options["aggregate"] = "worst"
    return matrix, step * (criterion not in ("k-means", "variance", "normalized-cut")), options


@contextmanager
def stopping_at_poll(last):
    """Interrupt every search at its Nth look at the budget."""
    polls, remains = count(), Budget.remains

    def counted(budget):
        budget.interrupted |= next(polls) >= last
        return remains(budget)

    with mock.patch.object(Budget, "remains", counted):
        yield


def without_local_search():
    """Local search finds the optimum of a small problem, which would hide a bound that is false."""
    return switched_off(["local search"])
