"""A valid and sensible partition at once, for a method to start from or to fall back on."""

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.techniques import is_on
from cpp_solver.heuristics import starts
from cpp_solver.heuristics.local_search import NAME
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem

FEW = 20  # groups; an exact method settles so many sooner than a kernel loads
FEW_WITH_CENTERS = 1000  # items
REPAIR_STEPS, FEWEST_SWEEPS = 400_000, 250


def first_partition(run: Run) -> None:
    """It reads a few rows of the weights, whatever time is left. Only a repair takes longer."""
    problem = run.problem
    if problem.n_groups <= FEW or _starts_from_centers(problem) or not is_on(NAME):
        return
    if problem.rules.max_clusters >= problem.n_groups:
        run.offer(problem.group_of)
    if isinstance(problem, SparseProblem) or (problem.rules.are_local and run.labels is not None):
        return
    rules = problem.rules.merged(problem.group_of)
    quota = starts.quotas(rules, starts.slot_types(rules)[0])
    start = starts.bisected(problem, rules.size, quota)
    run.offer(start[problem.group_of])
    if run.labels is None or problem.least_weight < 0 or problem.criterion.maximised:
        start = starts.dealt(rules.size, starts.kinds(rules), quota, run.rng)
        run.offer(start[problem.group_of])
    if run.labels is None:
        from cpp_solver.heuristics.swap_walker import SwapWalker

        sweeps = max(FEWEST_SWEEPS, REPAIR_STEPS // rules.n)
        with run.budget.share(SETUP_SHARE):
            run.offer(SwapWalker(run).repaired(start, sweeps)[problem.group_of])


def _starts_from_centers(problem: Problem) -> bool:
    """Then the criterion's own solver offers a better partition at once."""
    if problem.criterion.center is None or problem.n > FEW_WITH_CENTERS:
        return False
    return not (problem.own_rules.bind_clusters or problem.has_links)
