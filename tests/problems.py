"""Seeded random problems."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

import numpy as np

from cpp_solver.core.budget import Budget
from tests.switches import switched_off

CRITERIA = (
    "clique", "p-median", "radius", "diameter", "k-means", "variance", "split", "cut",
    "normalized-cut", "dispersion",
)  # fmt: skip
DIVIDING = ("k-means", "variance", "normalized-cut")  # so their values have no step


def distances(points):
    return np.sqrt(np.square(points[:, None] - points).sum(axis=2))


def planar(n, seed=None):
    return np.rint(1000 * distances(np.random.default_rng(seed or n).random((n, 2))))


def signed(n, seed=0):
    upper = np.triu(np.random.default_rng(seed).integers(-9, 10, (n, n)), 1)
    return upper + upper.T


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


def roster_rules(rng, n):
    """Rules on columns and named clusters. Most are drawn around a partition that meets them."""
    planted = np.unique(rng.integers(0, rng.integers(2, 3 + n // 4), n), return_inverse=True)[1]
    k, rules, rate = int(planted.max()) + 1, {}, rng.choice([0.2, 0.4])
    if rng.random() < 0.25:
        rules = random_rules(rng, n)

    def sometimes():
        return rng.random() < rate

    def around(totals, step):
        least, most = (end + sign * step * int(rng.integers(3)) for end, sign in totals)
        return [(least, most), (None, most), (least, None)][rng.integers(3)]

    def ends(amounts):
        totals = np.bincount(planted, amounts)
        return (int(totals.min()), -1), (int(totals.max()), 1)

    if sometimes() and not rules:
        weights = rng.integers(1, 5, n) * (scale := int(rng.choice([1, 9, 10**6, 10**9])))
        weights += rng.integers(0, scale, n)
        rules = {"item_weights": weights.tolist(), "max_size": ends(weights)[1][0] + scale}
    sizes = np.bincount(planted, rules.get("item_weights")).astype(int).tolist()
    if rng.random() < 0.5 and rules.keys() <= {"item_weights", "max_size"}:
        rules |= [
            {"n_clusters": k},
            {"n_clusters": k, "balanced": "item_weights" not in rules},
            {"max_clusters": k + 1},
            {"sizes": sizes},
        ][rng.integers(4)]
    columns = {
        "sex": rng.permutation(np.resize(["F", "M"], n)).tolist(),
        "band": [("a", "b", "b", "c", None)[at] for at in rng.integers(5, size=n)],
    }
    if spread := [title for title in columns if sometimes()]:
        rules["spread"] = spread
    if sometimes():
        rules["limits"] = {"sex=F": around(ends(np.array(columns["sex"]) == "F"), 1)}
    if sometimes():
        amounts = rng.integers(rng.choice([0, -9]), 10, n) * int(rng.choice([1, 10**8]))
        amounts, unit = amounts + rng.integers(0, 3, n), int(rng.choice([1, 10, 1000]))
        columns["kg"] = (amounts / unit).tolist()
        limit = tuple(end and end / unit for end in around(ends(amounts), 1))
        rules["limits"] = rules.get("limits", {}) | {"kg": limit}
    if sometimes():
        columns["avoid"], rules["apart"] = naming_column(rng, n, 1.5 / n), ["avoid"]
    if sometimes():
        rules["grant_one"] = True
    if sometimes():
        rooms = {}
        for label, size in enumerate([*sizes, *sizes[: rng.integers(2)]][:4]):
            least = max(0, size - int(rng.integers(3))) * int(label < k and rng.random() < 0.7)
            rooms[f"room {label}"] = least, [size, size + 1, max(sizes), None][rng.integers(4)]
        rules["named_clusters"], items = rooms, rng.permutation(n)[: rng.integers(4)].tolist()
        rules["pinned"] = {i: f"room {(planted[i] + sometimes()) % len(rooms)}" for i in items}
        if sometimes():
            rules["balanced"] = True
    return rules | {"attributes": columns}


def naming_column(rng, n, share):
    others = (np.arange(n) + rng.integers(1, n, n)) % n
    return [str(other) if rng.random() < share else None for other in others]


def with_wishes(rng, options):
    """A roster's options with wishes for weights, and the matrix that those make."""
    n = len(options["attributes"]["sex"])
    friends = {f"friend {i}": naming_column(rng, n, 0.8) for i in range(rng.integers(1, 4))}
    wished = np.zeros((n, n))
    for column in friends.values():
        for item, cell in enumerate(column):
            wished[item, int(cell or item)] = cell is not None
    rules = {key: options[key] for key in options.keys() - {"criterion", "maximize", "threshold"}}
    roster = {"wishes": list(friends), "attributes": options["attributes"] | friends}
    return wished + wished.T, rules | roster | {"grant_one": bool(rng.random() < 0.6)}


def random_siting(rng, n, criterion):
    siting = {}
    if criterion in ("p-median", "k-means") and rng.random() < 0.6:
        demand = rng.integers(0, 5, n) / rng.choice([1, 1, 8]) + (np.arange(n) == rng.integers(n))
        siting["demand"] = demand.tolist()
    if criterion in ("p-median", "radius") and rng.random() < 0.5:
        siting["candidates"] = rng.permutation(n)[: rng.integers(n // 3, n) + 1].tolist()
    if criterion in ("p-median", "radius") and rng.random() < 0.4:
        siting["fixed_centers"] = rng.permutation(n)[: rng.integers(1, 3)].tolist()
    return siting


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
    return matrix, step * (criterion not in DIVIDING), options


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
