"""Local search for the sum of squares: Hartigan's moves, restarted by relocating one centre."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, kernel
from cpp_solver.model.run import Run
from cpp_solver.model.support import NUMBER, SUM, Support

# Relocations for each unit of effort.
RELOCATIONS = 16
# The walk accepts a partition that is worse than the best by up to this share of one cluster's
# average cost. That lets it cross between optima that differ in several centres.
DETOUR = 0.15
# A move must gain this share of what is at stake, so that rounding cannot make it cycle.
LEAST_GAIN = 1e-10
# Hartigan's moves settle in a few dozen sweeps. More are a sign of noise among equal points.
MAX_SWEEPS = 200
MAX_EFFORT = 1024


class Centroids(NamedTuple):
    labels: Ints
    centers: Floats
    counts: Ints
    changed: Ints  # the visit at which each cluster last changed


SUPPORT = Support(
    SUM | NUMBER, when=lambda problem: problem.is_k_means and problem.points is not None
)


def attempts(run: Run) -> Iterator[float]:
    for attempt in count():
        improve(run, min(2**attempt, MAX_EFFORT))
        yield run.upper


def improve(run: Run, effort: int) -> None:
    """Walk on from the best partition."""
    problem = run.problem
    assert problem.points is not None
    k = min(problem.rules.max_clusters, problem.n)  # splitting a cluster never costs more
    start = np.zeros(problem.n, np.int64) if run.labels is None else run.labels
    for labels in better_partitions(problem.points, start, k, effort, run.rng, run.goes_on):
        run.offer(labels)


def better_partitions(
    points: Floats,
    start: Ints,
    k: int,
    effort: int,
    rng: np.random.Generator,
    goes_on: Callable[[], bool],
) -> Iterator[Ints]:
    """Yield ever better partitions into k clusters, from a start that has at most k."""
    if k in (1, len(points)):
        yield np.arange(len(points)) % k
        return
    points, labels = np.ascontiguousarray(points - points.mean(axis=0)), start.astype(np.int64)
    squares = _squares(points, _clusters(points, labels, k))
    for cluster in range(int(labels.max()) + 1, k):  # open more at far points, as k-means++ does
        if goes_on():
            _attract(points, labels, squares, cluster, _far_point(squares, rng))
    labels, squares = _descend(points, labels, k, goes_on)
    yield labels
    best = squares.sum()
    for _ in range(effort * RELOCATIONS):
        if not goes_on() or best == 0:
            return
        trial = labels.copy()
        _relocate(points, trial, k, int(rng.integers(k)), _far_point(squares, rng))
        trial, trial_squares = _descend(points, trial, k, goes_on)
        cost = trial_squares.sum()
        if cost < best * (1 + DETOUR / k):
            labels, squares = trial, trial_squares
        if cost < best * (1 - LEAST_GAIN):
            best = cost
            yield labels


def _far_point(squares: Floats, rng: np.random.Generator) -> int:
    """Draw a point in proportion to its squared distance from its centre."""
    running = np.cumsum(squares)
    return int(np.searchsorted(running, rng.random() * running[-1]))


def _descend(
    points: Floats, labels: Ints, k: int, goes_on: Callable[[], bool]
) -> tuple[Ints, Floats]:
    """A local optimum with no empty cluster, and each point's squared distance to its centre."""
    clusters = _clusters(points, labels, k)
    empty = np.flatnonzero(clusters.counts == 0)
    if len(empty):
        spare = np.delete(np.arange(len(labels)), np.unique(labels, return_index=True)[1])
        labels[spare[: len(empty)]] = empty
        clusters = _clusters(points, labels, k)
    visit = 0
    while visit >= 0 and goes_on():
        visit = _move_points(points, clusters, visit, WORK_PER_POLL)
    return labels, _squares(points, clusters)


def _clusters(points: Floats, labels: Ints, k: int) -> Centroids:
    return Centroids(labels, *_means(points, labels, k), np.zeros(k, np.int64))


def _squares(points: Floats, clusters: Centroids) -> Floats:
    offsets = points - clusters.centers[clusters.labels]
    return np.einsum("ij,ij->i", offsets, offsets)


@inner_part
def _squared_distance(points: Floats, item: int, centers: Floats, cluster: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[item, axis] - centers[cluster, axis]) ** 2
    return total


@kernel
def _means(points: Floats, labels: Ints, k: int) -> tuple[Floats, Ints]:
    centers, counts = np.zeros((k, points.shape[1]), np.float64), np.zeros(k, np.int64)
    for item, cluster in enumerate(labels):
        _shift(points, item, centers, counts, cluster, 1)
    return centers, counts


@inner_part
def _shift(
    points: Floats, item: int, centers: Floats, counts: Ints, cluster: int, sign: int
) -> None:
    """Add the point to the cluster's mean and count, or take it out."""
    counts[cluster] += sign
    pull = sign / counts[cluster]
    for axis in range(points.shape[1]):
        centers[cluster, axis] += pull * (points[item, axis] - centers[cluster, axis])


@inner_kernel
def _attract(points: Floats, labels: Ints, squares: Floats, cluster: int, site: int) -> None:
    """Give the cluster every point that is nearer to `site` than to its own centre."""
    for item in range(len(labels)):
        distance = _squared_distance(points, item, points, site)
        if distance < squares[item]:
            labels[item], squares[item] = cluster, distance


@kernel
def _relocate(points: Floats, labels: Ints, k: int, cluster: int, site: int) -> None:
    """Hand the cluster's points to the nearest other centres, and reopen it at `site`."""
    centers, _ = _means(points, labels, k)
    squares = np.empty(len(labels), np.float64)
    for item, own in enumerate(labels):
        squares[item] = np.inf
        for other in range(k) if own == cluster else range(own, own + 1):
            distance = _squared_distance(points, item, centers, other)
            if other != cluster and distance < squares[item]:
                labels[item], squares[item] = other, distance
    _attract(points, labels, squares, cluster, site)


@inner_kernel
def _move_points(points: Floats, clusters: Centroids, visit: int, work: int) -> int:
    """Visit the points in turn and move each to where it costs least, with the means updated.

    Returns the visit to resume from, or -1 when a whole sweep has moved nothing. A point is not
    compared with a cluster again unless that one, or its own, has changed since its last visit.
    """
    labels, centers, counts, changed = clusters
    n, last_move = len(labels), 0
    for cluster in range(len(counts)):
        last_move = max(last_move, changed[cluster])
    while visit - last_move <= n and visit < MAX_SWEEPS * n:
        if work <= 0:
            return visit
        work -= centers.size
        item = visit % n
        own = target = labels[item]
        if counts[own] > 1:
            least = _squared_distance(points, item, centers, own) * (1 - LEAST_GAIN)
            least *= counts[own] / (counts[own] - 1)
            for other in range(len(counts)):
                if other != own and max(changed[own], changed[other]) > visit - n:
                    squares = _squared_distance(points, item, centers, other) * counts[other]
                    if squares < least * (counts[other] + 1):
                        target, least = other, squares / (counts[other] + 1)
        if target != own:
            _shift(points, item, centers, counts, own, -1)
            _shift(points, item, centers, counts, target, 1)
            labels[item] = target
            changed[own] = changed[target] = last_move = visit
        visit += 1
    return -1
