"""One function for each kind of problem: it solves a seed's, checks it, and yields the statuses."""

import warnings
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd

import cpp_solver as cpp
from cpp_solver.networkx import modularity_communities
from cpp_solver.sklearn import CliquePartition
from tests import brute_force
from tests.certificates import check_agreement, solve_and_verify
from tests.claims import check, check_best, check_bounds
from tests.hunt import inputs
from tests.hunt.handicaps import SLOW, hindered
from tests.long_runs import killed_at_save
from tests.problems import (
    CRITERIA,
    random_rules,
    random_siting,
    roster_rules,
    seminar_variant,
)
from tests.switches import tally

EXACT = ("branch-and-cut", "branch-and-price")
RARE = ("heuristic", "greedy", "enumerate", "semidefinite", *["auto"] * 5)


def solve(data, options, method, rng, seconds):
    """One result, or none if the method does not serve this problem."""
    with hindered(rng, method):
        seed = int(rng.integers(99))
        options = options | {"method": method, "time_limit": seconds, "seed": seed}
        return [resumed(data, options, rng) if rng.random() < 0.15 else cpp.solve(data, **options)]
    return []


def resumed(data, options, rng):
    with TemporaryDirectory() as folder:
        options = options | {"checkpoint": Path(folder, "search")}
        for _ in range(2):
            with killed_at_save(int(2 ** rng.uniform(0, 7))):
                cpp.solve(data, **options)
        tally("resumed runs", options["checkpoint"].exists())
        return cpp.solve(data, **options)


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


def small(seed):
    rng, varied = np.random.default_rng([seed, 1]), seed % 2 == 0
    criteria, rules = CRITERIA if varied else ["clique"], random_rules
    if seed % 20 == 1:
        rules = seminar_variant
    data, form, matrix, step, options = inputs.random_input(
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


def rostered(seed):
    rng, varied = np.random.default_rng([seed, 6]), seed % 2 == 0
    data, form, matrix, step, options = inputs.roster_input(
        seed, rng, (4, 8), CRITERIA if varied else ["clique"], 0.3 * varied
    )
    yield from against_the_best(seed, rng, data, form, matrix, step, options)


def sited(seed):
    rng, rules = np.random.default_rng([seed, 7]), roster_rules if seed % 3 == 0 else random_rules
    data, form, matrix, step, options = inputs.random_input(
        seed, rng, (4, 8), ("p-median", "radius", "k-means"), 0.3, rules
    )
    options |= random_siting(rng, len(matrix), options["criterion"])
    step /= 8 if "demand" in options else 1
    yield from against_the_best(seed, rng, data, form, matrix, step, options)


def extreme(seed):
    rng = np.random.default_rng([seed, 10])
    matrix, step, options = inputs.past_exactness(seed, rng)
    yield from against_the_best(seed, rng, matrix, {}, matrix, step, options)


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
    points = inputs.random_points(rng, rng.integers(4, 9))
    method = str(rng.choice(["k-means", "single", "complete", "average", "divisive"]))
    k = int(rng.integers(2, 4))
    if len(np.unique(points, axis=0)) < k:
        return
    with hindered(rng):
        found = cpp.run_classic(points, method, k, compare=True, metric="euclidean", time_limit=2)
    asked = found.items.options
    matrix, _ = inputs.measured(points, asked.criterion)
    options = {
        "criterion": asked.criterion,
        "aggregate": asked.aggregate,
        "n_clusters": found.n_clusters,
    }
    check(found.best, matrix, 0.0, options, brute_force.optimum(matrix, options))
    yield found.best.status


def modularity(seed):
    rng = np.random.default_rng([seed, 4])
    graph, resolution = inputs.network(seed, rng)
    gain = modularity_gains(graph, resolution)
    matrix, options = gain + gain.T, random_rules(rng, len(graph))
    with hindered(rng):
        result = modularity_communities(graph, resolution=resolution, time_limit=2, **options)
    if (optimum := brute_force.optimum(matrix, options | {"maximize": True})) is None:
        assert result.labels is None
    else:
        optimum += gain.trace()
        assert result.lower_bound - 1e-14 <= optimum <= result.upper_bound + 1e-14
        assert result.status != "optimal" or abs(result.objective - optimum) < 1e-7
    yield result.status


def modularity_gains(graph, resolution):
    arcs = [[Fraction(value) for value in row] for row in nx.to_numpy_array(graph).tolist()]
    leaving, entering = list(map(sum, arcs)), list(map(sum, zip(*arcs, strict=True)))
    total = sum(leaving)
    return np.array(arcs) / total - Fraction(resolution) * np.outer(leaving, entering) / total**2


def medium(seed):
    rng, varied = np.random.default_rng([seed, 2]), seed % 4 == 1
    sizes = (15, 17) if seed % 2 else (15, 40)
    criteria = CRITERIA if varied else ["clique"] * 5 + ["k-means"]
    draw = inputs.roster_input if seed % 3 == 2 else inputs.random_input
    data, form, matrix, step, options = draw(seed, rng, sizes, criteria, 0.3 * varied)
    methods = ("auto", *EXACT, "enumerate" if seed % 2 else SLOW[seed % 4 // 2])
    results = [each for name in methods for each in solve(data, options | form, name, rng, 0.5)]
    results += certified(seed, data, options | form, matrix, options, None)
    yield from agree(results, matrix, step, options)


def crowded(seed):
    """Plain distances in even clusters, where the trees must branch; against enumeration."""
    rng = np.random.default_rng([seed, 8])
    matrix, options = inputs.even_clusters(seed, rng)
    methods = (*EXACT, "auto")
    results = [each for name in methods for each in solve(matrix, options, name, rng, 0.5)]
    results.append(cpp.solve(matrix, method="enumerate", **options))
    yield from agree(results, matrix, 0.0, options)


def large(seed):
    rng = np.random.default_rng([seed, 5])
    matrix, options = inputs.blobs(rng)
    pair = [rng.choice(len(matrix), 2, replace=False).tolist()]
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
