"""When each method is worth a turn of `auto`, and with what settings.

These are measured rules of thumb. They decide how soon a proof comes, and never whether it holds.
"""

from typing import Any

from cpp_solver.model.run import Run, needs_clusters
from cpp_solver.solvers.enumeration import MAX_GROUPS

# Groups or items.
TINY = 10  # enumeration settles these before any LP is set up
QUICK_TO_ENUMERATE = 16  # for the criteria whose pricers are slower
FEW_FOR_A_CONE = 30  # up to here an LP is quicker than the semidefinite bound
MAX_ITEMS_ANY_SIZE = 45  # for pricing clusters of every size by depth-first search
MANY_FOR_THE_WORST = 50  # past this, the sum bounds the worst cluster first
MANY_FOR_A_SAMPLE = 60
MANY_FOR_A_PROOF = 85  # past this, no LP closes a `WIDE_GAP` at the root
MAX_SIGNED_PRICING = 160
SLOW_LP, SLOW_CONE = 200, 1000  # past these, the first bound of each takes seconds
MANY_FOR_A_CONE = 3000  # past this, the bounds of samples add up to more
MANY_FOR_REGIONS = 3000  # past this, exact neighbourhoods wait for the bound
# Members of a cluster.
TINY_CLUSTER = 5  # pricing gives a bound at once
SMALL_CLUSTER = 13  # pricing is surely quick
LARGE_CLUSTER = 15  # from this mean, the semidefinite bound beats columns
MEDIUM_CLUSTER = 19  # pricing still beats branch-and-cut
# Clusters.
FEW_IN_THE_PLANE = 12  # with more, pricing by centres beats the semidefinite bound
FEW_FOR_QUICK_SAMPLES = 25

WIDE_GAP = 0.25


def enumeration(run: Run) -> bool:
    """It is quick on a few items, and huge weights do not blur it as they do an LP."""
    groups = run.problem.n_groups
    is_few = groups <= TINY or (groups <= MAX_GROUPS and run.problem.has_huge_weights)
    return is_few and run.context.is_on("enumeration of a few items")


def location(run: Run) -> bool:
    return not run.problem.criterion.additive


def capacitated(run: Run) -> bool:
    return needs_clusters(run.problem)


def certificate(run: Run) -> bool:
    return run.context.certifying


def diameter_sample(run: Run) -> bool:
    return location(run) and run.problem.n > MANY_FOR_A_SAMPLE


def mean_cluster(run: Run) -> bool:
    return run.problem.worst and run.problem.n_groups > MANY_FOR_THE_WORST


def samples(run: Run) -> bool:
    n, k = run.problem.n, run.problem.rules.max_clusters
    return n > MANY_FOR_A_CONE or (n > SLOW_CONE and k <= FEW_FOR_QUICK_SAMPLES)


def sample_settings(run: Run) -> dict[str, Any]:
    return {"persists": run.problem.n > MANY_FOR_A_CONE}


def dropping_rules(run: Run) -> bool:
    return run.problem.n > SLOW_LP and not _has_small_clusters(run)


def cone(run: Run) -> bool:
    """For large clusters. In few dimensions pricing is quick, so they must be larger still."""
    problem, rules, k = run.problem, run.problem.rules, run.problem.rules.max_clusters
    if problem.worst or problem.n_groups <= FEW_FOR_A_CONE:
        return False
    if not (problem.criterion.sums_squares or problem.is_weighted_k_means):
        is_large = problem.n_groups > 2 * FEW_FOR_A_CONE and problem.n >= LARGE_CLUSTER * k
        is_halved = k == 2 and problem.n_groups > MAX_ITEMS_ANY_SIZE
        return problem.is_clique and (is_halved or is_large)
    if problem.is_weighted_k_means and problem.n > SLOW_LP:
        return problem.n > TINY_CLUSTER * k  # no entropic master serves it
    if problem.points is not None and problem.points.shape[1] <= 3 and not rules.bind_clusters:
        return problem.n >= 2 * LARGE_CLUSTER * k and k <= FEW_IN_THE_PLANE
    return not _has_small_clusters(run)


def early_cone(run: Run) -> bool:
    """Under rules the LPs take long to give a bound, and the semidefinite root does not."""
    problem, rules = run.problem, run.problem.rules
    if rules.are_void or run.labels is None or problem.n > SLOW_CONE or cone(run):
        return False
    if problem.least_weight < 0:  # attraction fills the clusters, and blunts the pricers
        many = MANY_FOR_A_PROOF if _has_small_clusters(run) else SLOW_LP
        return problem.n > many and rules.max_size > TINY_CLUSTER
    if problem.is_k_means and not rules.bind_clusters:
        return False  # pricing by centres is as quick
    many = 2 * SLOW_LP if rules.max_size <= MEDIUM_CLUSTER else SLOW_LP
    return problem.n > max(many, TINY_CLUSTER * rules.max_clusters)


def late_cone(run: Run) -> bool:
    """Where the LP on edges has left no proof in sight."""
    is_wide = run.upper - run.lower > WIDE_GAP * max(abs(run.lower), abs(run.upper))
    return is_wide and run.problem.n > MANY_FOR_A_PROOF and edges(run)


def edges(run: Run) -> bool:
    return run.problem.is_clique and not _has_small_clusters(run)


def edge_settings(run: Run) -> dict[str, Any]:
    """The LP on edges is cheap, and often a proof. Where it leaves a gap, columns may close it."""
    rules = run.problem.rules
    is_even = rules.max_size <= rules.min_size + 1
    return {
        "patient": is_even or run.problem.n > MAX_SIGNED_PRICING,
        "hands_over": lambda run: columns(run) or late_cone(run),
        **node_limit(run),
    }


def early_region_settings(run: Run) -> dict[str, Any]:
    return {"regions": run.problem.n <= MANY_FOR_REGIONS}


def columns(run: Run) -> bool:
    from cpp_solver.solvers.columns.pricer_choice import presses_on_the_cap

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


def node_limit(run: Run) -> dict[str, Any]:
    """A tree that grows past this is slower than enumeration, whose time each group triples."""
    groups = run.problem.n_groups
    if groups > MAX_GROUPS or run.context.certifying:  # no certificate covers enumeration
        return {}
    return {"max_nodes": 20 + 3 ** max(0, groups - 15)}


def _has_small_clusters(run: Run) -> bool:
    rules = run.problem.rules
    return rules.bind_clusters and rules.max_size <= SMALL_CLUSTER
