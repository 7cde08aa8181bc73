"""The presolve steps in their order, and the way from a problem to the parts that are left."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.errors import Infeasible
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.links import group_conflict
from cpp_solver.model.run import Evident, Run
from cpp_solver.model.siting import sited_rules
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve import decomposition
from cpp_solver.presolve.decomposition import solve_parts
from cpp_solver.presolve.embedding import EMBEDDING
from cpp_solver.presolve.huge_weights import COMMON_PART, HUGE_WEIGHTS
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.restatements import AS_CLIQUE, COUNTING, SPLITTING, TWO_CLUSTERS
from cpp_solver.presolve.step import PresolveStep
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.tree.disjunction import Alternative, settle, take_turn

# --------------------------------------------------------------------------------------------------
# Solve apart each case of rules that leave a choice, so that no method need know of them.


def solve_cases(run: Run, solve: Callable[[Run], None]) -> None:
    run.context.count("cases of the rules")
    problem = run.problem
    cases = []
    for choice in problem.rules.cases:
        if group_conflict(choice, problem.group_of):
            continue
        with suppress(Infeasible):  # the centres may rule out its numbers of clusters
            own, rules = sited_rules(choice, problem.siting)
            unsited = problem.unsited and problem.unsited._replace(rules=own)
            if rules.min_clusters <= problem.n_groups:
                cases.append(Alternative(partial(replace, problem, rules=rules, unsited=unsited)))
    with run.budget.share(SETUP_SHARE):
        raise_combinatorial_bound(run)
        for place, case in enumerate(cases):
            case.lower = run.lower
            if run.goes_on():
                with run.budget.share(1 / (len(cases) - place)):
                    take_turn(run, case, -math.inf, _glance)
    settle(run, cases, solve)


def _glance(run: Run) -> None:
    raise_combinatorial_bound(run)
    if not run.finished:
        LocalSearch(run).improve()


# --------------------------------------------------------------------------------------------------
# The presolve steps in their order, and the way from a problem to the parts that are left.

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
NAMES = {step.name for step in BEFORE_COMPONENTS + ON_EACH_COMPONENT} | {decomposition.NAME}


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
    elif (parts := decomposition.parts_of(run.problem, run.context)) is not None:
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
