"""Find the points behind a matrix of squared distances, if there are any."""

from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.tolerances import VALUE_NOISE
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import RULES, SUM, Support
from cpp_solver.presolve.step import PresolveStep

MAX_DIMENSIONS = 40  # past this, pricing by centres does not pay
MISFIT = 1e-13  # of the largest weight: no more than rounding


def embed(squares: Floats) -> Floats | None:
    """Take the first item as the origin, and give each new axis to the item least explained."""
    allowed = MISFIT * squares.max()
    points, unexplained = np.zeros((len(squares), 0)), squares[0].copy()
    while unexplained.max() > allowed and points.shape[1] < MAX_DIMENSIONS:
        far = unexplained.argmax()
        products = (squares[0] + squares[0, far] - squares[far]) / 2 - points @ points[far]
        points = np.column_stack((points, products / np.sqrt(unexplained[far])))
        unexplained -= points[:, -1] ** 2
    fits = unexplained.max() <= allowed and misfit(points, squares) <= 10 * allowed
    return points if fits else None


def squared_distances(points: Floats, rows: slice = slice(None)) -> Floats:
    squares = np.zeros((len(points[rows]), len(points)))
    for axis in points.T:
        squares += np.subtract.outer(axis[rows], axis) ** 2
    return squares


def misfit(points: Floats, squares: Floats) -> float:
    blocks = row_blocks(len(points))
    return max(
        float(np.abs(squared_distances(points, rows) - squares[rows]).max()) for rows in blocks
    )


def _apply(run: Run) -> Run:
    problem = run.problem
    if (points := embed(problem.weights)) is None or not points.size:
        return run
    hidden = problem.n * misfit(points, problem.weights) / VALUE_NOISE / 2
    return equivalent(run, replace(problem, points=points), hidden=hidden)


def _serves(problem: Problem) -> bool:
    return problem.is_k_means and problem.points is None and not problem.has_huge_weights


EMBEDDING = PresolveStep(
    "embedding",
    Support(SUM | RULES, when=_serves),
    _apply,
)
