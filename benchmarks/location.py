"""The p-median under capacities, with depots, and on thousands of points."""

import csv

import numpy as np

from benchmarks.jobs import Job, coordinates, planar, shuffled
from benchmarks.measuring import Call
from benchmarks.peers import _add_rows, _highs, _make_integer, _run

SJC = {"SJC1": 17288.99, "SJC2": 33270.94, "SJC3a": 45335.16}  # best known, to two decimals


def highs_capacitated(distances, n_clusters, load, capacity, demand=None, candidates=None):
    """The textbook model. A site is open if it serves itself."""
    n = len(distances)
    sites = np.arange(n) if candidates is None else np.array(candidates)
    cost = distances[sites] * (1 if demand is None else demand)
    model, x = _highs(cost.ravel()), np.arange(cost.size).reshape(cost.shape)
    is_open, is_own = x[np.arange(len(sites)), sites], sites[:, None] == np.arange(n)
    _add_rows(model, x.T, 1, 1, 1)
    _add_rows(model, [is_open], 1, n_clusters, n_clusters)
    _add_rows(model, x, load - capacity * is_own, -np.inf, 0)
    _add_rows(model, np.column_stack((x[~is_own], is_open.repeat(n - 1))), [1, -1], -np.inf, 0)
    _make_integer(model, cost.size)
    values, proved = _run(model)
    return values[x].argmax(axis=0), proved


def _peer(distances, **options):
    small = {"n_clusters": 2, "load": np.ones(8), "capacity": 4}
    return (
        (Call(highs_capacitated, distances, options), Call(highs_capacitated, planar(8), small)),
    )


def _distances(points):
    return np.hypot(*(np.subtract.outer(axis, axis) for axis in points.T))


def _capacitated(name, distances, load, k, capacity, known):
    options = {"criterion": "p-median", "n_clusters": k, "item_weights": load, "max_size": capacity}
    peer = _peer(distances, n_clusters=k, load=load, capacity=capacity)
    return Job(name, distances, options, known, peer)


def capacitated(folder, seed):
    rng, folder = np.random.default_rng(seed), folder / "capacitated"
    for number in range(1, 20, 2):
        words = (folder / f"pmedcap{number}.txt").read_text().split()
        _, known, n, k, capacity = map(int, words[:5])
        rows = rng.permutation(np.array(words[5:], int).reshape(n, 4))
        distances = np.floor(_distances(rows[:, 1:3]))
        yield _capacitated(f"pmedcap{number}", distances, rows[:, 3], k, capacity, known)
    for name, known in SJC.items():
        n, k, *words = map(int, (folder / f"{name}.dat").read_text().split())
        rows = rng.permutation(np.reshape(words, (n, 4)))
        name = f"{name} (best known {known})"
        yield _capacitated(name, _distances(rows[:, :2]), rows[:, 3], k, int(rows[0, 2]), None)


def depots(folder, seed):
    """200 customers and 30 candidate depots, whose capacities leave 12% to spare."""
    rng = np.random.default_rng(seed)
    for k in (5, 8, 10, 12, 15):
        demand = rng.permutation(np.append(np.zeros(30, int), rng.integers(1, 20, 200)))
        distances, capacity = _distances(rng.random((230, 2))), int(1.12 * demand.sum() / k)
        options = {
            "n_clusters": k,
            "demand": demand,
            "candidates": np.flatnonzero(demand == 0).tolist(),
        }
        rule = {"attributes": {"load": demand}, "limits": {"load": (None, capacity)}}
        peer = _peer(distances, load=demand, capacity=capacity, **options)
        yield Job(
            f"{k} depots", distances, {"criterion": "p-median", **options, **rule}, None, peer
        )


def _tsplib(folder, seed, name):
    points = coordinates(folder, name)
    distances = shuffled(np.floor(_distances(points)), seed)
    with open(folder / "tsplib" / "p-median.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == name]
    for row in rows:
        title = f"{name}, k = {row['p']} (published: {row['published_seconds']} s)"
        options = {"criterion": "p-median", "n_clusters": int(row["p"]), "time_limit": 600}
        yield Job(title, distances, options, float(row["optimum"]))


def large_p_median(folder, seed):
    for name in ("rl1304", "pcb3038"):
        yield from _tsplib(folder, seed, name)


PROOFS = {"capacitated": capacitated, "depots": depots, "large-p-median": large_p_median}
