"""Hunt for a false proof: `python -m tests.hunt --small 100000 --medium 2000`.

Small problems are checked against the brute force. On medium ones, the exact methods are checked
against one another. Some runs get no local search, some are stopped at a random poll, and some
get so few cuts and listed columns that they must branch.
"""

import pkgutil
import sys
import traceback
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest import mock

import click
import numpy as np

import cpp_solver as cpp
from tests import brute_force
from tests.problems import (
    CRITERIA,
    check,
    distances,
    random_problem,
    stopping_at_poll,
    without_local_search,
)

# For each technique, a function and what its call must show for the technique to have been used.
TECHNIQUES = {
    "branching on edges": (
        "relaxations.edges.relaxation.EdgeBounds.__call__",
        lambda a, r: a[1].node.apart,
    ),
    "branching on clusters": (
        "relaxations.clusters.relaxation.ClusterBounds.__call__",
        lambda a, r: a[1].node.together,
    ),
    "triangles": ("relaxations.edges.inequalities.triangles._violated", lambda a, r: len(r)),
    "2-partitions": ("relaxations.edges.inequalities.two_partitions._search", lambda a, r: len(r)),
    "stars": ("relaxations.edges.inequalities.stars.signed_rows", lambda a, r: r),
    "odd wheels": ("relaxations.edges.inequalities.odd_wheels._separate", lambda a, r: r),
    "pigeons": ("relaxations.edges.inequalities.pigeons.signed_rows", lambda a, r: r),
    "forests": ("relaxations.edges.inequalities.forests.uniform_rows", lambda a, r: r),
    "remainder cuts": ("relaxations.clusters.master.Master.add_cuts", lambda a, r: True),
    "bounded pricer": (
        "relaxations.clusters.pricers.depth_first.DepthFirstPricer.cheapest",
        lambda a, r: True,
    ),
    "bounded pricer under cuts": (
        "relaxations.clusters.pricers.depth_first.DepthFirstPricer.cheapest",
        lambda a, r: len(a[1].cut_rewards),
    ),
    "signed pricer": (
        "relaxations.clusters.pricers.signed.SignedPricer.cheapest",
        lambda a, r: True,
    ),
    "centre pricer": (
        "relaxations.clusters.pricers.centers.CenterPricer.cheapest",
        lambda a, r: True,
    ),
    "listed columns": ("relaxations.clusters.sources.Listed.cheapest", lambda a, r: True),
    "merging": ("presolve.reductions._safe_merges", lambda a, r: r.max() + 1 < len(r)),
    "components": ("presolve.reductions.solve_parts", lambda a, r: True),
    "huge weights": ("presolve.reductions._without_huge_weights", lambda a, r: r is not a[0]),
    "criterion as clique": ("presolve.reductions._as_clique", lambda a, r: r),
    "no large clusters": (
        "presolve.reductions._without_large_clusters",
        lambda a, r: r is not a[0],
    ),
}
# Settings under which the search cannot take its usual short way.
HANDICAPS = {
    "methods.auto.TINY": 1,
    "relaxations.clusters.pricers.depth_first.MAX_SIZE": 6,
    "relaxations.clusters.pricers.signed.LISTING_EFFORT": 0.1,
    "relaxations.clusters.relaxation.CUTS_PER_ROUND": 1,
    "relaxations.clusters.relaxation.MAX_LISTED": 4,
    "relaxations.clusters.relaxation.MAX_LISTED_WITH_CUTS": 4,
    "relaxations.clusters.relaxation.ROOT_STALL": (1, 1.0),
    "relaxations.clusters.relaxation.SMALL_CLUSTERS": 1,
    "relaxations.edges.relaxation.ROOT_STALL": (0, 1.0),
    "relaxations.edges.relaxation.SLOW_ASCENT": (0, 1.0),
    "relaxations.edges.relaxation.STUCK_ASCENT": (0, 1.0),
    "relaxations.clusters.column_generation.LARGE_CLUSTER": 2,
}


@contextmanager
def counting(reached):
    def spy(name, function, used):
        def call(*arguments):
            result = function(*arguments)
            reached[name] += bool(used(arguments, result))
            return result

        return call

    for target, _ in TECHNIQUES.values():  # kernels must not be compiled against a spy
        pkgutil.resolve_name(f"cpp_solver.{target}")
    with ExitStack() as stack:
        for name, (target, used) in TECHNIQUES.items():
            function = pkgutil.resolve_name(f"cpp_solver.{target}")
            stack.enter_context(mock.patch(f"cpp_solver.{target}", spy(name, function, used)))
        yield


def solve(matrix, options, method, rng, seconds):
    """None if the method does not serve this problem."""
    with ExitStack() as stack:
        if rng.random() < 0.5 and method != "heuristic":
            stack.enter_context(without_local_search())
        if rng.random() < 0.25:
            stack.enter_context(stopping_at_poll(2 ** rng.uniform(0, 9)))
        for target, value in HANDICAPS.items() if rng.random() < 0.6 else ():
            if rng.random() < 0.7:
                stack.enter_context(mock.patch(f"cpp_solver.{target}", value))
        try:
            return cpp.solve(
                matrix, method=method, time_limit=seconds, seed=int(rng.integers(99)), **options
            )
        except cpp.InputError as refusal:
            if "cannot serve" not in str(refusal) and "copes with" not in str(refusal):
                raise
    return None


def small(seed):
    rng = np.random.default_rng([seed, 1])
    criteria = CRITERIA if seed % 3 == 0 else ["clique"]
    matrix, step, options = random_problem(
        seed, (4, 8), criteria=criteria, worst=0.3 * (seed % 3 == 0)
    )
    optimum = brute_force.optimum(matrix, options)
    rare = ("cutting-plane", "heuristic", "greedy", "enumerate", *["auto"] * 6)
    for method in ("branch-and-cut", "branch-and-price", rng.choice(rare)):
        if (result := solve(matrix, options, str(method), rng, 5)) is not None:
            check(result, matrix, step, options, optimum)
            yield result.status


def medium(seed):
    rng = np.random.default_rng([seed, 2])
    sizes = (15, 17) if seed % 2 else (15, 40)
    criteria = CRITERIA if seed % 4 == 1 else ["clique"] * 5 + ["k-means"]
    matrix, step, options = random_problem(
        seed, sizes, criteria=criteria, worst=0.3 * (seed % 4 == 1)
    )
    if options["criterion"] == "k-means" and rng.random() < 0.7:
        matrix = distances(rng.normal(size=(len(matrix), 2)).round(1))
    methods = (
        "auto",
        "branch-and-cut",
        "branch-and-price",
        "enumerate" if seed % 2 else "heuristic",
    )
    results = [solve(matrix, options, method, rng, 0.5) for method in methods]
    results = [result for result in results if result is not None]
    # Any partition that a method found must respect every method's bound.
    score = brute_force.scorer(matrix, options)
    best = max if brute_force.is_maximised(options) else min
    known = best((score(r.clusters) for r in results if r.labels is not None), default=None)
    for result in results:
        check(result, matrix, step, options, known)
        yield result.status


def hunt(kind, seeds, reached):
    """Yield each seed that shows a fault, with the fault."""
    with counting(reached):
        for seed in seeds:
            try:
                reached.update(f"status {status}" for status in kind(seed))
            except Exception as fault:
                yield seed, fault


@click.command()
@click.option("--small", "smalls", default=10_000, help="Problems of up to 8 items.")
@click.option("--medium", "mediums", default=200, help="Problems of 15 to 40 items.")
@click.option("--first", default=0, help="The first seed.")
def main(smalls, mediums, first):
    reached, faults = Counter(dict.fromkeys(TECHNIQUES, 0)), 0
    for kind, count in ((small, smalls), (medium, mediums)):
        for seed, fault in hunt(kind, range(first, first + count), reached):
            print(
                f"{kind.__name__}({seed}):",
                *traceback.format_exception(fault, limit=-1),
                flush=True,
            )
            faults += 1
    for name, count in reached.items():
        print(f"{count:>10,}  {name}")
    print(f"{faults} faults in {smalls + mediums:,} problems")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
