"""The alternating direction method of multipliers, between the spectral set and the linear rows.

The projection on the rows is not exact: it is one sweep of dual coordinate ascent (Hildreth, 1957)
from the last multipliers. Nothing here is trusted, so it may run in single precision.

Matrices are stored as lower triangles, scaled by the square roots of the masses, so that a merge
leaves the geometry as it was. `point`, `anchor` and `box_prices` have their diagonal divided by
the square root of 2 as well, which gives each stored entry the same weight in the norm.
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.relaxations.semidefinite.cone import Cone
from cpp_solver.relaxations.semidefinite.projection import SpectralProjection
from cpp_solver.relaxations.semidefinite.rows import inequalities
from cpp_solver.relaxations.semidefinite.spectrum import Matrix, symmetric

OVER_RELAXATION = 1.6
BALANCE = 0.6  # the norm of the solution, over that of the reduced costs in units of the penalty
LEAST_PENALTY = 1e-14  # of the largest cost, so that no square overflows
ROOT_TWO = 2**0.5


class Iterate(NamedTuple):
    """All that it takes to go on, in the cone's own units."""

    together: Matrix  # the estimate of Z
    reduced: Matrix  # the costs, less what the rows and the bounds on the entries take
    cuts: Matrix
    prices: Floats  # of the rows
    penalty: float

    def binding(self) -> "Iterate":
        """Without the cuts that have no price."""
        kept, limits = self.prices > 0, len(self.prices) - len(self.cuts)
        kept[:limits] = True
        return self._replace(cuts=self.cuts[kept[limits:]], prices=self.prices[kept])


class Admm:
    def __init__(self, cone: Cone, cost: Floats, together: Matrix, real: Any) -> None:
        self.cone, self.cost, self.real = cone, cost, real
        self._least_penalty = LEAST_PENALTY * max(1.0, cost.max(), -cost.min())
        root, total = np.sqrt(cone.mass), cone.mass.sum()
        self._root = root.astype(real)
        self._axis = (root / np.sqrt(total)).astype(real)
        self.projection = SpectralProjection(
            (root * np.sqrt(cone.floor)).astype(real),
            self._axis if cone.normalised else None,
            1.0 if cone.normalised else total,
            (cone.trace[0] - cone.floor * total, cone.trace[1] - cone.floor * total),
        )
        self._scale = np.tril(np.outer(self._root, self._root))
        np.fill_diagonal(self._scale, cone.mass / ROOT_TWO)
        self._inverse = np.tril(np.outer(1 / self._root, 1 / self._root))
        np.fill_diagonal(self._inverse, 1 / cone.mass / ROOT_TWO)
        diagonal = self._scale.diagonal()
        self._low = (cone.lowest * diagonal).astype(real)
        self._high = (cone.highest * diagonal).astype(real)
        self._is_fixed = cone.apart | np.diag(cone.highest == cone.lowest)
        self.point = (together * self._scale).astype(real)
        self._projected, self._target = np.zeros_like(self.point), np.zeros_like(self.point)

    def restart(self, start: Iterate) -> None:
        """Go on from the present point, with these rows, multipliers and penalty."""
        _, reduced, self.cuts, prices, penalty = start
        self.penalty = max(penalty, self._least_penalty, LEAST_PENALTY * np.ptp(reduced))
        self.rows = inequalities(self.cone, self.cuts)
        (row, cell, coefficient, least), n = self.rows, len(self.point)
        # An entry that cannot move is a constant.
        free = ~self._is_fixed.ravel()[cell]
        constant = coefficient * ~free * (cell % (n + 1) == 0) * self.cone.lowest
        least = least - np.bincount(row, constant, len(least))
        row, cell = row[free], cell[free]
        coefficient = coefficient[free] / self._scale.ravel()[cell]
        norms = np.sqrt(np.bincount(row, coefficient**2, len(least)))
        least[norms == 0], norms[norms == 0] = 0, 1
        self._sweep = (
            row.searchsorted(np.arange(len(least) + 1)).astype(np.uint32),
            cell.astype(np.uint32),
            (coefficient / norms[row]).astype(self.real),
            (least / norms).astype(self.real),
        )
        self._price_unit = 2 * self.penalty / norms  # each stored entry stands for two
        self._prices = (prices / self._price_unit).astype(self.real)
        scaled = (reduced / self.penalty).astype(self.real) * self._inverse
        self.anchor = self.point + scaled
        left = (self.cost - self.rows.combined(prices, n) - reduced) / self.penalty
        self.box_prices = left.astype(self.real) * self._inverse
        self._clip()
        self.projection.refresh()

    def step(self) -> None:
        self.projection.project(self._target, self._projected)
        _relax(self._projected, self.point, self.anchor)
        _sweep(self.point.ravel(), self._prices, *self._sweep)
        self._clip()

    def _clip(self) -> None:
        matrices = self.point, self.anchor, self.box_prices, self._target
        _clip(*matrices, self.cone.apart, self._low, self._high, self.projection.shift)

    def iterate(self) -> Iterate:
        """Where no bound on an entry is priced, the reduced cost is recomputed without drift."""
        prices = self._prices * self._price_unit
        scaled = (self.anchor - self.point) * self._scale
        np.fill_diagonal(scaled, 2 * scaled.diagonal())
        reduced = self.cost - self.rows.combined(prices, len(scaled))
        is_priced = self.box_prices != 0
        is_priced |= is_priced.T | self._is_fixed
        np.multiply(symmetric(scaled), self.penalty, out=reduced, where=is_priced, dtype=float)
        together = symmetric(self._projected) / self._root / self._root[:, None]
        return Iterate(together, reduced, self.cuts, prices, self.penalty)

    def balanced_penalty(self) -> float:
        """From the sizes of the two solutions. The residuals are too noisy while cuts come in."""
        slack = self.anchor - self.point
        np.fill_diagonal(slack, ROOT_TWO * slack.diagonal() + self.projection.threshold)
        ratio = centred_norm(symmetric(slack), self._axis) / np.linalg.norm(
            np.append(self.projection.kept, self.projection.cap / self.cone.max_clusters)
        )
        return self.penalty * float(np.clip(BALANCE * ratio, 1e-3, 2))


def centred_norm(matrix: Matrix, axis: Matrix) -> float:
    image = matrix @ axis
    image -= axis * (axis @ image) / 2
    return float(np.linalg.norm(matrix - np.stack([image, axis], 1) @ np.stack([axis, image])))


@vector_kernel
def _relax(projected: Matrix, point: Matrix, anchor: Matrix) -> None:
    """Move the point, and past the projection. The anchor is the point plus the reduced costs."""
    stride = point.dtype.type(OVER_RELAXATION)
    for i in range(len(point)):
        for j in range(i):
            move = stride * (projected[i, j] - point[i, j])
            point[i, j] += move
            anchor[i, j] += move
        move = stride * point.dtype.type(projected[i, i] / ROOT_TWO - point[i, i])
        point[i, i] += move
        anchor[i, i] += move


@kernel
def _sweep(
    point: Matrix,
    prices: Matrix,
    start: Ints,
    cell: Ints,
    coefficient: Matrix,
    least: Matrix,
) -> None:
    """Every row has a norm of 1."""
    for row in range(len(prices)):
        shortfall = least[row]
        for entry in range(start[row], start[row + 1]):
            shortfall -= coefficient[entry] * point[cell[entry]]
        change = max(shortfall, -prices[row])
        prices[row] += change
        for entry in range(start[row], start[row + 1]):
            point[cell[entry]] += change * coefficient[entry]


@vector_kernel
def _clip(
    point: Matrix,
    anchor: Matrix,
    prices: Matrix,
    target: Matrix,
    apart: Flags,
    low: Matrix,
    high: Matrix,
    shift: Matrix,
) -> None:
    """Bring each entry within its bounds, and write the next matrix to project."""
    zero = point.dtype.type(0)
    for i in range(len(point)):
        for j in range(i):
            free = point[i, j] - prices[i, j]
            entry = zero if apart[i, j] else max(free, zero)
            point[i, j], prices[i, j] = entry, entry - free
            target[i, j] = entry + entry - anchor[i, j] - shift[i] * shift[j]
        free = point[i, i] - prices[i, i]
        entry = min(max(free, low[i]), high[i])
        point[i, i], prices[i, i] = entry, entry - free
        target[i, i] = (2 * entry - anchor[i, i]) * ROOT_TWO - shift[i] * shift[i]
