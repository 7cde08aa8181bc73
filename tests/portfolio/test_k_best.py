"""The several best partitions, against the brute force."""

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.portfolio import k_best
from tests import brute_force
from tests.claims import check_best
from tests.problems import planar, signed, stopping_at_poll
from tests.switches import switched_off


@pytest.mark.parametrize("method", ["auto", "branch-and-cut", "branch-and-price"])
def test_all_the_partitions_come_once_each_and_in_order(method):
    matrix = (planar(5) - 500) * (1 - np.eye(5))
    results = cpp.solve_best(matrix, 60, method=method)
    assert [result.status for result in results] == ["optimal"] * 52
    check_best(results, matrix, 1.0, {}, brute_force.ranking(matrix, {}, 60), 60)


@pytest.mark.parametrize("polls", [0, 3, 10, 30, 100, 300])
def test_a_list_that_is_cut_short_claims_no_more_than_it_knows(polls):
    matrix, options = planar(8), {"n_clusters": 3, "min_size": 2}
    with stopping_at_poll(polls), switched_off(["enumeration of a few items"]):
        results = cpp.solve_best(matrix, 6, **options)
    check_best(results, matrix, 1.0, options, brute_force.ranking(matrix, options, 6), 6)


def test_a_method_that_takes_no_links_is_refused():
    with pytest.raises(cpp.InputError, match="one partition only"):
        cpp.solve_best(planar(6), 2, method="greedy", min_size=2)


def test_values_that_differ_in_the_last_bit_come_in_order():
    line = np.array([-1e9, 0.1, 1.4, 1.2, 0.5, 1.2, 1.6])
    results = cpp.solve_best(abs(line[:, None] - line), 6, criterion="dispersion", min_size=2)
    values = [result.objective for result in results]
    assert values == sorted(values, reverse=True)


@pytest.mark.parametrize("most", [1, 3, 6])
def test_alternatives_that_are_never_searched_keep_a_true_bound(most, monkeypatch):
    monkeypatch.setattr(k_best, "MAX_ALTERNATIVES", most)
    matrix = (planar(6) - 300) * (1 - np.eye(6))
    results = cpp.solve_best(matrix, 12)
    check_best(results, matrix, 1.0, {}, brute_force.ranking(matrix, {}, 12), 12)


def test_a_stop_ends_a_long_list(monkeypatch):
    monkeypatch.setattr(k_best, "OVERTIME_SECONDS", 1e-9)
    with stopping_at_poll(200):
        results = cpp.solve_best(signed(12), 5000)
    assert len(results) < 200 and results[-1].interrupted
    assert "there may be one" in results[-1].message
