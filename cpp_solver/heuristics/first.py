"""A valid and sensible partition at once, for a method to start from or to fall back on."""

from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import MAIN_SHARE, SETUP_SHARE
from cpp_solver.heuristics import starts
from cpp_solver.heuristics.local_search import NAME
from cpp_solver.model.groups import connected
from cpp_solver.model.links import group_conflict
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.model.subproblems import restriction
from cpp_solver.model.support import CASES, DEMAND, PAIR_LIST, RULES, SITES, SUM, WORST, Support

FEW = 20  # groups; an exact method settles so many sooner than a kernel loads
FEW_WITH_CENTERS = 1000  # items
REPAIR_STEPS, FEWEST_SWEEPS = 400_000, 250


def first_partition(run: Run) -> None:
    """It reads a few rows of the weights, whatever time is left. Only a repair takes longer."""
    problem = run.problem
    if not (run.context.is_on(NAME) and SUPPORT.covers(problem)):
        return
    if problem.rules.max_clusters >= problem.n_groups:
        run.offer(problem.group_of)
    if isinstance(problem, SparseProblem):
        run.offer(problem.joined_components())
    elif not problem.rules.are_local or run.labels is None:
        _construct(run)


def _construct(run: Run) -> None:
    """Offer partitions that heed only the sizes, and repair one if none of them is valid."""
    problem = run.problem
    rules = problem.rules.merged(problem.group_of)
    quota = starts.quotas(rules, starts.slot_types(rules)[0])
    start = starts.bisected(problem, rules.size, quota)
    run.offer(start[problem.group_of])
    if run.labels is None or problem.least_weight < 0 or problem.criterion.maximised:
        start = starts.dealt(rules.size, starts.kinds(rules), quota, run.rng)
        run.offer(start[problem.group_of])
    if run.labels is None:
        _repair(run, start)
    if run.labels is None and len(rules.wishes.owner):
        _link_only_wishes(run)


def _repair(run: Run, start: Ints) -> None:
    from cpp_solver.heuristics.swap_annealing import SwapWalker

    walker = SwapWalker(run)
    sweeps = max(FEWEST_SWEEPS, REPAIR_STEPS // walker.n)
    with run.budget.share(SETUP_SHARE):
        start = walker.repaired(start, sweeps)
        run.offer(start[run.problem.group_of])
    with run.budget.share(MAIN_SHARE):  # it goes on only while it makes progress
        walker.granted(start, sweeps)


def _link_only_wishes(run: Run) -> None:
    """Try again, with a must-link for each wish that only one item can grant.

    Such wishes make long chains, which moves of single items cannot carry to another cluster.
    """
    problem = run.problem
    (owner, start, wanted), group_of = problem.rules.wishes, problem.group_of
    is_only = np.diff(start) == 1
    pairs = group_of[owner[is_only]], group_of[wanted[start[:-1][is_only]]]
    joined = connected(problem.n_groups, *pairs)[group_of]
    linked = replace(problem, group_of=joined)
    if not problem.rules.min_clusters <= linked.n_groups < problem.n_groups:
        return
    if group_conflict(problem.rules, joined) or problem.apart[joined[:, None] == joined].any():
        return
    _construct(restriction(run, linked))


def _starts_from_centers(problem: Problem) -> bool:
    """Then the criterion's own solver offers a better partition at once."""
    if problem.criterion.center is None or problem.n > FEW_WITH_CENTERS:
        return False
    return not (problem.own_rules.bind_clusters or problem.has_links)


SUPPORT = Support(
    SUM | WORST | DEMAND | RULES | SITES | PAIR_LIST,
    relaxes=CASES,
    when=lambda problem: problem.n_groups > FEW and not _starts_from_centers(problem),
)
