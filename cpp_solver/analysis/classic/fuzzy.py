"""Fuzzy c-means (Bezdek): every item belongs to every cluster to some degree."""

import numpy as np

from cpp_solver.analysis.classic.starts import first_centers
from cpp_solver.core.arrays import Floats

MAX_ROUNDS = 300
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
