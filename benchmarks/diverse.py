"""Maximally diverse groups (MDGPLIB), beside the best values that Yang et al. (2022) publish."""

import statistics

import numpy as np

from benchmarks.jobs import Job, shuffled, values
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, ours, row, warm_ups

SECONDS = 20


def mdgplib(folder, seed):
    """A file has `n k ss|ds`, each group's least and greatest size, and then `i j distance`."""
    for name, published in values(folder / "mdgplib").items():
        with open(folder / "mdgplib" / f"{name}.txt") as file:
            n, k, _, *sizes = file.readline().split()
            first, second, distance = np.loadtxt(file, unpack=True)
        matrix = np.zeros((int(n), int(n)))
        matrix[first.astype(int), second.astype(int)] = distance
        bounds = [tuple(pair) for pair in np.array(sizes, int).reshape(int(k), 2).tolist()]
        rules = {"named_clusters": {f"group {at}": pair for at, pair in enumerate(bounds)}}
        if len(set(bounds)) == 1:
            rules = {"n_clusters": int(k), "min_size": bounds[0][0], "max_size": bounds[0][1]}
        options = {"maximize": True, "time_limit": SECONDS, "seed": seed, **rules}
        yield Job(name, shuffled(matrix + matrix.T, seed), options, float(published["best"]))


def diverse_groups(folder, seed, peer_limit):
    heading("instance", "published best", "ours", "shortfall", "after 1 s", "gap")
    shortfalls = []
    for job in mdgplib(folder, seed):
        result = measure(Call(ours, job.data, job.options), warm_ups(job)[:1], 2 * SECONDS).answer
        early = max((p.objective or 0 for p in result.history if p.seconds <= 1), default=0)
        shortfalls.append(1 - result.objective / job.known)
        row(
            job.name,
            f"{job.known:.1f}",
            f"{result.objective:.1f}",
            f"{shortfalls[-1]:.3%}",
            f"{1 - early / job.known:.3%}",
            f"{result.gap:.1%}",
        )
    row("mean", "", "", f"{statistics.mean(shortfalls):.3%}", "", "")


SUITES = {"mdgplib": diverse_groups}
