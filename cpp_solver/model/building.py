"""From a request to the scaled problem that the methods minimise."""

from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.io.instance import PairList, require_dense_limit
from cpp_solver.model.links import chain_conflict, make_groups, require_room_for_apart
from cpp_solver.model.problem import Problem, Unsited
from cpp_solver.model.request import Request
from cpp_solver.model.rule_building import make_rules
from cpp_solver.model.rules import Rules
from cpp_solver.model.scaling import MAX_STEPS, Scale, choose_scale, scaled, scales_exactly
from cpp_solver.model.siting import bar_centers, sited_rules
from cpp_solver.model.sparse import SparseProblem, apart_matrix, to_matrix

LARGEST_WEIGHT = 1e140  # sums of squares of these still fit in a double


def build(request: Request, keeps_pairs: bool = False) -> tuple[Problem, float]:
    """The problem, and what one unit of its objective is to the user.

    A caller that `keeps_pairs` can take a pair list that falls into components.
    """
    options, criterion = request.options, request.criterion
    require_missing(request)
    rules = make_rules(request)
    group_of = make_groups(request, rules)
    if options.missing == "forbid":
        _require_listed_groups(request, group_of)
    if keeps_pairs and _falls_apart(request, rules):
        return _sparse(request, rules, group_of)
    matrix = given_matrix(request)
    scale = _scale(request, matrix)
    weights = scaled(matrix, options.threshold, scale)
    np.fill_diagonal(weights, 0.0)
    _require_distances(request, weights)
    unit, points = scale.unit * criterion.sign, None
    if criterion.squares:
        np.square(weights, out=weights)
        unit *= scale.unit
        if request.maximize:
            weights, unit = np.negative(weights, out=weights), -unit
        elif (given := request.instance.points) is not None and options.threshold == 0:
            points = np.ascontiguousarray(given / scale.unit)
    listed = request.instance.pairs if options.missing == "forbid" else None
    apart = apart_matrix(request.n, request.apart, listed)
    worst = options.aggregate == "worst"
    problem = Problem(weights, apart, group_of, rules, criterion, worst, scale.integral, points)
    if not criterion.squares and scales_exactly(matrix, options.threshold, scale):
        problem = replace(problem, exact_weights=True)
    require_room_for_apart(request, problem)
    return _sited(request, problem, unit) if request.siting else (problem, unit)


def _sited(request: Request, problem: Problem, unit: float) -> tuple[Problem, float]:
    siting, criterion, integral = request.siting, problem.criterion, problem.integral
    own_rules, rules = sited_rules(problem.rules, siting)
    weights = problem.weights.copy()
    if siting.demand is not None:
        step, is_whole = choose_scale(siting.demand[None], 0.0, integral)
        integral = bool(
            is_whole and siting.demand.max() / step * problem.largest_weight < MAX_STEPS
        )
        if not integral:
            step = siting.demand.mean()
        demand, unit = scaled(siting.demand, 0.0, Scale(step, integral)), unit * step
        if not 1 / LARGEST_WEIGHT**2 < abs(unit) < LARGEST_WEIGHT**2:
            raise InputError("the demands are too large or too small to compute with: rescale them")
        if criterion.with_masses is None:
            weights *= demand
        elif demand.min() < demand.max():
            criterion = criterion.with_masses
            np.fill_diagonal(weights, demand)
        else:
            return problem, float(unit * demand[0])
    if criterion.center is not None:
        bar_centers(weights, siting, criterion.center)
    sited = replace(problem, weights=weights, rules=rules, criterion=criterion, integral=integral)
    unsited = Unsited(problem.weights, own_rules)
    return replace(sited, siting=siting, unsited=unsited, exact_weights=False), float(unit)


def omitted_pairs(request: Request) -> int:
    pairs, n = request.instance.pairs, request.n
    return 0 if pairs is None else n * (n - 1) // 2 - len(pairs.weight)


def require_missing(request: Request) -> None:
    missing, omitted = request.options.missing, omitted_pairs(request)
    if request.instance.pairs is None and missing is not None:
        raise InputError("missing is for pair lists and graphs: these data give every pair")
    if omitted and request.instance.missing is None:
        raise InputError(
            f"{omitted:,} of the {request.n * (request.n - 1) // 2:,} pairs are omitted. Set "
            "missing (--missing) to their weight, or to 'forbid' to keep such pairs apart"
        )
    if omitted and missing == "forbid" and request.criterion.looks_outside:
        raise InputError(
            f"{request.criterion.name} counts the pairs between clusters, so the {omitted:,} "
            "omitted pairs need a weight: set missing (--missing) to a number"
        )


def missing_weight(request: Request) -> float:
    """On the input's scale. A forbidden pair is never counted, and gets the neutral weight."""
    missing = request.instance.missing
    return (
        missing
        if isinstance(missing, float) and omitted_pairs(request)
        else request.options.threshold
    )


def given_matrix(request: Request) -> Floats:
    instance = request.instance
    if instance.pairs is None:
        assert instance.matrix is not None
        return instance.matrix
    require_dense_limit(request.n)
    return to_matrix(request.n, instance.pairs, missing_weight(request), instance.null_model)


def _scale(request: Request, values: Floats) -> Scale:
    exact = not request.criterion.divides
    unit, integral = choose_scale(values, request.options.threshold, exact)
    unit = float(unit)
    if not 1 / LARGEST_WEIGHT < unit < LARGEST_WEIGHT:
        raise InputError("the weights are too large or too small to compute with: rescale them")
    return Scale(-unit if request.maximize and request.criterion.sums_pairs else unit, integral)


def _require_distances(request: Request, weights: Floats) -> None:
    criterion = request.criterion
    if criterion.needs_distances and weights.min() < 0:
        i, j = divmod(int(weights.argmin()), request.n)
        after = " once the threshold is subtracted" if request.options.threshold else ""
        raise InputError(
            f"{criterion.name} needs distances, but the weight of {request.name(i)} and "
            f"{request.name(j)} is negative{after}. The criterion clique takes signed weights"
        )


def _require_listed_groups(request: Request, group_of: Ints) -> None:
    """A must-link may not bring together a pair that `missing` forbids."""
    assert request.instance.pairs is not None
    first, second, _ = request.instance.pairs
    inside = group_of[first] == group_of[second]
    mates = np.bincount(np.concatenate((first[inside], second[inside])), minlength=request.n)
    for item in np.flatnonzero(mates < np.bincount(group_of)[group_of] - 1):
        listed = np.concatenate(([item], second[first == item], first[second == item]))
        other = np.setdiff1d(np.flatnonzero(group_of == group_of[item]), listed)[0]
        raise chain_conflict(request, int(item), int(other), "the omitted, so forbidden, pair")


def _falls_apart(request: Request, rules: Rules) -> bool:
    """Whether the components of a pair list can be solved one by one."""
    options = request.options
    if (
        request.instance.pairs is None
        or not request.criterion.sums_pairs
        or options.aggregate == "worst"
    ):
        return False
    omitted = missing_weight(request) - options.threshold
    attracts = omitted > 0 if request.maximize else omitted < 0
    if model := request.instance.null_model:
        attracts = bool(model.out.min() < 0 or model.into.max() > 0)
    return not attracts and rules.are_local


def _sparse(request: Request, rules: Rules, group_of: Ints) -> tuple[Problem, float]:
    options, pairs = request.options, request.instance.pairs
    assert pairs is not None
    values = np.append(pairs.weight, missing_weight(request))[None]
    model = request.instance.null_model
    scale = Scale(-1.0, model.is_whole) if model else _scale(request, values)
    weights = scaled(values[0], options.threshold, scale)
    problem = SparseProblem(
        np.empty((0, 0)),
        np.empty((0, 0), np.bool_),
        group_of,
        rules,
        request.criterion,
        integral=scale.integral,
        pairs=PairList(pairs.first, pairs.second, weights[:-1]),
        apart_pairs=request.apart,
        missing=None if options.missing == "forbid" else abs(float(weights[-1])),
    )
    if model:
        problem = problem.with_null_model(model._replace(into=-model.into))
    return problem, scale.unit
