"""The terms of facility location: what each item demands, and where centres may and must be."""

from typing import NamedTuple

from cpp_solver.core.arrays import Flags, Floats


class Siting(NamedTuple):
    """By item. Each is None if the user gave none."""

    demand: Floats | None = None  # multiplies the item's cost
    candidates: Flags | None = None  # the fixed centres are among them
    fixed: Flags | None = None

    def __bool__(self) -> bool:
        return any(term is not None for term in self)


NO_SITING = Siting()
