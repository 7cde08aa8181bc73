"""What a checkpoint is tied to. Stored files depend on every value here, and on its order.

A checkpoint's bounds are false for any other request, so everything that shapes the objective or
the rules must be listed. Add a new part only where a request uses it: the requests that do not then
keep their identity. If the meaning of a part must change, raise the checkpoint's format instead.
"""

import hashlib
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.rules import Rules
from cpp_solver.model.sparse import SparseProblem

_keys = WeakKeyDictionary[Problem, str]()


def request_identity(request: Request) -> dict[str, str]:
    """Return a digest of each part of the request that is not at its default, by its option."""
    options, instance, roster = request.options, request.instance, request.roster
    demand, candidates, fixed = request.siting
    if instance.pairs is None:
        weights: list[Any] = [instance.matrix]
    else:
        weights = [request.n, instance.pairs, instance.missing, instance.null_model]
    clusters = {name: place for place, name in enumerate(roster.rooms)}
    parts = {
        "data": weights,
        "criterion": request.criterion.name,
        "aggregate": options.aggregate,
        "maximize": request.maximize,
        "threshold": options.threshold,
        "demand": demand,
        "n_clusters": options.n_clusters,
        "max_clusters": options.max_clusters,
        "min_size": options.min_size if options.min_size > 1 else None,
        "max_size": options.max_size,
        "balanced": options.balanced,
        "sizes": sorted(options.sizes or ()),
        "item_weights": request.item_weights if request.item_weights.max() > 1 else None,
        "must_link": _unordered(request.must_link),
        "cannot_link": _unordered(request.cannot_link),
        "spread": [np.array(items) for each in roster.spreads for items in each.members.values()],
        "limits": [(each.amounts, each.least, each.most, each.slack) for each in roster.limits],
        "grant_one": list(roster.wanted.items()),
        "named_clusters": list(roster.rooms.values()),
        "pinned": sorted((item, clusters[name]) for item, name in roster.pins.items()),
        "candidates": candidates,
        "fixed_centers": fixed,
    }
    return {name: digest(part) for name, part in parts.items() if _is_set(part)}


def _unordered(pairs: Ints) -> Ints | None:
    return np.unique(np.sort(pairs), axis=0) if len(pairs) else None


def _is_set(part: object) -> bool:
    return isinstance(part, np.ndarray) or bool(part)


def problem_key(problem: Problem) -> str:
    """Return the key under which the state of a problem, or of a presolved part of it, is saved."""
    if problem not in _keys:
        _keys[problem] = digest(_problem_parts(problem))
    return _keys[problem]


def _problem_parts(problem: Problem) -> list[Any]:
    siting, unsited = problem.siting, problem.unsited
    parts = [
        problem.weights,
        problem.apart,
        problem.group_of,
        _rule_parts(problem.rules),
        problem.criterion.name,
        problem.worst,
        problem.integral,
        problem.points,
        (siting.demand, siting.candidates, siting.fixed),
        None if unsited is None else (unsited.distances, _rule_parts(unsited.rules)),
        problem.exact_weights,
    ]
    if isinstance(problem, SparseProblem):
        parts += [problem.pairs, problem.apart_pairs, problem.missing, problem.null_model]
    return parts


def _rule_parts(rules: Rules) -> list[Any]:
    return [
        rules.usage,
        rules.low,
        rules.high,
        rules.fewest,
        rules.most,
        rules.min_clusters,
        rules.max_clusters,
        (rules.wishes.owner, rules.wishes.start, rules.wishes.wanted),
        [_rule_parts(case) for case in rules.cases],
    ]


def digest(data: object) -> str:
    """Hash arrays and plain values, in nested lists and tuples."""
    hashed = hashlib.sha256()

    def absorb(value: object) -> None:
        if isinstance(value, np.ndarray):
            hashed.update(repr(value.shape).encode())
            hashed.update(np.ascontiguousarray(value).data)
        elif isinstance(value, tuple | list):
            for part in value:
                absorb(part)
        else:
            hashed.update(f"{value},".encode())

    absorb(data)
    return hashed.hexdigest()
