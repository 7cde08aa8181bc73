"""The annealing under rules: its tallies, and the partitions that it finds."""

from dataclasses import replace

import numpy as np
import pytest

from cpp_solver.heuristics.cooling import Stage
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.heuristics.swap_walker import SwapWalker
from cpp_solver.model.problem import renumbered
from cpp_solver.model.rules import Rules, Wishes
from tests.brute_force import partitions
from tests.problems import CRITERIA, distances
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
            problem = replace(problem, weights=problem.weights * np.arange(n))
        if problem.criterion.with_masses and seed > 1:
            weights = problem.weights + np.diag(np.arange(n) % 4 / 3)
            problem = replace(problem, weights=weights, criterion=problem.criterion.with_masses)
        walker = SwapWalker(new_run(problem))
        walker.find_neighbours()
        walker.start(walker.dealt(k), leniency=1.0)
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
