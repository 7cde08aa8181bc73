"""Choose among the methods: each that serves and suits the problem gets a turn, in this order."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from cpp_solver.core.techniques import is_on
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.enumeration import MAX_GROUPS
from cpp_solver.model.run import Run
from cpp_solver.tree.keeping import keeping

TINY = 10  # groups that enumeration settles before any LP is set up
QUICK_TO_ENUMERATE = 16  # groups, for the criteria whose pricers are slower
TINY_CLUSTER = 5  # members, up to which pricing gives a bound at once
SMALL_CLUSTER = 13  # the largest size at which pricing is surely quick
MEDIUM_CLUSTER = 19  # and at which it still beats branch-and-cut
MAX_SIGNED_PRICING = 160  # items
MAX_ITEMS_ANY_SIZE = 45  # for pricing clusters of every size by depth-first search
MANY_FOR_A_SAMPLE = 60  # items
MANY_FOR_THE_WORST = 50  # groups, past which the sum bounds the worst cluster first
FEW_FOR_A_CONE = 30  # groups, up to which an LP is quicker than the semidefinite bound
SLOW_LP, SLOW_CONE = 200, 1000  # items, past which the first bound of each takes seconds
MANY_FOR_A_CONE = 3000  # items, past which the bounds of samples add up to more
MANY_FOR_A_PROOF, WIDE_GAP = 85, 0.25  # items, and a gap at the root, past which no LP closes it
FEW_FOR_QUICK_SAMPLES = 25  # clusters
MANY_FOR_REGIONS = 3000  # items, past which exact neighbourhoods wait for the bound
LARGE_CLUSTER = 15  # the mean size from which the semidefinite bound beats columns
FEW_IN_THE_PLANE = 12  # clusters, past which pricing by centres beats it
TREES = ("semidefinite", "branch_and_cut", "branch_and_price")  # a resumed run starts at one


class Turn(NamedTuple):
    module: str  # has `serves(problem)` and `solve(run, search)`, and is imported on demand
    suits: Callable[[Run], bool] = lambda run: True
    settings: Callable[[Run], dict[str, Any]] = lambda run: {}


def solve(run: Run, search: LocalSearch) -> None:
    last_tree: int | None = None
    with keeping(run, "turn", lambda: last_tree) as resumed:
        for place, turn in enumerate(RANKING[resumed:], resumed or 0):
            if run.finished or (run.labels is not None and not run.budget.remains()):
                return
            if place == resumed or turn.suits(run):
                method = import_module(f"{__package__}.{turn.module}")
                if method.serves(run.problem):
                    last_tree = place if turn.module in TREES else last_tree
                    method.solve(run, search, **turn.settings(run))


def _is_best_enumerated(run: Run) -> bool:
    """Enumeration is quick on a few items, and huge weights do not blur it as they do an LP."""
    groups = run.problem.n_groups
    is_few = groups <= TINY or (groups <= MAX_GROUPS and run.problem.has_huge_weights)
    return is_few and is_on("enumeration of a few items")


def _has_small_clusters(run: Run) -> bool:
    rules = run.problem.rules
    return rules.bind_clusters and rules.max_size <= SMALL_CLUSTER


def _has_large_clusters(run: Run) -> bool:
    """In few dimensions columns are priced quickly, so there the clusters must be larger still."""
    problem, k = run.problem, run.problem.rules.max_clusters
    if problem.worst or problem.n_groups <= FEW_FOR_A_CONE:
        return False
    if not (problem.criterion.sums_squares or problem.is_weighted_k_means):
        is_large = problem.n_groups > 2 * FEW_FOR_A_CONE and problem.n >= LARGE_CLUSTER * k
        is_halved = k == 2 and problem.n_groups > MAX_ITEMS_ANY_SIZE
        return problem.is_clique and (is_halved or is_large)
    if problem.is_weighted_k_means and problem.n > SLOW_LP:
        return problem.n > TINY_CLUSTER * k  # no entropic master serves it
    if (
        problem.points is not None
        and problem.points.shape[1] <= 3
        and not problem.rules.bind_clusters
    ):
        return problem.n >= 2 * LARGE_CLUSTER * k and k <= FEW_IN_THE_PLANE
    return not _has_small_clusters(run)


def _node_limit(run: Run) -> dict[str, Any]:
    """A tree that grows past this is slower than enumeration, whose time each group triples."""
    groups = run.problem.n_groups
    return {"max_nodes": 20 + 3 ** max(0, groups - 15)} if groups <= MAX_GROUPS else {}


def _suits_edges(run: Run) -> bool:
    return run.problem.is_clique and not _has_small_clusters(run)


def _is_far_from_proof(run: Run) -> bool:
    is_wide = run.upper - run.lower > WIDE_GAP * max(abs(run.lower), abs(run.upper))
    return is_wide and run.problem.n > MANY_FOR_A_PROOF and _suits_edges(run)


def _suits_samples(run: Run) -> bool:
    n, k = run.problem.n, run.problem.rules.max_clusters
    return n > MANY_FOR_A_CONE or (n > SLOW_CONE and k <= FEW_FOR_QUICK_SAMPLES)


def _wants_an_early_cone(run: Run) -> bool:
    """Under rules the LPs take long to give a bound, and the semidefinite root does not."""
    problem, rules = run.problem, run.problem.rules
    if rules.are_void or problem.n > SLOW_CONE or _has_large_clusters(run):
        return False
    if problem.least_weight < 0:  # attraction fills the clusters, and blunts the pricers
        many = MANY_FOR_A_PROOF if _has_small_clusters(run) else SLOW_LP
        return problem.n > many and rules.max_size > TINY_CLUSTER
    if problem.is_k_means and not rules.bind_clusters:
        return False  # pricing by centres is as quick
    many = 2 * SLOW_LP if rules.max_size <= MEDIUM_CLUSTER else SLOW_LP
    return problem.n > max(many, TINY_CLUSTER * rules.max_clusters)


def _edges_first(run: Run) -> dict[str, Any]:
    """The LP on edges is cheap, and often a proof. Where it leaves a gap, columns may close it."""
    rules = run.problem.rules
    is_even = rules.max_size <= rules.min_size + 1
    return {
        "patient": is_even or run.problem.n > MAX_SIGNED_PRICING,
        "hands_over": lambda run: _suits_columns(run) or _is_far_from_proof(run),
        **_node_limit(run),
    }


def _suits_columns(run: Run) -> bool:
    from cpp_solver.relaxations.clusters.pricers.choice import presses_on_the_cap

    problem, rules = run.problem, run.problem.rules
    if problem.worst or not (problem.criterion.sums_pairs or problem.criterion.sums_squares):
        return problem.n_groups > QUICK_TO_ENUMERATE
    if not problem.is_clique:
        by_members = _has_small_clusters(run) or MAX_GROUPS < problem.n <= MAX_ITEMS_ANY_SIZE
        by_centres = problem.is_k_means and problem.points is not None
        return problem.n_groups > QUICK_TO_ENUMERATE and (by_members or by_centres)
    if rules.bind_clusters and rules.max_size <= MEDIUM_CLUSTER:
        return True
    # No pricer is quick for large clusters whose size is pinned, and there the edges do well.
    is_pinned = presses_on_the_cap(problem, run.labels) and not rules.typed
    return problem.n <= MAX_SIGNED_PRICING and not (is_pinned and rules.max_size > MEDIUM_CLUSTER)


RANKING = (
    Turn("enumeration", _is_best_enumerated),
    Turn("location", lambda run: not run.problem.criterion.additive),
    Turn(
        "diameter_sample",
        lambda run: run.problem.n > MANY_FOR_A_SAMPLE and not run.problem.criterion.additive,
    ),
    Turn(
        "mean_cluster", lambda run: run.problem.worst and run.problem.n_groups > MANY_FOR_THE_WORST
    ),
    Turn(
        "samples",
        _suits_samples,
        lambda run: {"persists": run.problem.n > MANY_FOR_A_CONE},
    ),
    Turn("without_rules", lambda run: run.problem.n > SLOW_LP and not _has_small_clusters(run)),
    Turn("semidefinite", _has_large_clusters),
    Turn("semidefinite_root", _wants_an_early_cone, lambda run: {"patient": False}),
    Turn("branch_and_cut", _suits_edges, _edges_first),
    Turn("semidefinite_root", _is_far_from_proof),
    Turn("neighbourhoods", settings=lambda run: {"regions": run.problem.n <= MANY_FOR_REGIONS}),
    Turn("branch_and_price", _suits_columns, _node_limit),
    Turn("neighbourhoods"),
    Turn("enumeration"),
    Turn("heuristic"),
)
