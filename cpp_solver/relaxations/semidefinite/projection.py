"""The nearest matrix whose eigenvalues lie in [0, cap] and whose trace lies in a range.

The input changes little from one call to the next, so a whole decomposition is rarely made. While
few eigenvalues survive, their vectors are tracked. While many do, the projection is replaced by
its derivative at the last decomposition, which is a matrix of divided differences.
"""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import kernel
from cpp_solver.relaxations.semidefinite.spectrum import (
    MAX_DECOMPOSED,
    Eigenpairs,
    Matrix,
    decomposed,
    refined,
    routine,
)

SPARE_VECTORS = 6  # tracked beyond those that survive
MAX_TRACKED = 256  # more than the number of clusters, where no whole decomposition is made
HIGH_RANK = 1 / 6  # of the rows
LINEAR_STEPS = 3  # between two decompositions; many more can set up an oscillation
OPENING_STEPS = 4  # to find the first vectors without one


class SpectralProjection:
    def __init__(
        self, shift: Matrix, axis: Matrix | None, cap: float, trace: tuple[float, float]
    ) -> None:
        """The result is the projection plus the outer product of `shift`."""
        self.shift, self.axis, self.cap, self.trace = shift, axis, cap, trace
        self.threshold = 0.0  # by which the eigenvalues were lowered
        self.kept = np.empty(0)  # the eigenvalues that survived
        self._pairs: Eigenpairs | None = None
        self._slopes: Matrix = None
        self._linear_steps_left = 0

    def refresh(self) -> None:
        """Tracking can miss a vector that rises from among the others."""
        if len(self.shift) <= MAX_DECOMPOSED:
            self._pairs, self._linear_steps_left = None, 0

    @property
    def tracked(self) -> Matrix:
        assert self._pairs is not None
        return self._pairs.vectors[:, : len(self.kept) * 9 // 8 + SPARE_VECTORS]

    def project(self, lower: Matrix, out: Matrix) -> None:
        if self._linear_steps_left:
            self._linear_steps_left -= 1
            self._project_linearly(lower, out)
            return
        n = len(lower)
        if n > MAX_DECOMPOSED:
            self._pairs = self._track(lower)
        elif self._pairs is None or self.tracked.shape[1] > HIGH_RANK * n:
            self._pairs = decomposed(lower, self.axis)
        else:
            self._pairs = refined(lower, self.axis, self.tracked, self.tracked.shape[1] + 2)
        values, vectors = self._pairs
        self.threshold = _threshold(values, self.cap, *self.trace)
        shrunk = (values - self.threshold).clip(0, self.cap)
        self.kept = shrunk[shrunk > 0]
        rank = len(self.kept)
        factor = np.empty((n, rank + 1), out.dtype, order="F")
        factor[:, :rank], factor[:, rank] = vectors[:, :rank] * np.sqrt(self.kept), self.shift
        routine("syrk", out)(1.0, factor, c=out.T, overwrite_c=True)
        if rank and len(values) >= n - 1 and self.tracked.shape[1] > HIGH_RANK * n:
            self._linearise(shrunk)

    def _track(self, lower: Matrix) -> Eigenpairs:
        most = int(self.trace[1] / self.cap) + MAX_TRACKED
        if self._pairs is not None:
            return refined(
                lower, self.axis, self.tracked, min(self.tracked.shape[1] * 9 // 8, most)
            )
        width = most - MAX_TRACKED + 2 * SPARE_VECTORS
        vectors = np.linalg.qr(np.random.default_rng(0).normal(size=(len(lower), width)))[0]
        for _ in range(OPENING_STEPS):
            _, vectors = pairs = refined(lower, self.axis, vectors, width)
        return pairs

    def _linearise(self, shrunk: Floats) -> None:
        assert self._pairs is not None
        (values, vectors), rank = self._pairs, len(self.kept)
        run = values[:, None] - values[:rank]
        slopes = ((shrunk[:, None] - self.kept) / np.where(run == 0, 1, run)).clip(0, 1)
        slopes[:rank] /= 2  # this block is added to its transpose
        self._slopes, self._linear_steps_left = slopes.astype(vectors.dtype), LINEAR_STEPS
        self._pairs = Eigenpairs(values, np.asfortranarray(vectors))

    def _project_linearly(self, lower: Matrix, out: Matrix) -> None:
        assert self._pairs is not None
        (values, vectors), rank = self._pairs, len(self.kept)
        turned = vectors.T @ routine("symm", out)(1.0, lower.T, vectors[:, :rank])
        free = self.kept < self.cap
        change = (turned.diagonal() - values[:rank]) * free
        change -= free * change.sum() / max(1, free.sum())
        turned *= self._slopes
        np.fill_diagonal(turned, (self.kept + change) / 2)
        left = np.vstack([turned.T @ vectors.T, self.shift / 2]).T
        right = np.vstack([vectors[:, :rank].T, self.shift]).T
        routine("syr2k", out)(1.0, left, right, c=out.T, overwrite_c=True)


@kernel
def _threshold(values: Floats, cap: float, least: float, most: float) -> float:
    """The shift nearest to zero after which the clipped values have an allowed sum."""
    low, high = min(values[-1] - cap, 0.0), max(values[0], 0.0)
    middle = 0.0
    for _ in range(50):
        total = 0.0
        for value in values:
            total += min(max(value - middle, 0.0), cap)
        if total > most or (total >= least and middle < 0):
            low = middle
        elif total < least or middle > 0:
            high = middle
        else:
            break
        middle = (low + high) / 2
    return middle
