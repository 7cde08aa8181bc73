"""The cutting-plane loop of branch-and-cut, on any engine and any families of inequalities."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.context import Context
from cpp_solver.core.rows import Rows, no_rows
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.model import EdgeLP, Point


class CuttingStep(NamedTuple):
    point: Point
    family: str  # the first that gave cuts
    cuts: Rows


def tighten(
    lp: EdgeLP,
    families: Sequence[Family],
    context: Context,
    cutoff: float = math.inf,
    batch: int = 1,
) -> Iterator[CuttingStep]:
    """Solve, add violated inequalities, and repeat, until the caller has seen enough."""
    budget = context.budget
    while budget.remains():
        point = lp.solve(budget, cutoff)
        wanted = point.bound <= cutoff and budget.remains()
        step, forms = _separate(lp, point, families if wanted else (), batch, context)
        yield step
        if point.converged and not step.cuts:
            return
        lp.add(step.cuts, forms)


def _separate(
    lp: EdgeLP, point: Point, families: Sequence[Family], batch: int, context: Context
) -> tuple[CuttingStep, Ints]:
    """Ask the families, cheapest first, until there is a batch of cuts. Each has a form."""
    name, cuts, forms = "", no_rows(), np.empty(0, np.int64)
    for family in families:
        if found := lp.unseen(family.separate(point.x), besides=cuts):
            context.count(f"{family.name} cuts", len(found.limit))
            name, cuts = (name, cuts.joined(found)) if cuts else (family.name, found)
            forms = np.append(forms, np.full(len(found.limit), family.form))
        if len(cuts.limit) >= batch:
            break
    return CuttingStep(point, name, cuts), forms
