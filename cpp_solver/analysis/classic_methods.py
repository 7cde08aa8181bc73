"""The classic heuristics: linkages, k-means and fuzzy c-means, with their starts."""

from functools import partial
from itertools import count

import numpy as np

from cpp_solver.core.arrays import Floats, Ints

# --------------------------------------------------------------------------------------------------
# Agglomerative and divisive clustering.


def merge_tree(points_or_condensed: Floats, linkage: str) -> Floats:
    """SciPy's linkage matrix: a row for each merge, with both parts, its height and its size."""
    from scipy.cluster import hierarchy

    return hierarchy.linkage(points_or_condensed, linkage)


def cut_tree(tree: Floats, k: int) -> Ints:
    """Undo the last k - 1 merges. Cutting at a height would miss k where heights tie or fall."""
    n = len(tree) + 1
    top = np.arange(2 * n - 1)
    top[tree[: n - k, :2].astype(np.int64)] = np.arange(n, 2 * n - k)[:, None]
    while (top[top] != top).any():  # each pass doubles the reach of the pointers
        top = top[top]
    return np.unique(top[:n], return_inverse=True)[1]


def widest_gap(tree: Floats) -> int:
    """The number of clusters that lasts over the longest stretch of heights."""
    return len(tree) - int(np.diff(tree[:, 2]).argmax()) if len(tree) > 1 else len(tree) + 1


def bisecting(points: Floats, k: int, restarts: int, seed: int) -> Ints:
    """Split the cluster with the largest sum of squares by 2-means, until there are k."""
    from sklearn.cluster import BisectingKMeans

    return BisectingKMeans(k, n_init=restarts, random_state=seed).fit(points).labels_


# --------------------------------------------------------------------------------------------------
# The first centres of k-means and its relatives.

HIERARCHY_SAMPLE = 1000  # a hierarchy costs n², so a sample stands in for more points


def first_centers(
    start: str, points: Floats, k: int, random_state: np.random.RandomState
) -> Floats:
    """The signature after `start` is the one that scikit-learn's `init` calls."""
    if start == "k-means++":
        from sklearn.cluster import kmeans_plusplus

        return kmeans_plusplus(points, k, random_state=random_state)[0]
    if start == "farthest-first":
        return _farthest_first(points, k, random_state)
    if start == "hierarchical":
        if len(points) > (sample := max(HIERARCHY_SAMPLE, k)):
            points = points[random_state.choice(len(points), sample, replace=False)]
        return means(points, cut_tree(merge_tree(points, "ward"), k))
    return points[random_state.choice(len(points), k, replace=False)]


def means(points: Floats, labels: Ints, demand: Floats | None = None) -> Floats:
    """In a cluster with no demand at all, every point counts alike."""
    if demand is not None:
        demand = np.where(np.bincount(labels, demand)[labels] > 0, demand, 1.0)
        points = points * demand[:, None]
    sums = np.stack([np.bincount(labels, column) for column in points.T], axis=1)
    return sums / np.bincount(labels, demand)[:, None]


def _farthest_first(points: Floats, k: int, rng: np.random.RandomState) -> Floats:
    """A random point, then each time the point farthest from those chosen."""
    from scipy.spatial.distance import cdist

    chosen = [int(rng.randint(len(points)))]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < k:
        nearest = np.minimum(nearest, cdist(points[chosen[-1:]], points, "sqeuclidean")[0])
        chosen.append(int(nearest.argmax()))
    return points[chosen]


# --------------------------------------------------------------------------------------------------
# Lloyd's k-means, and its form for directions: cosine, or spherical, k-means.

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


# --------------------------------------------------------------------------------------------------
# Fuzzy c-means (Bezdek): every item belongs to every cluster to some degree.

STALL = 1e-7  # a round that gains less than this share of the error is the last
TINY = np.finfo(float).tiny


def c_means(
    points: Floats, k: int, start: str, restarts: int, seed: int, fuzziness: float
) -> Floats:
    """The memberships u, a row an item, with the least sum of u^fuzziness · distance² found."""
    rng = np.random.RandomState(seed)
    runs = (
        _alternate(points, first_centers(start, points, k, rng), fuzziness) for _ in range(restarts)
    )
    return min(runs, key=lambda run: run[0])[1].T


def _alternate(points: Floats, centers: Floats, fuzziness: float) -> tuple[float, Floats]:
    from scipy.spatial.distance import cdist

    error = np.inf
    for _ in range(MAX_ROUNDS):
        squares = np.maximum(cdist(centers, points, "sqeuclidean"), TINY)
        # Dividing by the least distance keeps the power from overflowing.
        memberships = (squares.min(axis=0) / squares) ** (1 / (fuzziness - 1))
        memberships /= memberships.sum(axis=0)
        pull = memberships**fuzziness
        before, error = error, float((pull * squares).sum())
        if before - error <= STALL * error:
            break
        centers = pull @ points / np.maximum(pull.sum(axis=1, keepdims=True), TINY)
    return error, memberships
