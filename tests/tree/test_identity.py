"""A checkpoint is tied to all that shapes the objective or the rules, and to nothing else."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from cpp_solver.model.building import build
from cpp_solver.model.options import ENTRIES, Options
from cpp_solver.model.request import make_request
from cpp_solver.tree.identity import digest, problem_key, request_identity

TABLE = pd.DataFrame({"x": [0, 1, 5, 6, 9, 14], "y": [3, 1, 4, 1, 5, 9]}, list("abcdef"))
ATTRIBUTES = pd.DataFrame(
    {"sex": list("FFFMMM"), "kg": [1, 2, 3, 4, 5, 6], "avoid": ["b", *[None] * 5]}, TABLE.index
)
BASE = {"metric": "manhattan", "criterion": "p-median", "attributes": ATTRIBUTES}
ROOMS = {"named_clusters": {"Hall": (0, 4), "Annex": (0, 5)}}
# Each differs from every other in its objective or its rules.
VARIANTS = [
    {},
    {"criterion": "radius"},
    {"criterion": "clique"},
    {"criterion": "clique", "maximize": True},
    {"criterion": "clique", "threshold": 2},
    {"criterion": "clique", "grant_one": True, "maximize": True},
    {"aggregate": "worst"},
    {"metric": "euclidean"},
    {"columns": ["x"]},
    {"standardize": True},
    {"n_clusters": 2},
    {"max_clusters": 2},
    {"min_size": 2},
    {"max_size": 2},
    {"n_clusters": 2, "balanced": True},
    {"sizes": [2, 4]},
    {"sizes": [3, 3]},
    {"item_weights": [1, 1, 1, 1, 1, 2]},
    {"must_link": [("a", "c")]},
    {"cannot_link": [("a", "c")]},
    {"apart": ["avoid"]},
    {"spread": ["sex"]},
    {"limits": {"kg": (None, 12)}},
    {"limits": {"kg": (12, None)}},
    ROOMS,
    ROOMS | {"pinned": {"a": "Hall"}},
    ROOMS | {"pinned": {"a": "Annex"}},
    {"demand": [1, 1, 1, 1, 1, 2]},
    {"candidates": ["a", "b"]},
    {"fixed_centers": ["a", "b"]},
]


def request_of(options):
    return make_request(TABLE, Options(**BASE | options))


def test_every_rule_and_objective_has_its_own_identity():
    identities = [request_identity(request_of(options)) for options in VARIANTS]
    assert len({digest(sorted(each.items())) for each in identities}) == len(VARIANTS)
    shaping = {name for name, entry in ENTRIES.items() if entry.topic in ("rules", "objective")}
    assert shaping - set(BASE).union(*VARIANTS) == {"wishes"}  # which are weights, so data


def test_the_search_and_the_spelling_are_no_part_of_it():
    one = {"must_link": [("a", "c"), ("d", "e")], "sizes": [2, 4]}
    other = {"must_link": [("e", "d"), ("a", "c")], "sizes": [4, 2], "min_size": 1, "seed": 7}
    other |= {"method": "heuristic", "time_limit": 3, "workers": 2, "gap": 0.1}
    assert request_identity(request_of(one)) == request_identity(request_of(other))


def test_stored_identities_stay_as_they_are():
    identities = [sorted(request_identity(request_of(options)).items()) for options in VARIANTS]
    assert digest(identities)[:16] == "a81528945b695af3"


@pytest.mark.parametrize("part", ["problem", "rules"])
def test_a_problems_key_covers_each_field(part):
    """A new field fails here until the key takes it in."""
    problem = build(request_of({"demand": [1, 1, 1, 1, 1, 2], "n_clusters": 2}))[0]
    owner = problem if part == "problem" else problem.rules
    others = {
        "criterion": build(request_of({"criterion": "radius"}))[0].criterion,
        "rules": replace(problem.rules, max_clusters=3),
        "siting": problem.siting._replace(demand=None),
        "unsited": None,
        "wishes": problem.rules.wishes._replace(owner=np.zeros(1)),
        "cases": (problem.rules,),
    }
    for name in {field.name for field in fields(owner)} - {"titles"}:
        changed = replace(owner, **{name: others.get(name, np.full(1, 99))})
        changed = changed if part == "problem" else replace(problem, rules=changed)
        assert problem_key(changed) != problem_key(problem), name
