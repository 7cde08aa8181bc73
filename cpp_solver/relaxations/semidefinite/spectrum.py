"""The largest eigenvalues of a symmetric matrix, of which only the lower triangle is stored.

Where an `axis` is given, the matrix is taken across the complement of that unit vector.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, eigh, lapack

from cpp_solver.core.arrays import Floats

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
