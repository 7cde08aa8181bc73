"""Choose the method from the problem's shape, and from what the root shows."""

from collections.abc import Callable
from importlib import import_module

from cpp_solver.core.problem import Problem
from cpp_solver.core.run import Run
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_cut, enumeration
from cpp_solver.search.profiles import raise_profile_bound
from cpp_solver.search.subsets import MAX_GROUPS

TINY = 10  # groups that enumeration settles before any LP is set up
SMALL_CLUSTER = 16  # the largest size at which pricing is surely quick
MAX_SIGNED_PRICING = 150  # items
MAX_ITEMS_ANY_SIZE = 45  # for pricing clusters of every size by depth-first search


def solve(run: Run) -> None:
    problem = run.problem
    groups = int(problem.group_of.max()) + 1
    if groups <= TINY:
        enumeration.solve(run)
    elif problem.is_clique:
        (_columns if _has_small_clusters(problem) else _cuts_then_either)(run)
    elif problem.criterion.name in _SPECIALISTS:
        _specialist(run)
        _in_general(run, groups)
    elif not problem.worst and groups > enumeration.INSTANT + 4 and _can_be_priced(problem):
        _columns(run)
    else:
        _in_general(run, groups)


def _has_small_clusters(problem: Problem) -> bool:
    return problem.has_size_rules and problem.rules.max_size <= SMALL_CLUSTER


def _can_be_priced(problem: Problem) -> bool:
    by_centres = problem.criterion.name == "k-means" and problem.points is not None
    return by_centres or _has_small_clusters(problem) or MAX_GROUPS < problem.n <= MAX_ITEMS_ANY_SIZE


def _columns(run: Run, search: LocalSearch | None = None) -> None:
    from cpp_solver.methods import branch_and_price

    if search is None:
        branch_and_price.solve(run)
    else:
        branch_and_price.finish(run, search)


def _cuts_then_either(run: Run) -> None:
    """The LP on edges is cheap, and often a proof. Where it leaves a gap, use columns."""
    problem, search = run.problem, LocalSearch(run)
    rules = problem.rules
    # The pricer's bound ignores sizes, so it is strong only where they rule out little.
    mild_sizes = rules.max_size > 0.75 * problem.total_size and rules.min_size < 6 and not rules.sizes
    priceable = mild_sizes and problem.n <= MAX_SIGNED_PRICING
    edges = branch_and_cut.start(run, search, patient=not priceable)
    if run.goes_on() and priceable:
        _columns(run, search)
    elif run.goes_on():
        branch_and_cut.finish(run, search, edges)


_SPECIALISTS = {"p-median": "p_median", "radius": "p_center", "diameter": "diameter", "split": "split"}


def _specialist(run: Run) -> None:
    """It is exact with no size rules or links. Otherwise it solves a relaxation, for a bound."""
    problem = run.problem
    solve: Callable[[Run], None] = import_module(f"{__package__}.{_SPECIALISTS[problem.criterion.name]}").solve
    run.methods.append(_SPECIALISTS[problem.criterion.name].replace("_", "-"))
    raise_profile_bound(run)
    its_own = problem.worst != (problem.criterion.name == "p-median")
    exact = its_own and not (problem.has_size_rules or problem.has_groups or problem.has_apart)
    with run.budget.share(1.0 if exact else 0.3):
        solve(run)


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
