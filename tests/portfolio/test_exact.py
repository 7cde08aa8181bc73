"""Every method that claims a proof agrees with the brute force."""

from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cpp_solver as cpp
from tests import brute_force
from tests.claims import check
from tests.problems import (
    CRITERIA,
    random_problem,
    seminar_variant,
    stopping_at_poll,
    without_local_search,
)
from tests.properties import examples, proves, seeds

EXACT = ("auto", "cutting-plane", "branch-and-cut", "branch-and-price", "enumerate")


@pytest.mark.slow
@pytest.mark.parametrize("method", EXACT)
@examples(60)
@given(seeds, st.booleans())
def test_the_seminars_four_variants_are_proved(method, seed, unaided):
    proves(method, *random_problem(seed, rules=seminar_variant), unaided)


@pytest.mark.slow
@pytest.mark.parametrize("method", [method for method in EXACT if method != "cutting-plane"])
@examples(150)
@given(seeds, st.booleans())
def test_any_mix_of_constraints_is_proved(method, seed, unaided):
    proves(method, *random_problem(seed), unaided)


@pytest.mark.slow
@pytest.mark.parametrize("worst", [0, 1])
@pytest.mark.parametrize("criterion", CRITERIA)
@examples(25)
@given(seeds)
def test_every_objective_is_proved(criterion, worst, seed):
    proves("auto", *random_problem(seed, criteria=[criterion], worst=worst))


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["k-means", "variance", "cut", "normalized-cut"])
@examples(40)
@given(seeds, st.booleans())
def test_branch_and_price_proves_the_additive_criteria(criterion, seed, unaided):
    proves("branch-and-price", *random_problem(seed, criteria=[criterion]), unaided)


@pytest.mark.slow
@examples(100)
@given(seeds)
def test_the_heuristic_finds_a_valid_partition_and_a_true_bound(seed):
    matrix, step, options = random_problem(seed, criteria=CRITERIA + ("clique",) * 5, worst=0.3)
    optimum = brute_force.optimum(matrix, options)
    result = cpp.solve(matrix, method="heuristic", **options)
    check(result, matrix, step, options, optimum)
    assert (result.labels is None) == (optimum is None)


@pytest.mark.slow
@pytest.mark.parametrize("method", [*EXACT, "heuristic", "greedy"])
@examples(80)
@given(seeds, st.integers(0, 40), st.booleans())
def test_stopped_at_any_poll_the_bounds_still_hold(method, seed, poll, unaided):
    rules = {"rules": seminar_variant} if method in ("cutting-plane", "greedy") else {}
    matrix, step, options = random_problem(seed, **rules)
    with stopping_at_poll(poll), without_local_search() if unaided else nullcontext():
        try:
            result = cpp.solve(matrix, method=method, **options)
        except cpp.InputError as refusal:
            assume("cannot serve" not in str(refusal))
            raise
    check(result, matrix, step, options, brute_force.optimum(matrix, options))


@pytest.mark.slow
@examples(100)
@given(seeds, st.sampled_from([0.0, -3.0, 2.0, "forbid"]), st.booleans())
def test_a_pair_list_gives_what_its_matrix_gives(seed, missing, capped):
    import networkx as nx

    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(8, 0.4, seed=seed)
    for _, _, edge in graph.edges(data=True):
        edge["weight"] = float(rng.integers(-4, 9))
    matrix = nx.to_numpy_array(graph, nonedge=0.0 if missing == "forbid" else missing)
    np.fill_diagonal(matrix, 0)
    options = {"maximize": True, "threshold": 1.0, "cannot_link": [(0, 1)]}
    options |= {"max_size": 3, "must_link": [(2, 3)]} if capped else {}
    result = cpp.solve(graph, missing=missing, **options)
    if missing == "forbid":
        options["cannot_link"] = [(0, 1), *nx.non_edges(graph)]
    assert result.status in ("optimal", "infeasible")
    check(result, matrix, 1.0, options, brute_force.optimum(matrix, options))
