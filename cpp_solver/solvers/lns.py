"""Large neighbourhood search: solve a few neighbouring clusters exactly, and then a few others.

With many small clusters, the cluster LP of a region is all but integral, and solving it gains more
than annealing does in the same time.
"""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch, complete
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import NO_BOUND, Run
from cpp_solver.model.subproblems import restriction
from cpp_solver.model.support import LINKS, NUMBER, SIZES, SUM, Support
from cpp_solver.solvers.columns.branch_and_price import ClusterRelaxation
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.solver import Solver
from cpp_solver.tree.pairs import ROOT, RyanFoster
from cpp_solver.tree.search import TreeSearch

NAME = "exact neighbourhoods"
FIRST_REGION, GROWTH, MAX_REGION = 100, 1.3, 220  # items, and their factor for each next pass
FEWEST_REGIONS = 3  # that a pass must take, or the whole is as easily solved
MAX_NODES = 2  # for a region
MAX_MEMBERS = 5  # of the average cluster
ATTEMPTS, ITEMS_PER_ATTEMPT = 4, 2500  # of local search, which is quicker at first


def serves(problem: Problem) -> bool:
    criterion, rules = problem.criterion, problem.rules
    is_local = criterion.additive and not (criterion.looks_outside or problem.worst)
    are_many = rules.max_clusters * MAX_MEMBERS >= problem.n >= FEWEST_REGIONS * FIRST_REGION
    return is_local and are_many and rules.are_plain and rules.bind_clusters


def solve(run: Run, search: LocalSearch, regions: bool = True) -> None:
    """The regions raise no bound, so a caller may put them off until there is one."""
    n, size = run.problem.n, FIRST_REGION
    if run.bound is NO_BOUND:
        raise_combinatorial_bound(run)
    # No share of the time limits these: an annealing that is cut short is lost.
    search.improve(ATTEMPTS + n // ITEMS_PER_ATTEMPT - search.attempts)
    if not regions:
        return
    with run.budget.share(SETUP_SHARE):
        if run.labels is not None and (run.labels.max() + 1) * MAX_MEMBERS >= n:
            while size <= min(MAX_REGION, n // FEWEST_REGIONS):
                cover(run, size)
                size = round(size * GROWTH)


def cover(run: Run, size: int) -> None:
    """Solve regions of about so many items, until each item has been in one."""
    is_covered = np.zeros(run.problem.n, np.bool_)
    for center in run.rng.permutation(run.problem.n).tolist():
        if not is_covered[center] and run.labels is not None and run.goes_on():
            items = _region(run.problem, run.labels, center, size)
            _solve_region(run, run.labels, items)
            is_covered[items] = True


def _region(problem: Problem, labels: Ints, center: int, size: int) -> Ints:
    """The items of the clusters that are nearest to this item."""
    mean = np.bincount(labels, problem.weights[center]) / np.bincount(labels)
    mean[labels[center]] = -np.inf
    nearest = np.lexsort((labels, mean[labels]))[:size]
    return np.flatnonzero(np.isin(labels, labels[nearest]))


def _solve_region(run: Run, labels: Ints, items: Ints) -> None:
    start = renumbered(labels[items])
    problem = _part(run.problem, items, int(labels.max() - start.max()))
    if not ClusterRelaxation.serves(problem):
        return

    def lift(own: Ints) -> Ints:
        whole = labels.copy()
        whole[items] = len(labels) + own
        return whole

    before, part = run.upper, restriction(run, problem, lift)
    part.offer(start)
    TreeSearch(part, RyanFoster(ClusterRelaxation(part, complete)), ROOT).advance(MAX_NODES)
    run.context.count(NAME, run.upper < before)


def _part(problem: Problem, items: Ints, others: int) -> Problem:
    """The problem of these items, beside so many other clusters."""
    rules, size = problem.rules, problem.rules.size[items]
    total, low = int(size.sum()), rules.min_size
    fewest = max(rules.min_clusters - others, -(-total // rules.max_size))
    most = min(rules.max_clusters - others, total // low, len(items))
    high = min(rules.max_size, total - (fewest - 1) * low)
    return problem.on_items(items, Rules.on_size(size, low, high, fewest, most))


SOLVER = Solver(
    NAME,
    Support(SUM | NUMBER | SIZES | LINKS, when=serves),
    solve,
    certifies=lambda problem: problem.is_clique,  # it gives only partitions
)
