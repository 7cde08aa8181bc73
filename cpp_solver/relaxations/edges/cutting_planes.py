"""The cutting-plane loop. The seminar's method and branch-and-cut both run this one."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpp_solver.core.budget import Budget
from cpp_solver.core.rows import Rows, no_rows
from cpp_solver.core.techniques import tally
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.model import EdgeLP, Point


class CuttingStep(NamedTuple):
    point: Point
    family: str  # the first that gave cuts
    cuts: Rows


def tighten(
    lp: EdgeLP, families: Sequence[Family], budget: Budget, cutoff: float = math.inf, batch: int = 1
) -> Iterator[CuttingStep]:
    """Solve, add violated inequalities, and repeat, until the caller has seen enough."""
    while budget.remains():
        point = lp.solve(budget, cutoff)
        wanted = point.bound <= cutoff and budget.remains()
        step = _separate(lp, point, families if wanted else (), batch)
        yield step
        if point.converged and not step.cuts:
            return
        lp.add(step.cuts)


def _separate(lp: EdgeLP, point: Point, families: Sequence[Family], batch: int) -> CuttingStep:
    """Ask the families, cheapest first, until there is a batch of cuts."""
    name, cuts = "", no_rows()
    for family in families:
        found = lp.unseen(family.separate(point.x))
        if found:
            tally(f"{family.name} cuts", len(found.limit))
            name, cuts = (name, lp.unseen(cuts.joined(found))) if cuts else (family.name, found)
        if len(cuts.limit) >= batch:
            break
    return CuttingStep(point, name, cuts)
