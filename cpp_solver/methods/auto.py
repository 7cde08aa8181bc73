"""Choose the method from the problem's shape, and from what the root shows."""

from importlib import import_module

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_cut, enumeration
from cpp_solver.methods.subsets import MAX_GROUPS
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_profile_bound

TINY = 10  # groups that enumeration settles before any LP is set up
QUICK_TO_ENUMERATE = 16  # groups, for the criteria whose pricers are slower
SMALL_CLUSTER = 13  # the largest size at which pricing is surely quick
MEDIUM_CLUSTER = 19  # and at which it still beats branch-and-cut
MAX_SIGNED_PRICING = 160  # items
MAX_ITEMS_ANY_SIZE = 45  # for pricing clusters of every size by depth-first search
SPECIALISTS = {
    "p-median": "p_median",
    "radius": "p_center",
    "diameter": "diameter",
    "split": "split",
}


def solve(run: Run) -> None:
    problem = run.problem
    groups = int(problem.group_of.max()) + 1
    if groups <= TINY:
        enumeration.solve(run)
    elif problem.is_clique:
        (_columns if _has_small_clusters(problem) else _cuts_then_either)(run)
    elif problem.criterion.name in SPECIALISTS:
        _specialist(run)
        _in_general(run, groups)
    elif not problem.worst and groups > QUICK_TO_ENUMERATE and _can_be_priced(problem):
        _columns(run)
    else:
        _in_general(run, groups)


def _has_small_clusters(problem: Problem) -> bool:
    return problem.has_size_rules and problem.rules.max_size <= SMALL_CLUSTER


def _can_be_priced(problem: Problem) -> bool:
    by_centres = problem.criterion.name == "k-means" and problem.points is not None
    return (
        by_centres or _has_small_clusters(problem) or MAX_GROUPS < problem.n <= MAX_ITEMS_ANY_SIZE
    )


def _columns(run: Run, search: LocalSearch | None = None) -> None:
    from cpp_solver.methods import branch_and_price

    if search is None:
        branch_and_price.solve(run)
    else:
        branch_and_price.finish(run, search)


def _cuts_then_either(run: Run) -> None:
    """The LP on edges is cheap, and often a proof. Where it leaves a gap, columns close it."""
    problem, rules, search = run.problem, run.problem.rules, LocalSearch(run)
    few_items = problem.n <= MAX_SIGNED_PRICING
    even = rules.max_size <= rules.min_size + 1
    edges = branch_and_cut.start(run, search, patient=even or not few_items)
    if not run.goes_on():
        return
    from cpp_solver.relaxations.clusters.relaxation import presses_on_the_cap

    # No pricer is quick for large clusters whose size is pinned, and there the edges do well.
    pinned = presses_on_the_cap(run) and rules.max_size > MEDIUM_CLUSTER and not rules.sizes
    if (few_items and not pinned) or (problem.has_size_rules and rules.max_size <= MEDIUM_CLUSTER):
        _columns(run, search)
    else:
        branch_and_cut.finish(run, search, edges)


def _specialist(run: Run) -> None:
    """It is exact with no size rules or links. Otherwise it solves a relaxation, for a bound."""
    problem, name = run.problem, SPECIALISTS[run.problem.criterion.name]
    run.methods.append(name.replace("_", "-"))
    raise_profile_bound(run)
    its_own = problem.worst != (problem.criterion.name == "p-median")
    exact = its_own and not (problem.has_size_rules or problem.has_groups or problem.has_apart)
    with run.budget.share(1.0 if exact else 0.3):
        import_module(f"{__package__}.{name}").solve(run)


def _in_general(run: Run, groups: int) -> None:
    if run.finished or (run.labels is not None and not run.budget.remains()):
        return
    if groups <= MAX_GROUPS:
        enumeration.solve(run)
        return
    run.methods.append("heuristic")
    with run.budget.share(0.3):
        raise_profile_bound(run)
    LocalSearch(run).persist()
