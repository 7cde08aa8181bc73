"""The annealing under rules: its tallies, and the partitions that it finds."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import KMeans

from cpp_solver.criteria.criterion import Siting
from cpp_solver.heuristics.cooling import Stage
from cpp_solver.heuristics.first import first_partition
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.heuristics.swap_annealing import SwapWalker
from cpp_solver.model.problem import Unsited, renumbered
from cpp_solver.model.rules import Rules, Wishes
from tests.brute_force import partitions
from tests.problems import CRITERIA, distances, planar
from tests.runs import new_run, problem_of, random_links


def planted_rules(rng, labels):
    """Resources, types and wishes that this partition keeps to, some of them tightly."""
    n, k = len(labels), labels.max() + 1
    pinned = np.arange(n) == 0
    usage = np.column_stack(
        (np.ones(n, int), rng.integers(2, size=n), rng.integers(10**7, size=n), pinned)
    )
    totals = np.array([usage[labels == cluster].sum(axis=0) for cluster in range(k)])
    slack = np.array([rng.integers(2), rng.integers(2), 10**7, 0])
    low = np.maximum(totals - slack, [2, 0, 0, 0])
    owner = np.flatnonzero(rng.random(n) < 0.5)
    mates = [np.setdiff1d(np.flatnonzero(labels == labels[item]), item) for item in owner]
    wanted = np.array([(rng.choice(each), rng.integers(n)) for each in mates], int).ravel()
    wishes = Wishes(owner, 2 * np.arange(len(owner) + 1), wanted)
    fewest = rng.integers(2, size=k)
    return Rules(usage, low, totals + slack, fewest, np.ones(k, int), 2, k, wishes)


def planted_problem(seed, n, k, criterion):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n) % k)
    group_of, apart = random_links(rng, n)
    return problem_of(
        distances(rng.random((n, 2))),
        criterion,
        k,
        rules=planted_rules(rng, labels),
        apart=apart & (labels[:, None] != labels),
        group_of=renumbered(group_of * k + labels),
        worst=bool(seed % 2),
    )


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("n", "k"), [(9, 3), (40, 2)])
def test_the_tallies_follow_the_partition(criterion, n, k):
    for seed in range(4):
        problem = planted_problem(seed, n, k, criterion)
        if problem.criterion.center and seed > 1:  # each item has its own demand
            demand = np.arange(n, dtype=float)
            problem = replace(
                problem,
                weights=problem.weights * demand,
                siting=Siting(demand),
                unsited=Unsited(problem.weights, problem.rules),
            )
        if problem.criterion.with_masses and seed > 1:
            weights = problem.weights + np.diag(np.arange(n) % 4 / 3)
            problem = replace(problem, weights=weights, criterion=problem.criterion.with_masses)
        walker = SwapWalker(new_run(problem))
        walker.find_neighbours()
        walker.start(walker.dealt(k), allowed_violation=1.0)
        slots, costs, loads, _, _, gauges, _ = walker.state
        for progress in np.linspace(0, 1, 20):
            walker.walk(Stage(300, 0.1, 1.0, progress, 0.0))
            used, labels = np.unique(slots.slot_of[problem.group_of], return_inverse=True)
            defined = np.bincount(labels) >= problem.criterion.min_members
            assert costs.of_slot[used][defined] == pytest.approx(problem.costs(labels)[defined])
            assert gauges.broken or loads.misfit.any() or problem.allows(labels)
            assert gauges.broken == 0 or not problem.allows(labels)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_it_finds_small_optima_under_every_kind_of_rule(criterion):
    for seed in range(3):
        problem, values = planted_problem(seed, 7, 3, criterion), []
        for clusters in partitions(7):
            labels = np.empty(7, np.int64)
            for label, members in enumerate(clusters):
                labels[list(members)] = label
            if len(clusters) <= 3 and problem.allows(labels):
                values.append(problem.value(labels))
        LocalSearch(run := new_run(problem)).settle()
        assert run.upper == pytest.approx(min(values)), seed


@pytest.mark.parametrize(("n", "k"), [(90, 4), (60, 10), (300, 5)])
def test_it_keeps_to_many_rules_at_once(n, k):
    LocalSearch(run := new_run(planted_problem(0, n, k, "clique"))).improve(2)
    assert run.labels is not None


def test_a_start_may_put_everything_in_one_slot():
    rules = Rules.on_size(np.ones(80, np.int64), 2, 2, 40, 40)
    walker = SwapWalker(new_run(problem_of(planar(80), "clique", 40, rules=rules)))
    assert np.bincount(walker.repaired(np.zeros(80, np.int64), 500)).tolist() == [2] * 40


@pytest.mark.parametrize("criterion", ["clique", "p-median"])
def test_it_finds_planted_clusters_whose_weights_must_be_all_but_equal(criterion):
    rng, truth = np.random.default_rng(0), np.arange(60) % 6
    points = rng.random((60, 2)) + 0.8 * np.column_stack(divmod(truth, 3))
    size = rng.integers(20, 80, 60)
    size[:6] += 800 - np.bincount(truth, size).astype(int)
    rules = Rules.on_size(size, 799, 801, 6, 6)
    run = new_run(problem_of(distances(points), criterion, 6, rules=rules))
    LocalSearch(run).improve(5)
    assert run.upper <= run.problem.value(truth) + 1e-9


def test_it_finds_planted_teams_that_grant_every_wish():
    rng, n = np.random.default_rng(0), 60
    wanted = np.column_stack(((np.arange(n) + 10) % n, rng.integers(n, size=(n, 2))))
    wishes = Wishes(np.arange(n), 3 * np.arange(n + 1), wanted.ravel())
    rules = replace(Rules.on_size(np.ones(n, np.int64), 6, 6, 10, 10), wishes=wishes)
    LocalSearch(run := new_run(problem_of(planar(n), "clique", 10, rules=rules))).improve(5)
    assert run.labels is not None


def test_on_many_points_its_first_attempt_beats_lloyds_method():
    points = np.random.default_rng(0).random((1500, 2))
    first_partition(run := new_run(problem_of(distances(points), "clique", 10)))
    LocalSearch(run).improve()
    labels = KMeans(10, n_init=1, random_state=0).fit_predict(points).astype(np.int64)
    assert run.upper < run.problem.value(labels)


def test_a_seed_repeats():
    runs = [new_run(planted_problem(0, 40, 5, "clique")) for _ in range(2)]
    for run in runs:
        LocalSearch(run).improve(5)
    assert runs[0].labels.tolist() == runs[1].labels.tolist()
