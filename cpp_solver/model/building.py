"""From a request to the scaled problem that the methods minimise."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.tolerances import ORDINARY_WEIGHT
from cpp_solver.io.instance import PairList, require_dense_limit
from cpp_solver.model.links import chain_conflict, make_groups, require_room_for_apart
from cpp_solver.model.problem import Problem, Unsited
from cpp_solver.model.request import Request
from cpp_solver.model.rule_building import make_rules
from cpp_solver.model.rules import Rules
from cpp_solver.model.siting import bar_centers, sited_rules
from cpp_solver.model.sparse import SparseProblem, apart_matrix, to_matrix

# --------------------------------------------------------------------------------------------------
# Weights are scaled once, on the way in: to whole numbers if they share a step.
#
# The scale follows the ordinary weights. A few huge ones, which stand for "never", must not make
# the others look like rounding errors.

MAX_STEPS = 1e18  # in the largest weight, so that single precision can still hold it
# In the smallest weight. With more, the values are measurements and not multiples.
MAX_WHOLE_STEPS, MAX_FRACTIONAL_STEPS = 1e13, 1e10
ALL_WHOLE = 2.0**53  # past this a double is whole, whatever it measures
SAMPLE = 500
NOISE = 1e-15  # a few roundings of a double
DIVISORS = np.arange(1.0, 1001.0)
SPARE_BITS = 2.0 ** np.arange(3, 21)  # which leave from 2**50 steps down to MAX_FRACTIONAL_STEPS
DECADES = 10.0 ** -np.arange(-1, 15)


class Scale(NamedTuple):
    unit: float  # one unit inside, in the user's terms; negative when maximising
    integral: bool


def choose_scale(values: Floats, threshold: float, exact: bool) -> Scale:
    """For `values - threshold`: a list as one row, or a symmetric matrix."""
    smallest, largest = _magnitudes(values, threshold)
    if largest == 0:
        return Scale(1.0, exact)
    unit = largest / ORDINARY_WEIGHT
    if exact:
        if step := _step(values, threshold, smallest, largest):
            return Scale(step, True)
        sample = _sample(values, threshold, smallest)
        unit = max(min(unit, sample[len(sample) // 20]), largest / MAX_STEPS)
    return Scale(2.0 ** math.ceil(math.log2(unit)), False)


def scaled(values: Floats, threshold: float, scale: Scale) -> Floats:
    result = values - threshold
    result /= scale.unit
    return np.rint(result, out=result) if scale.integral else result


def scales_exactly(values: Floats, threshold: float, scale: Scale) -> bool:
    """Whether `scaled` rounds nothing, or only the noise around a whole number of steps."""
    step = abs(scale.unit)
    if scale.integral:
        if max(values.max(), -values.min(), abs(threshold)) <= MAX_WHOLE_STEPS * step:
            return True
        if math.frexp(step)[0] != 0.5 or not _are_multiples(values, threshold, step):
            return False
    return subtracts_exactly(values, threshold)


def subtracts_exactly(values: Floats, amount: float) -> bool:
    """A rounded difference fails to give back at least one of its terms."""
    return amount == 0 or all(
        ((rest := row - amount) + amount == row).all() and (row - rest == amount).all()
        for row in values
    )


def _step(values: Floats, threshold: float, smallest: float, largest: float) -> float:
    """Zero if the weights share none."""
    finest = min(1.0, smallest / MAX_FRACTIONAL_STEPS)
    finest = max(finest, smallest / MAX_WHOLE_STEPS, largest / MAX_STEPS)
    sample = _sample(values, threshold, smallest)
    if largest + abs(threshold) > MAX_WHOLE_STEPS and _are_multiples(values, threshold, 1.0):
        # Here an allowance for noise would swallow a difference of 1.
        if (step := _common_divisor(values, threshold)) >= finest:
            return step
    else:
        decimals = 10.0 ** math.floor(math.log10(smallest)) * DECADES
        for steps in (smallest / DIVISORS, decimals, _steps_between(sample)):
            if step := _first_that_divides(steps[steps >= finest], values, threshold):
                return step
    # Without a common offset, such a step is only the last bit of the largest measurement.
    for step in (1.0, *(_fine_binary_step(sample) if largest < 2 * smallest else ())):
        fits = smallest < ALL_WHOLE * step and largest <= MAX_STEPS * step
        if fits and _are_multiples(values, threshold, step):
            return step
    return 0.0


def _are_multiples(values: Floats, threshold: float, step: float) -> bool:
    """Of a power of two, which takes no allowance for rounding."""
    rows = (row / step for row in values)
    return (threshold / step).is_integer() and all((row == np.rint(row)).all() for row in rows)


def _fine_binary_step(sample: Floats) -> list[float]:
    """The greatest power of two that divides these, if it is too fine to be found by rounding."""
    steps = np.spacing(sample[0]) * SPARE_BITS
    count = int((sample[:, None] % steps == 0).all(axis=0).sum())
    return [float(steps[count - 1])] if 0 < count < len(steps) else []


def _sample(values: Floats, threshold: float, smallest: float) -> Floats:
    """Magnitudes other than zero, in ascending order."""
    places = np.arange(0, values.size, 1 + values.size // SAMPLE)
    if len(values) > 1:
        places = places[places % (len(values) + 1) > 0]  # off the diagonal
    sample = np.abs(values.ravel()[places] - threshold)
    return np.sort(np.append(sample[sample > 0], smallest))


def _steps_between(ascending: Floats) -> Floats:
    """Simple fractions of the least gap, made precise over the spread and then over a value."""
    gaps = np.diff(ascending)
    gaps = gaps[gaps > 8 * NOISE * ascending[1:]]
    if not len(gaps):
        return gaps
    steps = gaps.min() / DIVISORS
    for length in (ascending[-1] - ascending[0], ascending[0]):
        steps = length / np.maximum(1.0, np.rint(length / steps))
    return steps


@vector_kernel
def _magnitudes(values: Floats, threshold: float) -> tuple[float, float]:
    """Of a list, or of a symmetric matrix above its diagonal. Zero is not the smallest."""
    smallest, largest = np.inf, 0.0
    rows, width = values.shape
    for row in range(rows):
        for column in range(row + 1 if rows > 1 else 0, width):
            value = abs(values[row, column] - threshold)
            smallest = min(smallest, value if value > 0 else np.inf)
            largest = max(largest, value)
    return smallest, largest


@kernel
def _common_divisor(values: Floats, threshold: float) -> float:
    """The greatest, by Euclid's algorithm: the remainder of two doubles is exact."""
    divisor = abs(threshold)
    for value in values.flat:
        rest = float(abs(value))
        while divisor > 0 and rest > 0:
            rest, divisor = divisor, rest % divisor
        divisor = max(divisor, rest)
        if divisor == 1:
            break
    return divisor


@kernel
def _first_that_divides(steps: Floats, values: Floats, threshold: float) -> float:
    """Zero if none does."""
    rows, width = values.shape
    witness = values[0, width - 1]  # the last value that did not fit is likely to fail again
    for step in steps:
        fits = _divides(step, witness, threshold)
        for row in range(rows):
            if not fits:
                break
            for column in range(row + 1 if rows > 1 else 0, width):
                if not _divides(step, values[row, column], threshold):
                    fits, witness = False, values[row, column]
                    break
        if fits:
            return step
    return 0.0


@kernel
def _divides(step: float, value: float, threshold: float) -> bool:
    steps = (value - threshold) / step
    noise = NOISE * (abs(value) + abs(threshold)) / step
    # Past that many steps a double cannot show a fraction, unless the threshold made the noise.
    return abs(steps - np.rint(steps)) <= (
        noise if abs(steps) > MAX_WHOLE_STEPS else min(1e-4, noise)
    )


# --------------------------------------------------------------------------------------------------
# From a request to the scaled problem that the methods minimise.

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
