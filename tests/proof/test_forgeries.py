"""The checker never accepts a false claim, and a malformed file only makes it say no."""

import base64
import copy
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.proof.checker import ON_PAIRS, clusters
from cpp_solver.proof.checker.goals import ONE, ClusterRules, Dense, Goal
from cpp_solver.proof.checker.reading import Fields, Invalid
from cpp_solver.proof.hints import sum_of_squares
from cpp_solver.proof.steps import numbers, wholes
from tests import brute_force
from tests.claims import check_bounds
from tests.problems import distances, random_rules
from tests.switches import switched_off

N = 7
AIDS = ["local search", "2-partition cuts", "Gomory cuts"]
NO_CUTS = {"sizes": numbers([]), "cuts": numbers([]), "moduli": wholes([]), "sets": wholes([])}
# For each rule, the certificate's fields without it.
WITHOUT = {
    "must_link": {"must_link": wholes([])},
    "cannot_link": {"cannot_link": wholes([])},
    "min_size": {"min_size": 1},
    "max_size": {"max_size": 99},
    "n_clusters": {"fewest": 1, "most": N},
    "max_clusters": {"most": N},
    "limits": {"limits": []},
    "candidates": {"candidates": wholes(np.ones(N))},
    "fixed_centers": {"fixed": wholes(np.zeros(N))},
}
MEDIAN_RULES = [
    {},
    {"min_size": 2},
    {"max_size": 3, "fixed_centers": [0, 5]},
    {"must_link": [(0, 1), (2, 6)], "cannot_link": [(2, 3), (3, 4), (4, 5), (5, 6), (3, 6)]},
    {"attributes": {"kg": [3, -1, 2, 0, 4, 1, 2]}, "limits": {"kg": (3, 4)}},
]


def problem(seed):
    rng = np.random.default_rng(seed)
    criterion = ["clique", "clique", "clique", "cut", "k-means", "p-median"][seed % 6]
    upper = np.triu(rng.integers(-9 if seed % 6 in (0, 1, 3) else 1, 10, (N, N)), 1)
    options = random_rules(rng, N) if seed % 6 else {}
    options = {name: options[name] for name in options.keys() & WITHOUT.keys()}
    if "n_clusters" in options:
        options.pop("max_clusters", None)
    if seed % 12 == 1:
        options |= {"attributes": {"kg": rng.integers(-1, 5, N).tolist()}, "limits": {"kg": (1, 6)}}
    if seed % 4 == 2 or seed % 12 == 7:
        options = [{"min_size": 2}, {"max_size": 3}, {"max_clusters": 2}][seed // 12 % 3]
    if criterion == "p-median":
        siting = {"n_clusters": 3, "candidates": [0, 1, 2, 3, 4], "fixed_centers": [0]}
        options = siting | MEDIAN_RULES[seed // 6 % len(MEDIAN_RULES)]
    method = rng.choice(["branch-and-cut", "branch-and-price", "semidefinite"])
    return 1.0 * (upper + upper.T), options | {"criterion": criterion}, method


@pytest.fixture(scope="module")
def genuine(tmp_path_factory):
    """Problems with their certificates. Without local search and most cuts, the trees branch."""
    path, found = tmp_path_factory.mktemp("genuine") / "proof.json", []
    for seed in range(72):
        matrix, options, method = problem(seed)
        method = method if options["criterion"] in ("clique", "cut") else "auto"
        path.unlink(missing_ok=True)
        with switched_off(AIDS * (seed % 7 < 4)):
            result = cpp.solve(matrix, certificate=path, method=method, time_limit=0.5, **options)
        if result.labels is not None:
            found.append((matrix, options, json.loads(path.read_text())))
    return found


@pytest.fixture
def verify(tmp_path):
    def verify(matrix, certificate):
        content = (
            certificate if isinstance(certificate, bytes) else json.dumps(certificate).encode()
        )
        (tmp_path / "forged.json").write_bytes(content)
        return cpp.verify(matrix, tmp_path / "forged.json")

    return verify


def ignore(progress):
    pass


def bound_alone(certificate):
    forged = copy.deepcopy(certificate)
    del forged["claim"]["labels"]
    return forged


def places(tree):
    """Each container in a certificate, with each of its keys."""
    for key, value in list(tree.items() if isinstance(tree, dict) else enumerate(tree)):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def changed(value, rng):
    """A value of the same type, but for one multiplier, item or flag."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + int(rng.choice([-1, 1, 5]))
    if not (isinstance(value, str) and value[2:3] == ":" and len(value) > 3):
        return value
    array = np.frombuffer(base64.b64decode(value[3:]), value[:2]).astype(float)
    at = rng.integers(len(array))
    array[at] = rng.choice([0, -array[at], array[at] + 1, 2 * array[at], array[at] - 1])
    array = np.delete(array, at) if rng.random() < 0.2 else array
    return numbers(array) if value[:2] == "f8" else wholes(array)


def test_the_genuine_ones_use_every_step(genuine, verify):
    assert all(verify(matrix, certificate).valid for matrix, _, certificate in genuine)
    kinds = {step["step"] for *_, certificate in genuine for step in certificate["steps"]}
    assert kinds >= set(ON_PAIRS) - {"equal counts"} | {"prices"}


@pytest.mark.slow
def test_no_change_of_steps_proves_a_claim_past_the_optimum(genuine, verify):
    rng = np.random.default_rng(0)
    for matrix, options, certificate in genuine:
        claim = certificate["claim"]
        sign, offset = (-0.5, matrix.sum() / 2) if options["criterion"] == "cut" else (1, 0)
        optimum = (sign * float(brute_force.optimum(matrix, options)) + offset) / claim["unit"]
        for attempt in range(12):
            forged = bound_alone(certificate)
            forged["claim"]["bound"] = optimum + 1e-6
            if attempt:
                holder, key = (spots := list(places(forged["steps"])))[rng.integers(len(spots))]
                if attempt % 4:
                    holder[key] = changed(holder[key], rng)
                else:
                    del holder[key]
            assert not verify(matrix, forged).valid


@pytest.mark.slow
def test_a_proof_does_not_carry_over_to_other_rules_or_data(genuine, verify):
    rng, false_claims = np.random.default_rng(1), Counter()
    for matrix, options, certificate in genuine:
        proved, variants = verify(matrix, certificate), []
        for rule in sorted(options.keys() & WITHOUT.keys()):
            forged = bound_alone(certificate)
            forged["question"] |= WITHOUT[rule]
            if options["criterion"] == "cut":
                forged["question"]["fewest"] = max(2, forged["question"]["fewest"])
            variants.append((rule, matrix, {k: options[k] for k in options if k != rule}, forged))
        for _ in range(3):
            other, (i, j) = matrix.copy(), rng.choice(N, 2, replace=False)
            other[i, j] = other[j, i] = max(matrix.min(), matrix[i, j] - rng.integers(1, 12))
            variants.append(("data", other, options, bound_alone(certificate)))
        for what, data, rules, forged in variants:
            verdict, optimum = verify(data, forged), brute_force.optimum(data, rules)
            check_bounds(verdict.lower_bound, verdict.upper_bound, data, rules, optimum)
            false_claims[what] += (
                not proved.lower_bound - 1e-6 < optimum < proved.upper_bound + 1e-6
            )
    assert all(false_claims[what] for what in (*WITHOUT, "data")), false_claims


@pytest.mark.slow
def test_the_p_median_on_clusters_proves_its_optimum_and_no_more(genuine, verify):
    """Branch on every pair until one partition is left, so that `evident` alone decides."""

    def steps(group, apart):
        for i, j in combinations(range(N), 2):
            if group[i] != group[j] and {group[i], group[j]} not in [{*group[p]} for p in apart]:
                yield {"step": "branch", "pair": wholes([i, j])}
                yield from steps(group, [*apart, [i, j]])
                yield from steps(np.where(group == group[i], group[j], group), apart)
                return
        yield {"step": "evident"}

    every_partition = list(steps(np.arange(N), []))
    medians = [each for each in genuine if "on_clusters" in each[2]["claim"]]
    for matrix, options, certificate in medians[:4]:
        forged = bound_alone(certificate) | {"steps": every_partition}
        assert verify(matrix, forged).lower_bound == brute_force.optimum(matrix, options)
        forged["claim"]["bound"] += 1
        assert not verify(matrix, forged).valid


def test_a_dropped_leaf_is_named(genuine, verify):
    matrix, _, certificate = max(genuine, key=lambda each: len(each[2]["steps"]))
    assert (
        "left open" in verify(matrix, certificate | {"steps": certificate["steps"][:-1]}).statement
    )


def test_a_partition_must_have_its_value_and_meet_the_rules(genuine, verify):
    rng = np.random.default_rng(2)
    for matrix, options, certificate in genuine:
        forged, labels = copy.deepcopy(certificate), rng.integers(3, size=N)
        parts = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
        is_valid = brute_force.is_valid(parts, options, matrix)
        value = float(brute_force.scorer(matrix, options)(parts)) if is_valid else 0.0
        forged["claim"] |= {"labels": wholes(labels), "objective": value}
        verdict = verify(matrix, forged)
        assert verdict.valid if is_valid else "breaks a rule" in verdict.statement
        forged["claim"]["objective"] -= 0.01
        assert not verify(matrix, forged).valid


JUNK = [
    None, True, -1, 0, 10**30, 1e308, -1e308, 5e-324, float("nan"), "", "f8:", "i8:AAAA", "i1:!",
    "\x1b[2J", "é", [], {}, [[]], [{}], {"metric": 1}, wholes([2**62] * N), wholes([-1] * N),
    numbers([1e308] * N), numbers([np.inf] * N), numbers([-1e-308] * N),
]  # fmt: skip


@pytest.mark.slow
def test_a_malformed_field_never_crashes_it_or_proves_more(genuine, verify):
    rng = np.random.default_rng(3)
    for matrix, options, certificate in genuine:
        optimum = brute_force.optimum(matrix, options)
        for _ in range(25):
            forged = copy.deepcopy(certificate)
            holder, key = (spots := list(places(forged)))[rng.integers(len(spots))]
            holder[key] = JUNK[rng.integers(len(JUNK))]
            verdict = verify(matrix, forged)
            if forged["question"] == certificate["question"]:
                check_bounds(verdict.lower_bound, verdict.upper_bound, matrix, options, optimum)


def test_a_damaged_file_never_crashes_it(genuine, verify):
    rng, (matrix, _, certificate) = np.random.default_rng(4), genuine[1]
    content = json.dumps(certificate).encode()
    for damaged in (b"", b"[" * 10**5, b"\x80\x04K\x01.", b"9" * 10**4, content[:-9]):
        assert "not a certificate" in verify(matrix, damaged).statement
    assert "version 1" in verify(matrix, certificate | {"version": 2}).statement
    for _ in range(300):
        damaged = bytearray(content)
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        assert verify(matrix, bytes(damaged)).statement


@pytest.mark.parametrize("lists", [False, True])
@pytest.mark.parametrize("columns", [None, np.array([[1], [2], [3]], np.uint8)])
def test_an_attraction_that_the_grid_cuts_off_still_counts(columns, lists):
    weights, rules = (
        (np.eye(2, dtype=object) - 1) * 10**30 * ONE,
        ClusterRules.on_size(np.ones(2, np.int64), 1, 2),
    )
    goal = Goal(Dense(weights, np.zeros((2, 2), bool), np.arange(2), rules), -ONE, ONE, columns)
    step = {"items": numbers([0, 0]), "cluster_and_floor": numbers([0, -100]), "lists": lists}
    with pytest.raises(Invalid, match="too cheap"):
        clusters.prices(goal, Fields(step | NO_CUTS), sum_of_squares, ignore)


def wild_hint(gain, weights, apart, free, memory):
    order, factor, pick, memory = sum_of_squares(gain, weights, apart, free, memory)
    rng = np.random.default_rng(len(free))
    return order, factor * rng.choice([0, 0.5, 1.01, 1e30], len(free))[:, None], pick, memory


@pytest.mark.parametrize("search", ["by count", sum_of_squares, wild_hint])
def test_the_searches_list_exactly_the_cheap_clusters(search):
    for seed in range(20):
        rng, n = np.random.default_rng(seed), 10
        upper, apart = (
            np.triu(rng.integers(-9, 10, (n, n)), 1),
            np.triu(rng.random((n, n)) < 0.1, 1),
        )
        size, prices = rng.integers(1, 3, n), rng.integers(-9, 3, n)
        rules = ClusterRules.on_size(size, 1 + seed % 4, 5 + seed)
        reduced = {
            cluster: upper[np.ix_(cluster, cluster)].sum() - prices[list(cluster)].sum()
            for count in range(1, n + 1)
            for cluster in combinations(range(n), count)
            if rules.min_size <= size[list(cluster)].sum() <= rules.max_size
            and not apart[np.ix_(cluster, cluster)].any()
        }
        floor, gap = min(0, *reduced.values()), 12
        weights = (upper + upper.T).astype(object) * ONE
        problem = Dense(weights, apart | apart.T, np.arange(n), rules)
        goal = Goal(problem, int(prices.sum() + n * floor + gap + 1) * ONE, ONE)
        step = {"items": numbers(prices), "lists": True, "by_count": search == "by count"}
        step |= NO_CUTS
        (left,) = clusters.prices(
            goal, Fields(step | {"cluster_and_floor": numbers([0, floor])}), search, ignore
        )
        listed = [tuple(np.flatnonzero(row)) for row in np.unpackbits(left.columns, 1, n, "little")]
        assert sorted(listed) == sorted(each for each in reduced if reduced[each] <= gap)
        with suppress(Invalid):
            too_high = {"cluster_and_floor": numbers([0, floor + 0.001])}
            clusters.prices(goal, Fields(step | too_high), search, ignore)
            assert floor == 0


@pytest.mark.parametrize("seed", range(20))
def test_the_search_about_centres_lists_exactly_the_cheap_clusters(seed):
    rng, n = np.random.default_rng(seed), 9
    costs, serves = (
        rng.integers(0, 20, (n, n)) * (1 - np.eye(n, dtype=int)),
        rng.random((n, n)) < 0.9,
    )
    size, prices, apart = rng.integers(1, 3, n), rng.integers(12, size=n), np.zeros((n, n), bool)
    apart[2, 3] = apart[3, 2] = True
    rules, reduced = ClusterRules.on_size(size, 1 + seed % 4, 5 + seed % 7), {}
    for cluster in (each for count in range(n) for each in combinations(range(n), count + 1)):
        members = list(cluster)
        rows = [costs[site, members].sum() for site in cluster if serves[site, members].all()]
        is_linked = (0 in cluster) == (1 in cluster) and not {2, 3} <= set(cluster)
        if rows and is_linked and rules.min_size <= size[members].sum() <= rules.max_size:
            reduced[cluster] = min(rows) - prices[members].sum()
    group, floor = np.arange(-1, n - 1).clip(0), min(0, *reduced.values())
    goal = Goal(Dense(costs.astype(object) * ONE, apart, group, rules, serves=serves), 0, ONE)
    step = {"items": numbers(prices), "cluster_and_floor": numbers([0, floor]), "lists": True}
    for gap in (25, 10):  # first by a search, and then from its list
        goal = replace(goal, target=int(prices.sum() + n * floor + gap + 1) * ONE)
        (goal,) = clusters.prices(goal, Fields(step | NO_CUTS), None, ignore)
        listed = {tuple(np.flatnonzero(row)) for row in np.unpackbits(goal.columns, 1, n, "little")}
        assert listed == {each for each in reduced if reduced[each] <= gap}


def test_each_number_is_stated_as_it_was_checked(verify, tmp_path):
    """Rounded to 10, this limit would seem to rule out two items of 5."""
    matrix, rules = 1 - np.eye(4), {"attributes": {"kg": [5] * 4}, "limits": {"kg": (None, 10)}}
    cpp.solve(matrix, certificate=tmp_path / "proof", **rules)
    certificate = json.loads((tmp_path / "proof").read_text())
    certificate["question"]["limits"][0]["range"] = "-21 9.99999999999999999999"
    assert "at most 9.99999999999999999999 " in verify(matrix, certificate).statement


@pytest.mark.parametrize("maximize", [False, True])
def test_a_bound_is_stated_as_no_better_than_it_was_proved(verify, tmp_path, maximize):
    for seed in range(5):
        matrix = distances(np.random.default_rng(seed).random((6, 2)))
        cpp.solve(matrix, n_clusters=2, maximize=maximize, certificate=tmp_path / "proof")
        verdict = verify(matrix, bound_alone(json.loads((tmp_path / "proof").read_text())))
        stated = float(re.search(r"a value (?:above|below) (\S+)\.\n", verdict.statement)[1])
        assert stated >= verdict.upper_bound if maximize else stated <= verdict.lower_bound
