"""Find the points behind a matrix of squared distances, if there are any."""

import numpy as np

from cpp_solver.core.arrays import Floats

MAX_ITEMS = 3000
MAX_DIMENSIONS = 40  # past this, pricing by centres does not pay
MISFIT = 1e-13  # of the largest weight: rounding, far below any tolerance


def embed(squares: Floats) -> Floats | None:
    """Take the first item as the origin, and give each new axis to the item least explained."""
    n, misfit = len(squares), MISFIT * squares.max()
    if n > MAX_ITEMS:
        return None
    points, unexplained = np.zeros((n, 0)), squares[0].copy()
    while unexplained.max() > misfit and points.shape[1] < MAX_DIMENSIONS:
        far = unexplained.argmax()
        products = (squares[0] + squares[0, far] - squares[far]) / 2 - points @ points[far]
        points = np.column_stack((points, products / np.sqrt(unexplained[far])))
        unexplained -= points[:, -1] ** 2
    points -= points.mean(axis=0)
    lengths = np.square(points).sum(axis=1)
    fitted = lengths[:, None] + lengths - 2 * points @ points.T
    return points if points.size and np.abs(fitted - squares).max() <= 10 * misfit else None
