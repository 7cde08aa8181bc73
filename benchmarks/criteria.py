"""Every objective under rules, on random points in the plane."""

from itertools import product

import numpy as np

from benchmarks.jobs import Job
from cpp_solver.criteria import CRITERION_NAMES

SECONDS = 30
CLUSTERS = 5
MUST_LINKS, CANNOT_LINKS = 2, 4


def _ruled(n, seed):
    """Five clusters within about a third of the mean size, and a few links."""
    rng = np.random.default_rng([n, seed])
    points = rng.random((n, 2))
    pairs = rng.permutation(n)[: 2 * (MUST_LINKS + CANNOT_LINKS)].reshape(-1, 2).tolist()
    rules = {
        "n_clusters": CLUSTERS,
        "min_size": int(0.7 * n / CLUSTERS),
        "max_size": int(1.35 * n / CLUSTERS),
        "must_link": pairs[:MUST_LINKS],
        "cannot_link": pairs[MUST_LINKS:],
    }
    for criterion, aggregate in product(CRITERION_NAMES, ("sum", "worst")):
        options = {"metric": "euclidean", "criterion": criterion, "aggregate": aggregate}
        options |= {"time_limit": SECONDS, **rules}
        yield Job(f"{criterion}, {aggregate}, n = {n}", points, options)


def criteria_under_rules(folder, seed):
    yield from _ruled(30, seed)
    yield from _ruled(50, seed)


PROOFS = {"criteria-under-rules": criteria_under_rules}
