"""Solve the semidefinite relaxation roughly, by the alternating direction method of multipliers."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, eigh, lapack
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.solvers.semidefinite.cone import Cone, inequalities

# --------------------------------------------------------------------------------------------------
# Hold BLAS to one thread for a while.

_controller = cache(ThreadpoolController)
_is_held = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread within the block, unless another block has done so.

    The limit holds for the whole process, and only the thread that set it may lift it. So where
    solves overlap, the first to come sets and lifts it, and the others leave it alone.
    """
    with ExitStack() as stack:
        if _is_held.acquire(blocking=False):
            stack.callback(_is_held.release)
            stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield


# --------------------------------------------------------------------------------------------------
# The largest eigenvalues of a symmetric matrix, of which only the lower triangle is stored.
#
# Where an `axis` is given, the matrix is taken across the complement of that unit vector.

Matrix = Any  # in single or double precision

MAX_DECOMPOSED = 1500  # rows; with more, a whole decomposition takes too long between two polls


class Eigenpairs(NamedTuple):
    values: Floats  # in descending order
    vectors: Matrix


def routine(name: str, like: Matrix) -> Any:
    """BLAS sees the transpose of a C-ordered array, and so our triangle as its upper one."""
    return getattr(blas, ("s" if like.dtype == np.float32 else "d") + name)


def symmetric(lower: Matrix) -> Matrix:
    whole = lower + lower.T
    np.fill_diagonal(whole, lower.diagonal())
    return whole


def decomposed(lower: Matrix, axis: Matrix | None, count: int | None = None) -> Eigenpairs:
    upper, n = lower.T, len(lower)
    if axis is not None:
        image = routine("symv", lower)(1.0, upper, axis)
        image -= axis * (axis @ image) / 2
        upper = routine("syr2", lower)(-1.0, image, axis, a=upper)
        below_all = -2 * (float(np.linalg.norm(upper)) or 1.0)
        upper = routine("syr", lower)(below_all, axis, a=upper, overwrite_a=True)
    if count is not None:
        wanted = (max(0, n - count), n - 1)
        values, vectors = eigh(upper, lower=False, subset_by_index=wanted, check_finite=False)
    if count is None or len(values) < min(count, n):  # LAPACK may miss a repeated eigenvalue
        values, vectors, _ = lapack.get_lapack_funcs("syevd", (upper,))(upper)
    rank = min(n - (axis is not None), count or n)
    return Eigenpairs(values[::-1][:rank].astype(float), vectors[:, ::-1][:, :rank])


def refined(lower: Matrix, axis: Matrix | None, vectors: Matrix, count: int) -> Eigenpairs:
    """The best `count` pairs in the span of these orthonormal vectors and their residuals."""

    def across(block: Matrix) -> Matrix:
        return block if axis is None else block - np.outer(axis, axis @ block)

    multiply, (n, width) = routine("symm", lower), vectors.shape
    basis, image = (np.empty((n, 2 * width), lower.dtype, order="F") for _ in range(2))
    old, new = slice(width), slice(width, None)
    basis[:, old] = across(vectors)
    image[:, old] = multiply(1.0, lower.T, basis[:, old])
    residual = across(image[:, old] - basis[:, old] @ (basis[:, old].T @ image[:, old]))
    # Scaling a small residual up also scales up what rounding left of the axis.
    basis[:, new] = across(residual / (np.linalg.norm(residual, axis=0) + 1e-30))
    image[:, new] = multiply(1.0, lower.T, basis[:, new])
    gram, inside = (basis.T @ basis).astype(float), (basis.T @ image).astype(float)
    # Residuals may depend on each other. A ridge sends such directions down the spectrum.
    ridge, places = 100 * np.finfo(lower.dtype).eps, np.arange(width, 2 * width)
    gram[places, places] += ridge
    inside[places, places] -= 4 * ridge * np.abs(inside).max()
    values, mixes, failed = lapack.dsygvd(inside, gram)
    if failed:
        return Eigenpairs(inside.diagonal()[old], np.linalg.qr(basis[:, old])[0])
    best = mixes[:, ::-1][:, :count].astype(lower.dtype)
    return Eigenpairs(values[::-1][:count], (best.T @ basis.T).T)


# --------------------------------------------------------------------------------------------------
# The nearest matrix whose eigenvalues lie in [0, cap] and whose trace lies in a range.
#
# The input changes little from one call to the next, so a whole decomposition is rarely made. While
# few eigenvalues survive, their vectors are tracked. While many do, the projection is replaced by
# its derivative at the last decomposition, which is a matrix of divided differences.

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


# --------------------------------------------------------------------------------------------------
# The alternating direction method of multipliers, between the spectral set and the linear rows.
#
# The projection on the rows is not exact: it is one sweep of dual coordinate ascent (Hildreth,
# 1957) from the last multipliers. Nothing here is trusted, so it may run in single precision.
#
# Matrices are stored as lower triangles, scaled by the square roots of the masses, so that a merge
# leaves the geometry as it was. `point`, `anchor` and `box_prices` have their diagonal divided by
# the square root of 2 as well, which gives each stored entry the same weight in the norm.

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


# --------------------------------------------------------------------------------------------------
# Where ADMM starts: from the parent's iterate, or from a guess at the root.

OUTLIER = 10  # times the usual reach; a cost that is levelled too far rises again quickly


class WarmStart(NamedTuple):
    group_of: Ints
    iterate: Iterate

    @classmethod
    def of(cls, group_of: Ints, iterate: Iterate) -> "WarmStart":
        """Compact, since every open node holds one."""
        iterate = iterate.binding()
        together, cuts = iterate.together.astype(np.float32), iterate.cuts.astype(np.int16)
        return cls(group_of, iterate._replace(together=together, cuts=cuts))

    def merged(self, cone: Cone, group_of: Ints) -> Iterate:
        """The iterate on these coarser groups: Z is averaged, and multipliers add up."""
        together, reduced, cuts, prices, penalty = self.iterate
        old = len(together)
        becomes = np.empty(old, np.int64)
        becomes[self.group_of] = group_of
        adding = csr_array((np.ones(old), (becomes, np.arange(old))))
        shares = np.bincount(self.group_of) / np.bincount(group_of)[becomes]
        averaging = csr_array((shares, (becomes, np.arange(old))))
        by_group = len(cone.limits) * old
        limit_prices = (adding @ prices[:by_group].reshape(-1, old).T).T
        return Iterate(
            averaging @ (averaging @ together).T,
            adding @ (adding @ reduced).T,
            np.concatenate([[0], becomes + 1, -becomes[::-1] - 1])[cuts],
            np.append(limit_prices, prices[by_group:]),
            penalty,
        )


def cold_start(cone: Cone, cost: Floats) -> Iterate:
    n, total, clusters = len(cost), cone.mass.sum(), cone.max_clusters
    reduced, root = _levelled(cone, cost), np.sqrt(cone.mass)
    spread = centred_norm(reduced / root / root[:, None], root / np.sqrt(total))
    solution = clusters**0.5 if cone.normalised else total / clusters**0.5
    together, cuts = np.zeros((n, n), np.float32), np.empty((0, 2), np.int64)
    prices = np.zeros(len(cone.limits) * n + len(cone.squares))
    return Iterate(together, reduced, cuts, prices, spread / solution or 1.0)


def _levelled(cone: Cone, cost: Floats) -> Floats:
    """Distances, cut off at a cluster's width. Wider pairs will be apart, which prices the rest."""
    if cost.min() < 0:
        return cost
    near = len(cost) // cone.max_clusters if cone.max_clusters > 2 else len(cost) * 9 // 10
    each = cost / cone.mass / cone.mass[:, None]
    reach = np.partition(each, near, axis=1)[:, near] / 2
    if not reach.all():
        return cost
    reach = reach.clip(max=OUTLIER * np.median(reach))
    return np.minimum(each, reach + reach[:, None], out=each) * cone.mass * cone.mass[:, None]
