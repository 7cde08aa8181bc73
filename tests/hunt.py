"""Hunt for a false proof: `python -m tests.hunt --small 100000 --medium 2000 --large 100`.

Small problems are checked against the brute force, through every function that reports a bound
or a status. On medium ones, the exact methods are checked against one another. On large ones, the
better of a pair together and apart must be the free optimum. Most runs have techniques switched
off, so that the others must do the work, and some are stopped at a random poll.
"""

import logging
import sys
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from fractions import Fraction

import click
import networkx as nx
import numpy as np
import pandas as pd

import cpp_solver as cpp
from cpp_solver.core.techniques import counting, switched_off, tally
from cpp_solver.methods.table import NotServed
from cpp_solver.networkx import modularity_communities
from cpp_solver.presolve import steps
from cpp_solver.sklearn import CliquePartition
from tests import brute_force
from tests.certificates import check_agreement, solve_and_verify
from tests.claims import check, check_best, check_bounds
from tests.problems import (
    CRITERIA,
    distances,
    random_problem,
    random_rules,
    random_siting,
    roster_rules,
    seminar_variant,
    stopping_at_poll,
    with_wishes,
)

FAMILIES = ("2-partition cuts", "odd wheel cuts", "pigeon cuts", "forest cuts", "Gomory cuts")
PRICERS = ("depth-first pricer", "signed pricer", "centre pricer")
# The hunt must use each of these.
TECHNIQUES = (
    *steps.NAMES, *FAMILIES, *PRICERS, "triangle cuts", "certificates", "branching on edges",
    "branching on clusters", "column enumeration", "strong branching",
    "depth-first pricer with cut rewards", "cases of the rules", "anchored pricer",
    "caps on the worst cluster", "pricer by counts",
    "branching on centres", "branching on the knapsack bound",
    "semidefinite rounds", "branching on the semidefinite bound",
    "branching on clusters under a cap", "colouring with sizes",
)  # fmt: skip
# And it switches each of these off, at these odds.
HANDICAPS = {
    **dict.fromkeys(sorted(steps.NAMES), 0.2),
    **dict.fromkeys(FAMILIES, 0.5),
    "depth-first pricer": 0.2,
    "signed pricer": 0.2,
    "column enumeration": 0.6,
    "dual ascent": 0.7,
    "enumeration of a few items": 0.8,
    "strong branching": 0.3,
    "branching on centres": 0.3,
    "colouring with sizes": 0.3,
    **dict.fromkeys(("dual box", "entropic master", "reduced-cost fixing", "smoothing"), 0.3),
}
HEURISTICS = ["local search", "repair of knapsacks", "swaps of centres"]
EXACT = ("branch-and-cut", "branch-and-price")
RARE = ("heuristic", "greedy", "enumerate", "semidefinite", *["auto"] * 5)
SLOW = ("heuristic", "semidefinite")  # on small problems, so they are always stopped at some poll


@contextmanager
def hindered(rng, method="auto"):
    off = [name for name, odds in HANDICAPS.items() if rng.random() < odds] * (rng.random() < 0.6)
    off += HEURISTICS * (rng.random() < 0.6 and method != "heuristic")
    polls = 2 ** rng.uniform(0, 9) if rng.random() < 0.25 else 300 * (method in SLOW)
    stops = stopping_at_poll(polls) if polls else nullcontext()
    with switched_off(off), stops, suppress(NotServed):
        yield


def solve(data, options, method, rng, seconds):
    """One result, or none if the method does not serve this problem."""
    with hindered(rng, method):
        seed = int(rng.integers(99))
        return [cpp.solve(data, method=method, time_limit=seconds, seed=seed, **options)]
    return []


def certified(seed, data, given, matrix, options, optimum):
    """One result whose certificate verifies, or none if no certificate covers this problem."""
    rng, found = np.random.default_rng([seed, 9]), None
    method = str(rng.choice([*EXACT, "auto", "auto", "semidefinite"]))
    with hindered(rng, method):
        found = solve_and_verify(data, method=method, time_limit=0.3, **given)
    if found is None:
        return []
    result, verdict = found
    tally("certificates")
    check_agreement(result, verdict, matrix)
    if optimum is not None:
        check_bounds(verdict.lower_bound, verdict.upper_bound, matrix, options, optimum)
    return [result]


def as_pair_list(matrix, rng):
    """In random order, and without the pairs of the commonest weight."""
    first, second = np.triu_indices(len(matrix), 1)
    commonest = Counter(matrix[first, second].tolist()).most_common(1)[0][0]
    graph = nx.empty_graph(len(matrix))
    for pair in rng.permutation(len(first)).tolist():
        if (weight := matrix[first[pair], second[pair]]) != commonest:
            graph.add_edge(int(second[pair]), int(first[pair]), weight=weight)
    return graph, {"missing": commonest}


def random_points(rng, n):
    """Perhaps with duplicates, with far outliers, or far from the origin."""
    points = rng.normal(size=(n, rng.integers(1, 4))).round(rng.choice([0, 1, 9]))
    points[: rng.choice([0, 0, 1, 2]), 0] += 10.0 ** rng.integers(2, 13)
    return rng.permutation(points) + rng.choice([0, 0, 1e6, 1e10])


def random_input(seed, rng, sizes, criteria, worst, rules=random_rules):
    """The data and the options that say how to take them; then their matrix, step and options."""
    matrix, step, options = random_problem(seed, sizes, rules, criteria, worst)
    form = rng.random()
    if form < (0.5 if options["criterion"] == "k-means" else 0.15):
        points = random_points(rng, len(matrix))
        options.pop("threshold", None)
        return points, {"metric": "euclidean"}, distances(points), 0.0, options
    return *(as_pair_list(matrix, rng) if form > 0.85 else (matrix, {})), matrix, step, options


def small(seed):
    rng, varied = np.random.default_rng([seed, 1]), seed % 2 == 0
    criteria, rules = CRITERIA if varied else ["clique"], random_rules
    if seed % 20 == 1:
        rules = seminar_variant
    data, form, matrix, step, options = random_input(
        seed, rng, (4, 8), criteria, 0.3 * varied, rules
    )
    ranking = brute_force.ranking(matrix, options, 3 + seed % 2)
    optimum, given = ranking[0][0] if ranking else None, options | form
    start = {"initial": list(map(list, ranking[-1][1]))} if ranking and rng.random() < 0.3 else {}
    rare = str(rng.choice(RARE))
    results = [each for name in (*EXACT, rare) for each in solve(data, given | start, name, rng, 2)]
    results += certified(seed, data, given | start, matrix, options, optimum)
    with hindered(rng):
        results += other_function(seed % 20, data, given, matrix, options, ranking)
    for result in results:
        check(result, matrix, step, options, optimum)
        yield result.status
    if seed % 7 == 0:
        yield from three_best(data, given, rare, rng, matrix, step, options, ranking)


def other_function(turn, data, given, matrix, options, ranking):
    """The results behind one of the other functions, once its own figures are checked."""
    given, optimum = given | {"time_limit": 2}, ranking[0][0] if ranking else None
    if turn == 1:
        return [cpp.explain(data, **given).result]
    if turn in (2, 3, 4):
        found = cpp.bounds(data, **given)
        for row in found.rows if ranking else ():
            if row.value is not None and row.side != "optimum":
                shown = 1e-10 * abs(row.value) + 1e-11 * np.abs(matrix).max() / 1024
                ends = (
                    (row.value - shown, np.inf)
                    if row.side == "lower"
                    else (-np.inf, row.value + shown)
                )
                check_bounds(*ends, matrix, options, optimum)
        return [found.result]
    if turn in (5, 6) and ranking:
        return [cpp.assess(data, list(map(list, ranking[-1][1])), **given).best]
    if turn in (7, 8) and ranking and not isinstance(data, nx.Graph):
        with warnings.catch_warnings(action="ignore"), suppress(cpp.InputError):
            return [
                CliquePartition(**{"metric": "precomputed"} | given).fit(pd.DataFrame(data)).result_
            ]
    return []


def roster_input(seed, rng, sizes, criteria, worst):
    """As `random_input`, with the rules on columns, named clusters and centres."""
    data, form, matrix, step, options = random_input(
        seed, rng, sizes, criteria, worst, roster_rules
    )
    if options["criterion"] == "clique" and rng.random() < 0.4:
        matrix, options = with_wishes(rng, options)
        return pd.DataFrame({"place": range(len(matrix))}), {}, matrix, 1.0, options
    return data, form, matrix, step, options


def rostered(seed):
    rng, varied = np.random.default_rng([seed, 6]), seed % 2 == 0
    data, form, matrix, step, options = roster_input(
        seed, rng, (4, 8), CRITERIA if varied else ["clique"], 0.3 * varied
    )
    yield from against_the_best(seed, rng, data, form, matrix, step, options)


def sited(seed):
    rng, rules = np.random.default_rng([seed, 7]), roster_rules if seed % 3 == 0 else random_rules
    data, form, matrix, step, options = random_input(
        seed, rng, (4, 8), ("p-median", "radius", "k-means"), 0.3, rules
    )
    options |= random_siting(rng, len(matrix), options["criterion"])
    step /= 8 if "demand" in options else 1
    yield from against_the_best(seed, rng, data, form, matrix, step, options)


def against_the_best(seed, rng, data, form, matrix, step, options):
    ranking, given = brute_force.ranking(matrix, options, 3), options | form
    optimum, methods = ranking[0][0] if ranking else None, [*EXACT, *RARE, *["auto"] * 5]
    results = [
        each
        for name in (*EXACT, str(rng.choice(RARE)))
        for each in solve(data, given, name, rng, 0.3)
    ]
    results += certified(seed, data, given, matrix, options, optimum)
    with hindered(rng):
        results += other_function(2 + seed // 2 % 20, data, given, matrix, options, ranking)
    for result in results:
        check(result, matrix, step, options, optimum)
        yield result.status
    yield from three_best(
        data, given, str(rng.choice(methods)), rng, matrix, step, options, ranking
    )


def three_best(data, given, method, rng, matrix, step, options, ranking):
    best = []
    with hindered(rng, method):
        best = cpp.solve_best(data, 3, method=method, time_limit=0.3, **given)
    if best:
        check_best(best, matrix, step, options, ranking[:3], 3)
        yield f"of the last of the best {best[-1].status}"


def classic(seed):
    rng = np.random.default_rng([seed, 3])
    points = random_points(rng, rng.integers(4, 9))
    method = str(rng.choice(["k-means", "single", "complete", "average", "divisive"]))
    k = int(rng.integers(2, 4))
    if len(np.unique(points, axis=0)) < k:
        return
    with hindered(rng):
        found = cpp.run_classic(points, method, k, compare=True, metric="euclidean", time_limit=2)
    asked, matrix = found.items.options, distances(points)
    options = {
        "criterion": asked.criterion,
        "aggregate": asked.aggregate,
        "n_clusters": found.n_clusters,
    }
    check(found.best, matrix, 0.0, options, brute_force.optimum(matrix, options))
    yield found.best.status


def modularity(seed):
    rng = np.random.default_rng([seed, 4])
    n, resolution = int(rng.integers(4, 9)), float(rng.choice([1, 1, 0.5, 1.7]))
    graph = nx.gnm_random_graph(n, rng.integers(2, 2 * n), seed=seed, directed=seed % 3 == 0)
    for *_, edge in graph.edges(data=True):
        edge["weight"] = [1, int(rng.integers(1, 9)), rng.random()][seed % 5 % 3]
    arcs = [[Fraction(value) for value in row] for row in nx.to_numpy_array(graph).tolist()]
    leaving, entering = list(map(sum, arcs)), list(map(sum, zip(*arcs, strict=True)))
    total = sum(leaving)
    gain = np.array(arcs) / total - Fraction(resolution) * np.outer(leaving, entering) / total**2
    matrix, options = gain + gain.T, random_rules(rng, n)
    with hindered(rng):
        result = modularity_communities(graph, resolution=resolution, time_limit=2, **options)
    if (optimum := brute_force.optimum(matrix, options | {"maximize": True})) is None:
        assert result.labels is None
    else:
        optimum += gain.trace()
        assert result.lower_bound - 1e-14 <= optimum <= result.upper_bound + 1e-14
        assert result.status != "optimal" or abs(result.objective - optimum) < 1e-7
    yield result.status


def medium(seed):
    rng, varied = np.random.default_rng([seed, 2]), seed % 4 == 1
    sizes = (15, 17) if seed % 2 else (15, 40)
    criteria = CRITERIA if varied else ["clique"] * 5 + ["k-means"]
    draw = roster_input if seed % 3 == 2 else random_input
    data, form, matrix, step, options = draw(seed, rng, sizes, criteria, 0.3 * varied)
    methods = ("auto", *EXACT, "enumerate" if seed % 2 else SLOW[seed % 4 // 2])
    results = [each for name in methods for each in solve(data, options | form, name, rng, 0.5)]
    results += certified(seed, data, options | form, matrix, options, None)
    yield from agree(results, matrix, step, options)


def crowded(seed):
    """Plain distances in even clusters, where the trees must branch; against enumeration."""
    rng = np.random.default_rng([seed, 8])
    n, criterion = int(rng.integers(11, 15)), (*CRITERIA, "radius", "radius", "diameter")[seed % 13]
    matrix = distances(rng.random((n, 2)))
    options = {"criterion": criterion, "n_clusters": int(rng.integers(3, 5)), "balanced": True}
    options["aggregate"] = "worst" if seed % 13 >= 10 or rng.random() < 0.4 else "sum"
    if rng.random() < 0.5:
        options |= {"attributes": {"band": rng.choice(list("abc"), n).tolist()}, "spread": ["band"]}
    methods = (*EXACT, "auto")
    results = [each for name in methods for each in solve(matrix, options, name, rng, 0.5)]
    results.append(cpp.solve(matrix, method="enumerate", **options))
    yield from agree(results, matrix, 0.0, options)


def large(seed):
    rng = np.random.default_rng([seed, 5])
    n, criterion = int(rng.integers(40, 111)), str(rng.choice(["clique", "clique", *CRITERIA]))
    points = rng.normal(size=(n, 2)) + 3 * rng.normal(size=(5, 2))[rng.integers(5, size=n)]
    matrix, options = distances(points), {"criterion": criterion, **seminar_variant(rng, n)}
    if criterion == "clique" and rng.random() < 0.5:
        matrix = (matrix - 3) * (1 - np.eye(n))
    elif "n_clusters" not in options:
        options |= {"n_clusters": 5, "min_size": 2, "max_size": n}
    pair = [rng.choice(n, 2, replace=False).tolist()]
    free, together, apart = (
        cpp.solve(matrix, time_limit=2, seed=seed, **options, **links)
        for links in ({}, {"must_link": pair}, {"cannot_link": pair})
    )
    # Together and apart cover all partitions, so the better of their bounds is a bound too.
    better = max if brute_force.is_maximised(options) else min
    sides = [side for side in (together, apart) if side.labels is not None]
    if len(sides) == 2:
        ends = {
            end: better(getattr(side, end) for side in sides)
            for end in ("lower_bound", "upper_bound")
        }
        proved = all(side.status == "optimal" for side in sides)
        best = better(sides, key=lambda side: side.objective)
        either = replace(
            best, **ends, history=(), status=best.status if proved else cpp.Status.FEASIBLE
        )
        yield from agree([free, either], matrix, 0.0, options)


def agree(results, matrix, step, options):
    """Any partition that one of them found must respect every one's bound."""
    score = brute_force.scorer(matrix, options)
    best = max if brute_force.is_maximised(options) else min
    known = best((score(r.clusters) for r in results if r.labels is not None), default=None)
    for result in results:
        check(result, matrix, step, options, known)
        yield result.status


def hunt(kind, seeds, reached):
    """Yield each seed that shows a fault, with the fault."""
    with counting() as counts:
        for seed in seeds:
            try:
                reached.update(f"status {status}" for status in kind(seed))
            except Exception as fault:
                yield seed, fault
    reached.update(counts)


@click.command()
@click.option("--small", "smalls", default=10_000, help="Problems of up to 8 items.")
@click.option(
    "--medium",
    "mediums",
    default=200,
    help="Problems of 15 to 40 items, and twice as many of 11 to 14.",
)
@click.option("--large", "larges", default=20, help="Problems of 40 to 110 items.")
@click.option("--first", default=0, help="The first seed.")
def main(smalls, mediums, larges, first):
    logging.disable()
    reached, faults = Counter(dict.fromkeys(TECHNIQUES, 0)), 0
    counts = {
        small: smalls // 2,
        rostered: smalls * 2 // 5,
        sited: smalls // 10,
        classic: smalls // 40,
        modularity: smalls // 40,
        crowded: mediums * 2,
        medium: mediums,
        large: larges,
    }
    for kind, count in counts.items():
        for seed, fault in hunt(kind, range(first, first + count), reached):
            print(
                f"{kind.__name__}({seed}):",
                *traceback.format_exception(fault, limit=-2),
                flush=True,
            )
            faults += 1
    for name, count in sorted(reached.items()):
        print(f"{count:>12,}  {name}")
    print(f"{faults} faults in {sum(counts.values()):,} problems")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
