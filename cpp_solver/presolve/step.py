"""What a presolve step is. Each keeps at least one optimal partition, though perhaps not all."""

from collections.abc import Callable
from typing import NamedTuple

from cpp_solver.model.run import Run
from cpp_solver.model.support import Support


class PresolveStep(NamedTuple):
    name: str
    support: Support
    apply: Callable[[Run], Run]  # an equivalent run, or the same one if nothing is gained
