"""Lloyd's k-means, and its form for directions: cosine, or spherical, k-means."""

from functools import partial
from itertools import count

import numpy as np

from cpp_solver.analysis.classic.starts import first_centers, means
from cpp_solver.core.arrays import Floats, Ints

MAX_ROUNDS = 300
POLISHING_EFFORT, POLISHING_WORK = 4, 20_000_000


def k_means(points: Floats, k: int, start: str, restarts: int, seed: int) -> Ints:
    """The best of the restarts. Each ends when no point moves, or the centres all but stall."""
    from sklearn.cluster import KMeans

    init = start if start in ("k-means++", "random") else partial(first_centers, start)
    return KMeans(k, init=init, n_init=restarts, random_state=seed).fit(points).labels_


def polished(points: Floats, labels: Ints, seed: int) -> Ints:
    """Improve a partition by the solver's own local search, which escapes Lloyd's local optima."""
    from cpp_solver.heuristics.k_means import better_partitions

    k, rng = int(labels.max()) + 1, np.random.default_rng(seed)
    # The work is capped: a poll stands for a pass over the points, so on many, few moves are tried.
    polls, most = count(), POLISHING_WORK // (points.size * k)
    *_, best = better_partitions(
        points, labels, k, POLISHING_EFFORT, rng, lambda: next(polls) < most
    )
    return best


def sum_of_squares(points: Floats, labels: Ints) -> float:
    return float(np.square(points - means(points, labels)[labels]).sum())


def cohesion(directions: Floats, labels: Ints) -> float:
    """The sum of each unit vector's cosine with its cluster's mean."""
    return float(np.linalg.norm(means(directions, labels), axis=1) @ np.bincount(labels))


def cosine_k_means(directions: Floats, k: int, start: str, restarts: int, seed: int) -> Ints:
    """The restart with the greatest cohesion. The rows are unit vectors."""
    rng = np.random.RandomState(seed)
    runs = (_turn(directions, first_centers(start, directions, k, rng)) for _ in range(restarts))
    return max(runs, key=partial(cohesion, directions))


def _turn(directions: Floats, centers: Floats) -> Ints:
    labels = np.full(len(directions), -1)
    for _ in range(MAX_ROUNDS):
        lengths = np.linalg.norm(centers, axis=1, keepdims=True)
        cosines = directions @ (centers / np.where(lengths > 0, lengths, 1.0)).T
        before, labels = labels, cosines.argmax(axis=1)
        for empty in np.flatnonzero(np.bincount(labels, minlength=len(centers)) == 0):
            # It takes the worst-served item that another cluster can spare.
            spare = np.bincount(labels)[labels] > 1
            labels[np.where(spare, cosines.max(axis=1), np.inf).argmin()] = empty
        if (labels == before).all():
            break
        centers = means(directions, labels)
    return labels
