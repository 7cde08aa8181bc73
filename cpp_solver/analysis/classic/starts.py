"""The first centres of k-means and its relatives."""

import numpy as np

from cpp_solver.analysis.classic.hierarchy import cut_tree, merge_tree
from cpp_solver.core.arrays import Floats, Ints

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
