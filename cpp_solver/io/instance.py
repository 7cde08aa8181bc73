"""The user's data once it is checked: named items, and a weight for pairs of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError

MAX_DENSE_ITEMS = 10_000  # one matrix of this order takes 800 MB


class PairList(NamedTuple):
    """Finite weights. In an `Instance`, each pair is given once, with `first < second`."""

    first: Ints
    second: Ints
    weight: Floats


class NullModel(NamedTuple):
    """Every pair i, j weighs `out[i] * into[j] + into[i] * out[j]` more, as in modularity."""

    out: Floats
    into: Floats
    is_whole: bool  # so that every pair's weight is a whole number

    def of(self, first: Any, second: Any) -> Floats:
        return self.out[first] * self.into[second] + self.into[first] * self.out[second]

    def inside(self, labels: Ints) -> Floats:
        """Summed over the pairs in each cluster."""
        with_itself = np.bincount(labels, self.out * self.into)
        return np.bincount(labels, self.out) * np.bincount(labels, self.into) - with_itself


@dataclass(frozen=True, eq=False)
class Instance:
    """`matrix` or `pairs` is set. No code writes to these."""

    names: Sequence[Hashable]
    matrix: Floats | None = None  # finite, exactly symmetric, zero on the diagonal
    pairs: PairList | None = None
    points: Floats | None = None  # set only if the weights are their exact Euclidean distances
    maximize: bool = False  # the sense that the file's format implies
    notes: tuple[str, ...] = ()  # what the user should know about how the data were taken
    missing: float | str | None = None  # the weight of a pair that `pairs` omits, or `forbid`
    null_model: NullModel | None = None  # beside `pairs`
    measure: str = ""  # for points: the metric, and each column that counts and that does not


def require_dense_limit(n: int) -> None:
    """Refuse, before anything is allocated, a matrix that is too large."""
    if n > MAX_DENSE_ITEMS:
        raise InputError(
            f"{n:,} items are past the limit of {MAX_DENSE_ITEMS:,} for a dense problem. "
            "Use a sample, or give solve, without --best, a pair list with no rule but "
            "max_size and links"
        )
