"""Demand, candidates and fixed centres: checked, and then stated as weights and resources.

With a centre, `weights[center, item]` is what it costs to serve the item from there. An item that
may not be its cluster's centre gets a row that never beats that of one which may. So the cheapest
centre among all the members costs what the best allowed one does, and no solver has to know more.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.errors import Infeasible, InputError
from cpp_solver.criteria import CRITERION_NAMES, criterion_named
from cpp_solver.criteria.criterion import Criterion, Siting
from cpp_solver.model.names import Names
from cpp_solver.model.rules import Rules


def make_siting(
    criterion: Criterion, names: Names, demand: Any, candidates: Any, fixed_centers: Any
) -> Siting:
    """`demand` is a sequence or a mapping. The others are names, or a flag for each item."""
    _require("demand", demand, criterion, lambda each: each.takes_demand)
    _require("candidates", candidates, criterion, lambda each: each.center is not None)
    _require("fixed_centers", fixed_centers, criterion, lambda each: each.center is not None)
    may, must = (
        _flags(names, candidates, "candidates"),
        _flags(names, fixed_centers, "fixed_centers"),
    )
    if must is not None and not must.any():
        must = None
    if may is not None and must is not None:
        may |= must
    if may is not None and not may.any():
        raise InputError("candidates names no item: every cluster needs a centre")
    return Siting(None if demand is None else _demand(names, demand), may, must)


def _require(
    option: str, given: Any, criterion: Criterion, takes_it: Callable[[Criterion], bool]
) -> None:
    if given is not None and not takes_it(criterion):
        able = " and ".join(name for name in CRITERION_NAMES if takes_it(criterion_named(name)))
        raise InputError(f"{option} is for the criteria {able}, not {criterion.name}")


def _demand(names: Names, given: Any) -> Floats:
    values = names.values(given, "demand")
    for name, value in zip(names.names, values, strict=True):
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise InputError(f"the demand of {name!r} must be a number from 0, not {value!r}")
    if not any(values):
        raise InputError("every demand is 0, so no partition is better than another")
    return np.array(values, np.float64)


def _flags(names: Names, given: Any, where: str) -> Flags | None:
    if given is None:
        return None
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    entries = list(given.values() if isinstance(given, dict) else given)
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        return np.array(names.values(given, where, False), np.bool_)
    flags = np.zeros(len(names.names), np.bool_)
    flags[[names.find(name, where) for name in given]] = True
    return flags


def broken_siting(
    siting: Siting, labels: Ints, name: Callable[[int], str], called: Sequence[Hashable]
) -> list[str]:
    """For the last check: a sentence for each cluster that cannot have the centre it should."""
    broken = []
    if siting.candidates is not None:
        bare = np.setdiff1d(labels, labels[siting.candidates])
        broken += [f"cluster {called[label]} holds no candidate for its centre" for label in bare]
    if siting.fixed is not None:
        center_of: dict[int, int] = {}
        for item in np.flatnonzero(siting.fixed).tolist():
            if (other := center_of.setdefault(labels[item], item)) != item:
                broken.append(f"the fixed centres {name(other)} and {name(item)} share a cluster")
    return broken


def sited_rules(rules: Rules, siting: Siting) -> tuple[Rules, Rules]:
    """The rules with the numbers of clusters that are left; and those with two more resources.

    A cluster holds at least one candidate, and at most one fixed centre.
    """
    fewest, most, resources = rules.min_clusters, rules.max_clusters, []
    if siting.candidates is not None and (count := int(siting.candidates.sum())) < rules.n:
        if count < fewest:
            raise Infeasible(f"{fewest} clusters need as many candidates, and there are {count}")
        most = min(most, count)
        resources.append((siting.candidates, 1, count))
    if siting.fixed is not None and (count := int(siting.fixed.sum())) > 1:
        if count > most:
            raise Infeasible(f"{count} fixed centres are more than the {most} clusters allowed")
        fewest = max(fewest, count)
        resources.append((siting.fixed, 0, 1))
    rules = sited = replace(rules, min_clusters=fewest, max_clusters=most)
    for usage, low, high in resources:
        sited = replace(
            sited,
            usage=np.column_stack((sited.usage, usage)),
            low=np.column_stack((sited.low, np.full(len(rules.low), low))),
            high=np.column_stack((sited.high, np.full(len(rules.low), high))),
        )
    return rules, sited


def bar_centers(weights: Floats, siting: Siting, combine: np.ufunc) -> None:
    """Raise the rows of those that may not be a centre, in place."""
    if siting.fixed is not None:
        # Serving a fixed centre from elsewhere costs as much as serving everything from it.
        weights[np.ix_(~siting.fixed, siting.fixed)] = combine.reduce(weights[siting.fixed], axis=1)
    if siting.candidates is not None:
        dearest = weights.max(axis=0, initial=0.0, where=siting.candidates[:, None])
        weights[~siting.candidates] = dearest
