"""The presolve steps in their order, and the way from a problem to the parts that are left."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cpp_solver.model.evidence import Evident
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve import components
from cpp_solver.presolve.as_clique import AS_CLIQUE
from cpp_solver.presolve.cases import solve_cases
from cpp_solver.presolve.common_part import COMMON_PART
from cpp_solver.presolve.counting import COUNTING
from cpp_solver.presolve.embedding import EMBEDDING
from cpp_solver.presolve.huge_weights import HUGE_WEIGHTS
from cpp_solver.presolve.ledger import solve_parts
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.splitting import SPLITTING
from cpp_solver.presolve.step import PresolveStep
from cpp_solver.presolve.two_clusters import TWO_CLUSTERS

# A must-link may hide what is at stake behind a huge constant, so huge weights get a second turn.
BEFORE_COMPONENTS = (
    TWO_CLUSTERS,
    AS_CLIQUE,
    COMMON_PART,
    HUGE_WEIGHTS,
    MUST_LINKS,
    HUGE_WEIGHTS,
    EMBEDDING,
    BONDS,
)
ON_EACH_COMPONENT = (SPLITTING, COUNTING)
NAMES = {step.name for step in BEFORE_COMPONENTS + ON_EACH_COMPONENT} | {components.NAME}


def presolve(run: Run, solve: Callable[[Run], None]) -> None:
    """Hand `solve` the smallest problems that settle this one."""
    if run.problem.rules.cases:
        solve_cases(run, partial(presolve, solve=solve))
        return
    if not isinstance(run.problem, SparseProblem):
        run = _through(BEFORE_COMPONENTS, run)
    if run.problem.n == 1:
        run.offer(np.zeros(1, np.int64))
        run.raise_lower(math.inf, Evident("one item is left"))
    elif (parts := components.parts_of(run.problem, run.context)) is not None:
        solve_parts(run, parts, partial(presolve, solve=solve))
    elif not run.finished:
        solve(_through(ON_EACH_COMPONENT, run))


def _through(steps: tuple[PresolveStep, ...], run: Run) -> Run:
    for step in steps:
        # A certificate knows the cut only as a clique problem.
        is_wanted = run.context.is_on(step.name) or (step is AS_CLIQUE and run.context.certifying)
        if step.support.covers(run.problem) and is_wanted and not run.finished:
            before, run = run, step.apply(run)
            run.context.count(step.name, run is not before)
    return run
