"""What each technique earns: the same job with and without it."""

import math

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import pdist, squareform

from benchmarks.jobs import Job, cplib, planar, records, shuffled
from benchmarks.proofs import heading, ours, row
from cpp_solver.core.budget import Budget
from tests.switches import switched_off

SLOWER = 4  # a run without a technique is stopped at so many times the usual seconds


def trials(folder, seed):
    """Jobs, each with the techniques that are meant for its kind."""

    def named(name, **options):
        return next(cplib(folder, [name], seed, **options))

    def points(n, **options):
        asked = ", ".join(f"{key} {value}" for key, value in options.items())
        return Job(f"planar {n}, {asked}", shuffled(planar(n), seed), options)

    yield named("primary-tumor"), ("dual ascent", "merging bonds")
    yield named("kat_97"), ("odd wheel cuts", "2-partition cuts")
    yield named("ce60-30"), ("column enumeration", "Gomory cuts", "strong branching")
    yield named("corr80-1"), ("dual box",)
    yield (
        points(202, min_size=4),
        ("Gomory cuts", "column enumeration", "strong branching", "dual box"),
    )
    yield points(302, min_size=4), ("diving", "exact neighbourhoods")
    yield points(30, n_clusters=3, method="branch-and-cut"), ("pigeon cuts",)
    yield named("wildcats", n_clusters=8, method="branch-and-cut"), ("forest cuts",)
    squares = {"metric": "euclidean", "criterion": "k-means", "n_clusters": 20}
    cloud = np.random.default_rng(seed).random((400, 2))
    yield Job("k-means, 400 points in 20", cloud, squares), ("entropic master",)
    yield from _presolve_trials(seed)
    yield from _solver_trials(seed)


def _presolve_trials(seed):
    rng, on_points = np.random.default_rng(seed), {"metric": "euclidean"}
    pairs = {"maximize": True, "threshold": 0.5, "missing": 0.0}
    yield Job("5,000 records", records(5000, rng), pairs), ("enumeration",)
    blocks = block_diag(*(signed(30, rng) for _ in range(6)))
    yield Job("six signed blocks of 30", blocks, {}), ("components",)
    links = [(item, item + 1) for item in range(0, 100, 2)]
    yield (
        Job("signed 100, in linked pairs", signed(100, rng), {"must_link": links}),
        ("merging links",),
    )
    halves = {"n_clusters": 2, "cannot_link": links}
    yield Job("signed 100 in two, 50 pairs apart", signed(100, rng), halves), ("two clusters",)
    yield Job("planar 100, min_size 4", planar(100), {"min_size": 4}), ("no large clusters",)
    equal = on_points | {"criterion": "variance", "sizes": [15] * 6}
    yield (
        Job("variance, 90 points in fifteens", rng.random((90, 2)), equal),
        ("criterion as clique",),
    )
    squares = {"criterion": "k-means", "n_clusters": 20}
    matrix = squareform(pdist(rng.random((200, 2))))
    yield Job("k-means on a matrix, 200 in 20", matrix, squares), ("embedding",)
    heavy = {"item_weights": rng.integers(500, 1500, 40), "min_size": 4000}
    yield Job("planar 40, heavy items", planar(40), heavy), ("counting items",)
    barred = signed(40, rng) + 1e13 * (signed(40, rng) == 10)
    yield Job("signed 40, with a big-M", barred, {}), ("huge weights",)
    offset = {"sizes": [4] * 8, "threshold": -1e12}
    yield Job("planar 32 in fours, plus 1e12", planar(32), offset), ("common part",)


def _solver_trials(seed):
    rng = np.random.default_rng(seed)

    def cloud(n, criterion, k, **options):
        asked = "".join(f", {key} {value}" for key, value in options.items())
        options |= {"metric": "euclidean", "criterion": criterion, "n_clusters": k}
        return Job(f"{criterion}, {n} points in {k}{asked}", rng.random((n, 2)), options)

    yield cloud(1000, "p-median", 50), ("swaps of centres",)
    yield cloud(150, "p-median", 10, balanced=True), ("knapsack bound", "repair of knapsacks")
    yield cloud(100, "radius", 8, aggregate="worst", balanced=True), ("branching on centres",)
    yield cloud(100, "diameter", 5, aggregate="worst", balanced=True), ("colouring with sizes",)
    yield cloud(300, "diameter", 4), ("diameter sample",)
    # These end at a gap, and not with a proof.
    yield cloud(5000, "k-means", 5, gap=0.1), ("samples",)
    yield cloud(120, "clique", 12, aggregate="worst", gap=0.15), ("mean cluster",)
    yield cloud(300, "clique", 15, gap=0.05), ("semidefinite root",)
    planted = np.arange(400) % 10
    noisy = signed(400, rng) + np.where(planted[:, None] == planted, -9, 9) * (1 - np.eye(400))
    yield Job("400 planted in 10, max_size 45", noisy, {"max_size": 45}), ("bound without rules",)


def signed(n, rng):
    upper = np.triu(rng.integers(-10, 11, (n, n)), 1)
    return 1.0 * (upper + upper.T)


def timed(job, limit, seed):
    clock = Budget(math.inf)  # it leaves out the loading of kernels
    result = ours(job.data, **job.options, time_limit=limit, seed=seed, workers=1)
    return clock.elapsed(), result


def techniques(folder, seed, peer_limit):
    heading("technique", "job", "seconds", "without it")
    for job, names in trials(folder, seed):
        timed(job, 0.2, seed)
        seconds, _ = timed(job, 60, seed)
        for name in names:
            with switched_off([name]):
                without, result = timed(job, max(1, SLOWER * seconds), seed)
            left = f", and a gap of {result.gap:.2%}" * (result.status != "optimal")
            row(name, job.name, f"{seconds:.3g}", f"{without:.3g}{left}")


SUITES = {"techniques": techniques}
