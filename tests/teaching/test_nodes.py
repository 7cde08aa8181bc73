"""What the steps of a tree claim, against every partition."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import cpp_solver as cpp
from cpp_solver.report.steps import step_drawings
from tests import brute_force

N = 7
REQUESTS = [
    {"min_size": 2},
    {"min_size": 3},
    {"max_size": 2, "maximize": True},
    {"maximize": True, "threshold": 5.25},
    {"n_clusters": 3},
    {"n_clusters": 2, "maximize": True, "cannot_link": [(0, 1)], "must_link": [(2, 3)]},
    {"sizes": [2, 5]},
    {"max_clusters": 2, "cannot_link": [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)], "min_size": 2},
]
CASES = [
    *(
        (method, options)
        for method in ("branch-and-cut", "branch-and-price")
        for options in REQUESTS
    ),
    ("branch-and-price", {"criterion": "k-means", "n_clusters": 3}),
    ("branch-and-price", {"criterion": "p-median", "n_clusters": 3}),
    ("branch-and-price", {"criterion": "cut", "n_clusters": 3}),
]


@cache
def explained(case, seed):
    method, options = CASES[case]
    matrix = squareform(np.random.default_rng(seed).integers(4, 40, N * (N - 1) // 2) / 4)
    explanation = cpp.explain(matrix, method=method, **options)
    steps = json.loads(json.dumps(explanation.to_dict(whole=True), allow_nan=False))["steps"]
    return matrix, options, explanation, steps


def best_under(nodes, number, matrix, options):
    links = {
        "together": [*options.get("must_link", ())],
        "apart": [*options.get("cannot_link", ())],
    }
    while number:
        ((verdict, pair),) = nodes[number]["decision"].items()
        links[verdict].append(pair)
        number = nodes[number]["parent"]
    decided = {"must_link": links["together"], "cannot_link": links["apart"]}
    return brute_force.optimum(matrix, options | decided)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", range(len(CASES)))
def test_every_bound_fate_and_reduced_cost_is_true(case, seed):
    matrix, options, explanation, steps = explained(case, seed)
    sign = -1 if brute_force.is_maximised(options) else 1
    optimum = brute_force.optimum(matrix, options)
    assert explanation.result.objective == pytest.approx(optimum and float(optimum))
    nodes = {node["node"]: node for step in steps for node in step.get("nodes", ())}
    score, rounds = brute_force.scorer(matrix, options), []
    for step in steps:
        if step["stage"] == "pricing":
            rounds.append(step)
            for new in step["found"] if "sizes" not in options else ():
                prices = sum(step["prices"][item] for item in new["cluster"])
                reduced = score([new["cluster"]]) - prices - step["cluster_price"]
                assert new["reduced_cost"] == pytest.approx(reduced, abs=1e-6)
                assert sign * reduced < 1e-6
        elif step["stage"] == "node":
            best = best_under(nodes, step["node"], matrix, options)
            bounds = [each["bound"] for each in (step, *rounds) if each["bound"] is not None]
            assert best is None or all(sign * (best - bound) > -1e-6 for bound in bounds)
            if step["fate"] == "empty":
                assert best is None
            elif step["fate"] == "solved":
                assert step["best"] == pytest.approx(float(best))
            elif step["fate"] == "pruned":
                assert best is None or sign * (best - step["best"]) > -1e-6
            rounds = []
    assert "open" not in {node["fate"] for node in nodes.values()}
    assert len(step_drawings(explanation.steps)) == len(steps)


def test_those_cases_meet_every_fate():
    steps = [
        step for case in range(len(CASES)) for seed in range(4) for step in explained(case, seed)[3]
    ]
    assert set(Counter(step.get("fate") for step in steps)) >= {
        "branched",
        "solved",
        "pruned",
        "empty",
    }


def test_a_stopped_search_leaves_nodes_open_and_a_long_one_is_cut_short():
    matrix = squareform(np.random.default_rng(0).integers(-9, 10, 18 * 17 // 2))
    explanation = cpp.explain(matrix, method="branch-and-cut", gap=0.02)
    assert "open" in explanation.steps[-1].summary().splitlines()[-1]
    many = explanation.steps * 100
    explanation.__dict__["steps"] = many
    assert f"{len(many) - 200:,} more steps" in explanation.summary()
