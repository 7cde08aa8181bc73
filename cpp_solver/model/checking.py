"""The last check: a partition against the user's own data and options, apart from any search."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria import CRITERION_NAMES, criterion_named
from cpp_solver.criteria.criterion import Partition
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.model.building import given_matrix, missing_weight, omitted_pairs
from cpp_solver.model.request import Request, is_maximised
from cpp_solver.model.roster import Limit
from cpp_solver.model.siting import broken_siting
from cpp_solver.model.sparse import pairs_inside

# --------------------------------------------------------------------------------------------------
# The last check of the rules that go by columns and names. It knows nothing of resources.


def broken_roster_rules(
    request: Request, labels: Ints, called: Sequence[Hashable]
) -> Iterator[str]:
    """`called` has a name for each cluster."""
    roster = request.roster
    for spread in roster.spreads:
        for category, items in spread.members.items():
            counts = np.bincount(labels[items], minlength=len(called))
            if counts.max() > counts.min() + 1:
                yield f"the count of {category} runs from {counts.min()} to {counts.max()}"
    for limit in roster.limits:
        for name, total in zip(called, totals(limit, labels), strict=True):
            if total < limit.least - limit.slack:
                yield f"cluster {name} has {total:f} of {limit.title}, below {shown(limit.least)}"
            if total > limit.most + limit.slack:
                yield f"cluster {name} has {total:f} of {limit.title}, above {shown(limit.most)}"
    for item, wanted in roster.wanted.items():
        if labels[item] not in labels[wanted]:
            yield f"{request.name(item)} has no wish granted"
    if roster.rooms:
        by_text = {str(room): room for room in roster.rooms}
        is_named = not isinstance(called, range) and by_text.keys() >= set(map(str, called))
        rooms = [by_text[str(name)] for name in called] if is_named else room_names(request, labels)
        if rooms is None:
            yield f"there are {len(called)} clusters, and only {len(roster.rooms)} are named"
        else:
            yield from _broken_rooms(request, labels, rooms)


def shown(bound: Decimal) -> str:
    return f"{bound.normalize():f}"


def totals(limit: Limit, labels: Ints) -> list[Decimal]:
    sums = [Decimal(0)] * (labels.max() + 1)
    for label, amount in zip(labels.tolist(), limit.amounts, strict=True):
        sums[label] += amount
    return sums


def room_names(request: Request, labels: Ints) -> list[Hashable] | None:
    """A named cluster for each label, so that the fewest rules break. None if too few are named."""
    roster, sizes = request.roster, np.bincount(labels, request.item_weights)
    if len(sizes) > len(roster.rooms):
        return None
    from scipy.optimize import linear_sum_assignment

    faults = np.zeros((len(sizes), len(roster.rooms)))
    for at, (name, (least, most)) in enumerate(roster.rooms.items()):
        faults[:, at] = (sizes < least) | (sizes > (np.inf if most is None else most))
        faults[:, at] -= least > 0
        np.subtract.at(faults[:, at], labels[roster.pinned_to.get(name, [])], 1)
    names = list(roster.rooms)
    return [names[at] for at in linear_sum_assignment(faults)[1]]


def _broken_rooms(request: Request, labels: Ints, rooms: list[Hashable]) -> Iterator[str]:
    size_of = dict(zip(rooms, np.bincount(labels, request.item_weights).astype(int), strict=True))
    for name, (least, most) in request.roster.rooms.items():
        if (size := size_of.get(name, 0)) < least:
            yield f"{name} has size {size}, below {least}"
        if most is not None and size > most:
            yield f"{name} has size {size}, above {most}"
    for item, name in request.roster.pins.items():
        if rooms[labels[item]] != name:
            yield f"{request.name(item)} must be in {name}"


# --------------------------------------------------------------------------------------------------
# The last check: a partition against the user's own data and options, apart from any search.


def broken_rules(
    request: Request, labels: Ints, cluster_names: Sequence[Hashable] | None = None
) -> list[str]:
    """One sentence for each constraint that the partition breaks."""
    options, name = request.options, request.name
    sizes = np.bincount(labels, request.item_weights).astype(int)
    k, smallest, largest = len(sizes), sizes.min(), sizes.max()
    broken, called = [], cluster_names or range(k)
    if options.n_clusters not in (None, k):
        broken.append(f"there are {k} clusters, not {options.n_clusters}")
    if options.max_clusters is not None and k > options.max_clusters:
        broken.append(f"there are {k} clusters, more than {options.max_clusters}")
    if request.criterion.looks_outside and k < 2:
        broken.append(f"{request.criterion.name} needs at least two clusters")
    for label in np.flatnonzero(sizes < options.min_size).tolist():
        broken.append(f"cluster {called[label]} has size {sizes[label]}, below {options.min_size}")
    for label in np.flatnonzero(sizes > (options.max_size or largest)).tolist():
        broken.append(f"cluster {called[label]} has size {sizes[label]}, above {options.max_size}")
    if options.balanced and largest > smallest + 1:
        broken.append(f"the sizes run from {smallest} to {largest}, so they are not balanced")
    if options.sizes is not None and sorted(options.sizes) != sorted(sizes.tolist()):
        broken.append(f"the sizes are {sorted(sizes.tolist())}, not {sorted(options.sizes)}")
    for a, b in request.must_link.tolist():
        if labels[a] != labels[b]:
            broken.append(f"{name(a)} and {name(b)} must be together")
    for a, b in request.cannot_link.tolist():
        if labels[a] == labels[b]:
            broken.append(f"{name(a)} and {name(b)} must be apart")
    pairs = request.instance.pairs
    if pairs is not None and options.missing == "forbid" and pairs_inside(pairs, labels)[1]:
        broken.append("a cluster holds a pair that the input omits")
    broken += broken_siting(request.siting, labels, name, called)
    return broken + list(broken_roster_rules(request, labels, called))


def net_matrix(request: Request) -> Floats:
    """The user's weights, less the threshold."""
    matrix = given_matrix(request)
    if request.options.threshold:
        matrix = matrix - request.options.threshold
        np.fill_diagonal(matrix, 0.0)
    return matrix


def cluster_values(request: Request, labels: Ints) -> Floats:
    if request.criterion.sums_pairs and request.instance.pairs is not None:
        return _listed_values(request, labels)
    return request.criterion.values(_partition(request, labels))


def objective(request: Request, labels: Ints) -> float:
    values = cluster_values(request, labels)
    if request.options.aggregate == "sum":
        return math.fsum(values.tolist()) + 0.0
    return float(values.min() if request.maximize else values.max()) + 0.0


def centers(request: Request, labels: Ints) -> Ints | None:
    """Each cluster's medoid or centre, for the criteria that have one."""
    combine = request.criterion.center
    return None if combine is None else _partition(request, labels).centers(combine)


def all_values(request: Request, labels: Ints) -> dict[str, float]:
    """Each criterion's value, or NaN where it is not defined or needs too large a matrix."""
    options, count = request.options, np.bincount(labels)
    has_matrix = request.n <= MAX_DENSE_ITEMS
    signed = has_matrix and net_matrix(request).min() < 0
    unknown_between = options.missing == "forbid" and omitted_pairs(request) > 0
    values = dict.fromkeys(CRITERION_NAMES, math.nan)
    for criterion in map(criterion_named, CRITERION_NAMES):
        undefined = (
            (signed and criterion.needs_distances)
            or (criterion.looks_outside and (len(count) < 2 or unknown_between))
            or count.min() < criterion.min_members
        )
        if criterion.sums_pairs or (has_matrix and not undefined):
            is_own = criterion.sums_pairs or criterion is request.criterion
            maximize = is_maximised(
                criterion, options.maximize if is_own else None, request.instance
            )
            values[criterion.name] = objective(
                replace(request, criterion=criterion, maximize=maximize), labels
            )
    return values


def _partition(request: Request, labels: Ints) -> Partition:
    return Partition(given_matrix(request), labels, request.options.threshold, request.siting)


def _listed_values(request: Request, labels: Ints) -> Floats:
    """The sum of the weights inside each cluster, from a pair list."""
    assert request.instance.pairs is not None
    (first, second, weight), count = request.instance.pairs, np.bincount(labels)
    inside, threshold = labels[first] == labels[second], request.options.threshold
    omitted = count * (count - 1) // 2 - np.bincount(labels[first[inside]], minlength=len(count))
    listed = np.bincount(labels[first[inside]], weight[inside] - threshold, len(count))
    if model := request.instance.null_model:
        return listed + model.inside(labels)
    return listed + omitted * (missing_weight(request) - threshold)
