"""The distances from new rows of a table to the centres that were found on the old ones."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.distances import distances, gower_units
from cpp_solver.io.table import Column, Kind

ROWS_AT_ONCE = 128


def coded_like(old: Column, new: Column) -> Column:
    """The new column, with the codes that its categories and ranks have in the old one."""
    if old.kind is Kind.QUANTITATIVE or not (known := ~np.isnan(old.values)).any():
        return new
    if old.kind is Kind.NOMINAL:
        code = dict(zip(map(str, old.cells), old.values.tolist(), strict=True))
        values = np.array([code.get(str(cell), -1.0) for cell in new.cells])
    elif all(isinstance(cell, Real) for cell in (*old.cells, *new.cells)):
        levels, first = np.unique(np.array(old.cells)[known], return_index=True)
        values = np.interp(np.array(new.cells), levels, old.values[known][first])
    else:  # its levels are listed, so their ranks are the same in any table
        return new
    return replace(new, values=np.where(np.isnan(new.values), np.nan, values))


class Ruler:
    """A metric whose scales are fixed by the old rows, so that new rows cannot shift them."""

    def __init__(self, old: Floats, kinds: Sequence[Kind], metric: str, standardize: bool) -> None:
        self.metric, self.origin, self.units = metric, np.zeros(old.shape[1]), np.ones(old.shape[1])
        self.whitening: Floats | None = None
        if metric == "gower":
            self.units = gower_units(old, kinds)
        elif metric == "seuclidean":
            self.metric, self.units = "euclidean", old.std(axis=0, ddof=1)
        elif metric == "mahalanobis":
            precision = np.linalg.inv(np.atleast_2d(np.cov(old.T)))
            self.metric, self.whitening = "euclidean", np.linalg.cholesky(precision).astype(float)
        elif standardize:  # a constant column counts for nothing
            self.origin = old.mean(axis=0)
            self.units = np.where(np.ptp(old, axis=0) > 0, old.std(axis=0), np.inf)

    def between(self, rows: Floats, centers: Floats) -> Floats:
        """A row of distances for each of `rows`."""
        k, as_scaled = len(centers), [Kind.NOMINAL] * rows.shape[1]  # gower scales no category
        blocks = []
        for top in range(0, len(rows), ROWS_AT_ONCE):
            both = (np.vstack((centers, rows[top : top + ROWS_AT_ONCE])) - self.origin) / self.units
            if self.whitening is not None:
                both = both @ self.whitening
            with np.errstate(all="ignore"):
                blocks.append(distances(both, self.metric, as_scaled)[k:, :k])
        for row, _ in np.argwhere(~np.isfinite(found := np.vstack(blocks)))[:1]:
            raise InputError(f"the {self.metric} distance of row {row} to a centre is not defined")
        return found
