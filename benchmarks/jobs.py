"""The instances. Every one is shuffled, so that nothing depends on the order of its items."""

import csv
from itertools import product
from typing import NamedTuple

import numpy as np

import cpp_solver as cpp
from benchmarks import peers
from benchmarks.measuring import Call
from cpp_solver.criteria import CRITERION_NAMES

CLIQUE_PEERS = (peers.lazy_highs, peers.cp_sat, peers.highs, peers.scip, peers.cbc)


class Job(NamedTuple):
    name: str
    data: object
    options: dict
    known: float | None = None  # the published optimum, or best known value
    peers: tuple = ()  # pairs of a call and its warm-up


def shuffled(matrix, seed):
    order = np.random.default_rng(seed).permutation(len(matrix))
    return matrix[np.ix_(order, order)]


def planar(n, seed=None):
    points = np.random.default_rng(seed or n).random((n, 2))
    return np.rint(1000 * np.sqrt(np.square(points[:, None] - points).sum(axis=2)))


def with_peers(functions, data, small, **options):
    return tuple((Call(peer, data, options), Call(peer, small, options)) for peer in functions)


def values(folder):
    with open(folder / "values.csv") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def cplib(folder, names, seed, compared=False, **options):
    rows = values(folder / "cplib")
    for name in names:
        matrix = shuffled(cpp.read(folder / "cplib" / f"{name}.txt").matrix, seed)
        rivals = with_peers(CLIQUE_PEERS, -matrix, planar(8) - 400) if compared else ()
        known = float(rows[name]["best_known"])
        yield Job(name, matrix, {"maximize": True, **options}, known, rivals)


def of_class(folder, wanted):
    return [name for name, row in values(folder / "cplib").items() if row["class"] == wanted]


def easy(folder, seed):
    return cplib(folder, of_class(folder, "easy"), seed, compared=True)


def non_trivial(folder, seed):
    return cplib(folder, of_class(folder, "non-trivial"), seed)


def challenging(folder, seed):
    names = ("corr60-2", "neg-c-00", "neg-c-20", "ce50-40", "CPn35-1", "CPn45-1", "lecturers")
    return cplib(folder, names, seed, time_limit=600)


def unproved(folder, seed):
    rows = values(folder / "cplib").items()
    names = [name for name, row in rows if row["proved"] == "no" and row["family"] != "Random"]
    return cplib(folder, names, seed, time_limit=600)


def planar_peers(folder, seed):
    for n, s, known in ((21, 4, 7871), (30, 4, 7665), (41, 4, 9747), (50, 7, 28242)):
        matrix = shuffled(planar(n), seed)
        order = (peers.cp_sat, peers.highs, peers.scip, peers.cbc, peers.lazy_highs)
        rivals = with_peers(order, matrix, planar(8), min_size=s)
        yield Job(f"planar {n}/{s}", matrix, {"min_size": s}, known, rivals)


def sizes(folder, seed):
    for n, s in ((101, 2), (101, 3), (101, 4), (101, 5), (101, 6), (71, 7), (202, 3), (202, 4)):
        for points in range(n, n + 10):
            options = {"min_size": s, "time_limit": 120 if s == 7 else 60}
            yield Job(f"planar {n}/{s}", shuffled(planar(n, points), seed), options)
    for n, k in ((32, 8), (60, 10), (40, 2)):
        for points in range(n, n + 10):
            options = {"n_clusters": k, "balanced": True}
            yield Job(f"planar {n} in {k}", shuffled(planar(n, points), seed), options)


def records(n, rng):
    """Scored pairs, three for each record, in components of up to 30."""
    import pandas as pd

    first, second, entity, top = [], [], np.empty(n, int), 0
    while top < n:
        size = min(n - top, int(rng.integers(2, 31)))
        entity[top : top + size] = rng.integers(0, 1 + size // 5, size)
        i, j = np.triu_indices(size, 1)
        odds = np.where(entity[top + i] == entity[top + j], 6, 1) * rng.random(len(i))
        chosen = np.argsort(-odds)[: round(3.1 * size)]
        first.append(top + i[chosen])
        second.append(top + j[chosen])
        top += size
    first, second = np.concatenate(first), np.concatenate(second)
    score = np.where(entity[first] == entity[second], 0.75, 0.35) + rng.normal(0, 0.18, len(first))
    name = rng.permutation(n)
    return pd.DataFrame({"a": name[first], "b": name[second], "score": score.clip(0, 1)})


def large(folder, seed):
    yield Job("planar 1001/5", shuffled(planar(1001), seed), {"min_size": 5, "time_limit": 30})
    rng = np.random.default_rng(seed)
    for n in (5000, 10_000):
        options = {"metric": "euclidean", "min_size": 3, "time_limit": 10}
        yield Job(f"{n:,} points, s = 3", rng.random((n, 2)), options)
    pairs = records(100_000, rng)
    for missing in (0.0, "forbid"):
        options = {"maximize": True, "threshold": 0.5, "missing": missing}
        yield Job(f"100,000 records, {len(pairs):,} pairs, missing {missing}", pairs, options)


def _iris():
    from sklearn.datasets import load_iris

    return load_iris().data


def coordinates(folder, name):
    lines = (folder / "tsplib" / f"{name}.tsp").read_text().splitlines()
    return np.array([line.split()[1:] for line in lines if line.strip()[:1].isdigit()], float)


def k_means(folder, seed):
    iris = (
        "152.347952 78.851441 57.228473 46.446182 39.039987 34.29823 29.988944 27.786092 25.834055"
    )
    ruspini = "89337.8321 51063.475 12881.0512 10126.7198 8575.4069 "
    ruspini += "7126.1985 6149.639 5181.6518 4446.2821"
    for name, points, known in (
        ("Iris", _iris(), dict(enumerate(map(float, iris.split()), 2))),
        (
            "Ruspini",
            np.loadtxt(folder / "points" / "ruspini.csv", delimiter=",", skiprows=1),
            dict(enumerate(map(float, ruspini.split()), 2)),
        ),
        ("ch150", coordinates(folder, "ch150"), dict.fromkeys((2, 3))),
        ("pr299", coordinates(folder, "pr299"), dict.fromkeys((2, 4, 10))),
    ):
        points = np.random.default_rng(seed).permutation(points)
        for k, value in known.items():
            options = {"metric": "euclidean", "criterion": "k-means", "n_clusters": k}
            yield Job(f"{name}, k = {k}", points, options, value)


def _location(folder, seed, column, peer, **options):
    for name, row in values(folder / "orlib").items():
        dataset = cpp.read(folder / "orlib" / f"{name}.txt", layout="orlib")
        matrix, k = shuffled(dataset.matrix, seed), dataset.n_clusters
        rivals = (
            (Call(peer, matrix, {"n_clusters": k}), Call(peer, planar(8), {"n_clusters": 2})),
        )
        yield Job(name, matrix, {"n_clusters": k, **options}, float(row[column]), rivals)


def p_median(folder, seed):
    return _location(folder, seed, "p_median", peers.highs_p_median, criterion="p-median")


def p_center(folder, seed):
    options = {"criterion": "radius", "aggregate": "worst"}
    return _location(folder, seed, "p_center", peers.highs_p_center, **options)


def bottleneck(folder, seed):
    rng = np.random.default_rng(seed)
    for name, points, criterion, k, known in (
        ("Iris", rng.permutation(_iris()), "diameter", 3, 2.5845696),
        ("2,000 points", rng.random((2000, 2)), "diameter", 5, None),
        ("5,000 points", rng.random((5000, 2)), "split", 5, None),
    ):
        options = {"metric": "euclidean", "criterion": criterion, "aggregate": "worst"}
        yield Job(
            f"{name}, worst {criterion}, k = {k}", points, {**options, "n_clusters": k}, known
        )


REACH = {
    ("clique", "sum"): 120,
    ("p-median", "sum"): 5000,
    ("radius", "worst"): 5000,
    ("diameter", "worst"): 5000,
    ("k-means", "sum"): 300,
    ("variance", "sum"): 60,
    ("radius", "sum"): 300,
    ("diameter", "sum"): 300,
    ("split", "sum"): 100,
    ("split", "worst"): 10_000,
    ("cut", "sum"): 120,
    ("normalized-cut", "sum"): 200,
}


def criteria(folder, seed):
    """Every objective on random points in the plane, in five clusters."""
    for criterion, aggregate in product(CRITERION_NAMES, ("sum", "worst")):
        n = REACH.get((criterion, aggregate), 40)
        options = {"metric": "euclidean", "criterion": criterion, "aggregate": aggregate}
        options |= {"min_size": 2} if criterion == "dispersion" else {}
        points = np.random.default_rng(seed).random((n, 2))
        yield Job(f"{criterion}, {aggregate}, n = {n:,}", points, {**options, "n_clusters": 5})


def modularity(folder, seed):
    import networkx as nx

    for name, given, known in (
        ("karate", nx.karate_club_graph(), 0.4197896),
        ("Les Misérables", nx.les_miserables_graph(), None),
        ("dolphins", nx.read_pajek(folder / "networks" / "dolphins.net"), 0.5285194),
        ("football", nx.read_pajek(folder / "networks" / "football.net"), 0.6045696),
    ):
        links = shuffled(nx.to_numpy_array(nx.Graph(given), weight=None), seed)
        graph = nx.from_numpy_array(links, edge_attr=None)
        rivals = with_peers((peers.lazy_highs_modularity, peers.igraph), graph, nx.path_graph(6))
        yield Job(name, graph, {}, known, rivals)


PROOFS = {
    suite.__name__.replace("_", "-"): suite
    for suite in (
        easy, non_trivial, challenging, unproved, planar_peers, sizes, large, k_means, p_median,
        p_center, bottleneck, criteria, modularity,
    )
}  # fmt: skip
