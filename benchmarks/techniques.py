"""What each technique earns: the same job with and without it."""

import math

import numpy as np

from benchmarks.jobs import Job, cplib, planar, shuffled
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
