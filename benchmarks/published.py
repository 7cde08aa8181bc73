"""Instances on which specialised solvers have published times."""

import csv

import networkx as nx
import numpy as np

import cpp_solver as cpp
from benchmarks.jobs import Job, coordinates, shuffled, values

K_MEANS_GAP = 1e-4  # at which the published times stop


def _k_means(name, points, k, seed):
    options = {"metric": "euclidean", "criterion": "k-means", "n_clusters": k}
    points = np.random.default_rng(seed).permutation(points)
    return Job(f"{name}, k = {k}", points, options | {"gap": K_MEANS_GAP, "time_limit": 600})


def k_means_tables(folder, seed):
    for name, k in (
        ("wine", 7),
        ("seeds", 3),
        ("glass", 6),
        ("ecoli", 3),
        ("wdbc", 2),
        ("wdbc", 5),
    ):
        yield _k_means(name, np.loadtxt(folder / "points" / f"{name}.csv", delimiter=","), k, seed)


def k_means_plane(folder, seed):
    with open(folder / "tsplib" / "k-means.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] in ("gr666", "u1060")]
    for row in rows:
        job = _k_means(row["name"], coordinates(folder, row["name"]), int(row["k"]), seed)
        yield job._replace(name=f"{job.name} (published: {row['published_seconds']} s)")


def max_cut(folder, seed):
    """The edges that stay inside two clusters are those that the cut misses."""
    for name, cut in (("g05_60.0", 536), ("g05_80.0", 929), ("g05_100.4", 1440)):
        first, second, weight = np.loadtxt(folder / "maxcut" / f"{name}.txt", int, skiprows=1).T
        matrix = np.zeros((second.max(),) * 2)
        matrix[first - 1, second - 1] = matrix[second - 1, first - 1] = weight
        yield Job(name, shuffled(matrix, seed), {"max_clusters": 2}, weight.sum() - cut)


def _renamed(edges, n, seed):
    graph, name = nx.empty_graph(n), np.random.default_rng(seed).permutation(n)
    graph.add_edges_from(name[np.array(edges)].tolist(), weight=1)
    return graph


def networks(folder, seed):
    limits = dict.fromkeys(("netscience_main", "USAir97", "A01_main", "s838"), 600)
    for name, seconds in (limits | {"power-grid": 60}).items():
        given = cpp.read(folder / "networks" / f"{name}.net")
        edges = [(a, b) for a, b in zip(*given.pairs[:2], strict=True) if a != b]
        graph = _renamed(edges, len(given.names), seed)
        yield Job(name, graph, {"time_limit": seconds})


def _editing(path, seed, seconds):
    """An edge is +1 and its absence -1, so the edits are the edges less the objective."""
    header, *lines = (line for line in path.read_text().splitlines() if line[:1] not in "c")
    graph = _renamed(np.loadtxt(lines, int) - 1, int(header.split()[2]), seed)
    options = {"maximize": True, "missing": -1, "time_limit": seconds}
    return Job(path.stem, nx.to_scipy_sparse_array(graph), options)


def cluster_editing(folder, seed):
    for name, row in values(folder / "pace").items():
        job = _editing(folder / "pace" / f"{name}.gr", seed, 300)
        known = int(row["edges"]) - int(row["best_known"]) if row["proved"] == "yes" else None
        yield job._replace(name="exact track", known=known)


def large_cluster_editing(folder, seed):
    return (_editing(path, seed, 60) for path in sorted((folder / "pace").glob("heur*.gr")))


PROOFS = {
    suite.__name__.replace("_", "-"): suite
    for suite in (
        k_means_tables,
        k_means_plane,
        max_cut,
        networks,
        cluster_editing,
        large_cluster_editing,
    )
}
