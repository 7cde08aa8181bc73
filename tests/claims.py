"""Check what a result claims against the known optimum, in exact fractions."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from statistics import median

import numpy as np

from tests import brute_force

SITING = ("demand", "candidates", "fixed_centers")


def net_weights(matrix, options):
    return (matrix - options.get("threshold", 0)) * (1 - np.eye(len(matrix)))


def rounding(matrix, options, value):
    """How far off a double may be that stands for a value of about this size."""
    weights, cancelling = net_weights(matrix, options), 0.0
    if options.get("criterion") in ("cut", "normalized-cut"):
        cancelling = np.abs(weights).sum()
    elif options.get("criterion", "clique") == "clique":
        cancelling = min(weights.clip(0).sum(), -weights.clip(max=0).sum())
    from_threshold = abs(options.get("threshold", 0)) * len(matrix) ** 2
    return 4e-15 * (abs(float(value)) + cancelling + from_threshold)


def tolerance(matrix, step, options, clusters):
    """What docs/reference.md lets a partition lose and still be optimal."""
    if step:
        return step / 2
    weights, criterion = net_weights(matrix, options), options.get("criterion", "clique")
    pairs = [pair for cluster in clusters for pair in combinations(cluster, 2)]
    sizes = np.sort(np.abs(weights[weights != 0]))
    typical = (
        median([abs(weights[pair]) for pair in pairs] or [0]) or sizes[len(sizes) // 4 :][:1].sum()
    )
    if criterion == "cut" and options.get("aggregate") != "worst":
        return 2e-7 * max(1, len(pairs)) * typical
    for i, j in pairs:
        weights[i, j] = weights[j, i] = typical
    plain = {key: options[key] for key in ("criterion", "aggregate", *SITING) if key in options}
    power = 2 if criterion in ("k-means", "variance") else 1
    return 1e-7 * (abs(float(brute_force.scorer(weights, plain)(clusters))) or typical**power)


def check_bounds(lower, upper, matrix, options, optimum):
    slack = Fraction(rounding(matrix, options, optimum))
    assert lower == -math.inf or (lower < math.inf and Fraction(lower) <= optimum + slack), "lower"
    assert upper == math.inf or (upper > -math.inf and Fraction(upper) >= optimum - slack), "upper"


def check(result, matrix, step, options, optimum):
    """`optimum` is None if there is no partition."""
    if optimum is None:
        assert result.status in ("infeasible", "unknown")
        return
    assert result.status != "infeasible"
    for bounds in (*result.history, result):
        check_bounds(bounds.lower_bound, bounds.upper_bound, matrix, options, optimum)
    if result.status == "unknown":
        return
    clusters = [np.flatnonzero(result.labels == c).tolist() for c in range(result.labels.max() + 1)]
    assert brute_force.is_valid(clusters, options, matrix)
    if "named_clusters" in options:
        assert brute_force.fits_rooms(result.cluster_names, clusters, options)
    value = brute_force.scorer(matrix, options)(clusters)
    assert abs(value - Fraction(result.objective)) <= rounding(matrix, options, value)
    if result.status == "optimal":
        assert abs(value - optimum) <= tolerance(matrix, step, options, clusters), "false proof"
        assert result.gap == 0


def check_best(results, matrix, step, options, ranking, count):
    """Each result is judged by the best partition that does not come before it.

    `ranking` has the `count` best.
    """
    listed = []
    for result in results:
        others = [value for value, clusters in ranking if sorted(map(list, clusters)) not in listed]
        check(replace(result, history=()), matrix, step, options, others[0] if others else None)
        assert result.clusters not in listed
        listed.append(result.clusters)
    values = [result.objective for result in results]
    assert values == sorted(values, reverse=brute_force.is_maximised(options))
    assert 1 <= len(results) <= count
    if results[-1].labels is not None and len(results) < len(ranking):
        assert "there may be one" in results[-1].message
