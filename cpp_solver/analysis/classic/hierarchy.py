"""Agglomerative and divisive clustering."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints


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
