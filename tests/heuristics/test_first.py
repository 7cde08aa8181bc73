"""The first partition: valid where the rules are tight, and sensible where there is no time."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

from cpp_solver.heuristics import repair
from cpp_solver.heuristics.first import first_partition
from cpp_solver.model.building import build
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from cpp_solver.model.rules import Rules
from tests.problems import distances, random_weights
from tests.runs import new_run, problem_of


def first(weights, k, polls=np.inf, **fields):
    first_partition(run := new_run(problem_of(weights, "clique", k, **fields), polls))
    return run


def balanced(size, k):
    return Rules.on_size(size, size.sum() // k, -(-size.sum() // k), k, k)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n", "k", "pairs"), [(400, 2, 380), (600, 3, 1150), (150, 6, 1000)])
def test_it_parts_the_pairs_of_a_planted_colouring(n, k, pairs, seed):
    rng = np.random.default_rng(seed)
    colour, apart = np.arange(n) % k, np.zeros((n, n), np.bool_)
    differing = np.argwhere(np.triu(colour[:, None] != colour))
    apart[*rng.choice(differing, pairs, replace=False).T] = True
    assert first(distances(rng.random((n, 2))), k, apart=apart | apart.T).labels is not None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n", "k", "top"), [(76, 8, 2000), (60, 10, 100), (90, 6, 10**6)])
def test_it_balances_unequal_weights_to_within_one(n, k, top, seed):
    rng = np.random.default_rng(seed)
    rules = balanced(rng.integers(top // 30, top, n), k)
    assert first(distances(rng.random((n, 2))), k, rules=rules).labels is not None


def test_it_balances_a_weight_in_clusters_of_equal_counts():
    rng = np.random.default_rng(0)
    usage = np.column_stack((np.ones(80, int), rng.integers(1, 20_000, 80)))
    low, count = usage.sum(axis=0)[None] // 5, np.array([5])
    rules = Rules(usage, low, low + [0, 1], count, count, 5, 5)
    assert first(distances(rng.random((80, 2))), 5, rules=rules).labels is not None


def test_with_no_time_it_is_no_worse_than_singletons():
    weights = random_weights(np.random.default_rng(0), 35, signed=True)[0]
    assert first(weights, 1, 0, rules=Rules.on_size(np.ones(35, int), 1, 35, 1, 35)).upper <= 0


@pytest.mark.parametrize("sizes", [(100,) * 7, (50, 250, 400), (3,) * 200 + (4,) * 25])
def test_with_no_time_its_clusters_are_compact(sizes):
    rng = np.random.default_rng(0)
    rules = Rules.of_sizes(np.ones(700, int), sizes)
    run = first(distances(rng.random((700, 2))), len(sizes), 0, rules=rules)
    assert run.upper < 0.8 * run.problem.value(rng.permutation(run.labels))


def planted_roster(n, size, seed, titles):
    """Classes with as many girls as boys, in which one of each pupil's wishes is met."""
    rng, pupils = np.random.default_rng(seed), np.arange(n)
    classmate = pupils // size * size + (pupils + rng.integers(1, size, n)) % size
    strangers = (pupils + rng.integers(1, n, (len(titles) - 1, n))) % n
    wishes = rng.permuted(np.char.add("p", np.vstack((classmate, strangers)).astype(str)), axis=0)
    columns = {"sex": np.array(["F", "M"])[pupils % 2]} | dict(zip(titles, wishes, strict=True))
    return pd.DataFrame(columns, [f"p{pupil}" for pupil in pupils]).sample(frac=1, random_state=rng)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n", "wishes"), [(1200, ["one", "two", "three"]), (300, ["only"])])
def test_it_grants_the_wishes_that_annealing_leaves(n, wishes, seed):
    options = Options(wishes=wishes, grant_one=True, spread=["sex"], sizes=[30] * (n // 30))
    problem = build(make_request(planted_roster(n, 30, seed, wishes), options))[0]
    with mock.patch.object(repair, "grant_wishes", wraps=repair.grant_wishes) as grant_wishes:
        first_partition(run := new_run(problem))
    assert grant_wishes.called and run.labels is not None
