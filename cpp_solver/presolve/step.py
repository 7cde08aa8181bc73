"""What a presolve step is. Each keeps at least one optimal partition, though perhaps not all."""

from collections.abc import Callable
from typing import NamedTuple

from cpp_solver.model.run import Run
from cpp_solver.model.support import Support

LARGE = 4000  # items; past this, a copy of the weights costs more than a step is likely to save


class PresolveStep(NamedTuple):
    name: str
    support: Support
    apply: Callable[[Run], Run]  # an equivalent run, or the same one if nothing is gained
