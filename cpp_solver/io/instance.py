"""The user's data once it is checked: named items, and a weight for pairs of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError

MAX_DENSE_ITEMS = 10_000  # one matrix of this order takes 800 MB


class PairList(NamedTuple):
    """Finite weights. In an `Instance`, each pair is given once, with `first < second`."""

    first: Ints
    second: Ints
    weight: Floats


@dataclass(frozen=True, eq=False)
class Instance:
    """`matrix` or `pairs` is set, unless `points` were to suffice. No code writes to these."""

    names: Sequence[Hashable]
    matrix: Floats | None = None  # finite, exactly symmetric, zero on the diagonal
    pairs: PairList | None = None
    points: Floats | None = None  # set only if the weights are their exact Euclidean distances
    maximize: bool = False  # the sense that the file's format implies
    notes: tuple[str, ...] = ()  # what the user should know about how the data were taken
    missing: float | str | None = None  # the weight of a pair that `pairs` omits, or `forbid`


def require_dense_limit(n: int) -> None:
    """Refuse, before anything is allocated, a matrix that is too large."""
    if n > MAX_DENSE_ITEMS:
        raise InputError(
            f"{n:,} items are past the limit of {MAX_DENSE_ITEMS:,} for a dense problem. "
            "Use a sample, or a pair list whose attracting pairs fall into smaller components"
        )
