"""From the user's rules to resources and types."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import Infeasible, InputError
from cpp_solver.model.request import Request
from cpp_solver.model.roster import Limit
from cpp_solver.model.rules import SIZE, Rules, Wishes

# --------------------------------------------------------------------------------------------------
# The options on sizes and numbers, as tight rules or as the arithmetic that rules them out.


def size_rules(request: Request) -> Rules:
    options, n = request.options, request.n
    total = int(request.item_weights.sum())
    unit = "items" if total == n else "units of item weight"
    low, high = options.min_size, options.max_size or total
    fewest, most = options.n_clusters or 1, options.n_clusters or n
    sizes, rooms = tuple(sorted(options.sizes or ())), request.roster.rooms
    if sizes:
        if sum(sizes) != total:
            raise Infeasible(f"the sizes add up to {sum(sizes)} {unit}, not {total}")
        if options.n_clusters not in (None, len(sizes)):
            raise Infeasible(f"{len(sizes)} sizes are given for {options.n_clusters} clusters")
        if options.balanced and sizes[-1] > sizes[0] + 1:
            raise Infeasible(f"the sizes {sizes[0]} and {sizes[-1]} are not balanced")
        if sizes[0] < low or sizes[-1] > high:
            odd = sizes[0] if sizes[0] < low else sizes[-1]
            raise Infeasible(f"the size {odd} is outside the bounds {low} to {high}")
        low, high, fewest, most = sizes[0], sizes[-1], len(sizes), len(sizes)
    if fewest > n:
        raise Infeasible(f"{fewest} clusters need {fewest} items, and there are {n}")
    if options.max_clusters is not None:
        if options.max_clusters < fewest:
            raise Infeasible(f"{fewest} clusters are more than the {options.max_clusters} allowed")
        most = min(most, options.max_clusters)
    if rooms:
        pinned = request.roster.pinned_to
        used = sum(room.least > 0 or name in pinned for name, room in rooms.items())
        if fewest > len(rooms):
            raise Infeasible(f"{fewest} clusters are more than the {len(rooms)} that are named")
        if used > most:
            raise Infeasible(f"{used} named clusters must be used, but there can be only {most}")
        fewest, most = max(fewest, used), min(most, len(rooms))
        low = max(low, min(room.least for room in rooms.values()))
        high = min(high, max(total if room.most is None else room.most for room in rooms.values()))
    if request.criterion.looks_outside:
        if most < 2:
            raise Infeasible(f"{request.criterion.name} needs at least two clusters")
        fewest = max(fewest, 2)
    if fewest * low > total:
        clusters, need = ("a cluster", "needs") if fewest == 1 else (f"{fewest} clusters", "need")
        raise Infeasible(f"{clusters} of at least {low} {need} {fewest * low} {unit}, not {total}")
    if low > high:
        raise Infeasible(f"no cluster holds at least {low} and at most {high}")
    if most * high < total:
        raise Infeasible(
            f"{most} clusters of at most {high} hold {most * high} {unit}, not {total}"
        )
    fewest, most = max(fewest, -(-total // high)), min(most, total // low)
    if fewest > most:
        raise Infeasible(
            f"{most} clusters of at most {high} hold {most * high} {unit}, and {fewest} of at "
            f"least {low} need {fewest * low}; there are {total}"
        )
    if options.balanced:
        low, high = max(low, total // most), min(high, -(-total // fewest))
    low, high = max(low, total - (most - 1) * high), min(high, total - (fewest - 1) * low)
    size, needed = request.item_weights, request.criterion.min_members
    if low <= (needed - 1) * size.max():
        raise InputError(
            f"{request.criterion.name} needs a rule that gives every cluster {needed} items or "
            f"more, such as min_size (-s) {(needed - 1) * size.max() + 1} or balanced"
        )
    # Sizes that differ by at most one follow from the bounds and the number.
    if sizes and (high > low + 1 or rooms):
        return Rules.of_sizes(size, sizes)
    return Rules.on_size(size, low, high, fewest, min(most, n))


# --------------------------------------------------------------------------------------------------
# From the user's rules to resources and types.

MAX_CASES = 2000


class ClusterType(NamedTuple):
    low: int  # size
    high: int
    fewest: int  # clusters
    most: int
    pinned: tuple[int, ...] = ()  # items that are in a cluster of this type


class Resource(NamedTuple):
    title: str
    usage: Ints
    low: int
    high: int
    unit: Fraction = Fraction(1)


def make_rules(request: Request) -> Rules:
    """Raises `Infeasible` if arithmetic alone rules out every partition."""
    sizes, roster = size_rules(request), request.roster
    spread = [
        (title, np.bincount(items, minlength=request.n))
        for each in roster.spreads
        for title, items in each.members.items()
    ]
    if request.options.balanced and sizes.max_size > sizes.min_size + 1:
        spread.append(("size", sizes.size))
    if not (roster.has_rules or spread):
        return sizes
    limited, wishes = list(map(_whole, roster.limits)), _wishes(request)
    cases, reason = [], Infeasible("the sizes cannot be dealt to the named clusters")
    for types in _choices_of_types(request, sizes):
        for counts in _runs_of_counts(sizes, [int(usage.sum()) for _, usage in spread]):
            resources = limited + [_even(title, usage, counts) for title, usage in spread]
            try:
                cases.append(replace(_rules(sizes.size, types, resources, counts), wishes=wishes))
            except Infeasible as error:
                reason = error
            if len(cases) > MAX_CASES:
                raise InputError("sizes and pins leave too many choices: size the named clusters")
    if not cases:
        raise reason
    return cases[0] if len(cases) == 1 else replace(sizes, cases=tuple(cases))


def _whole(limit: Limit) -> Resource:
    """In the largest unit of which all the amounts are multiples."""
    exact = {amount: Fraction(amount) for amount in set(limit.amounts)}
    scale = math.lcm(*(amount.denominator for amount in exact.values()))
    unit = Fraction(math.gcd(*(int(amount * scale) for amount in exact.values())) or 1, scale)
    whole = {amount: int(fraction / unit) for amount, fraction in exact.items()}
    usage = np.array([whole[amount] for amount in limit.amounts], np.int64)
    beyond = 2 * sum(map(abs, limit.amounts)) + 1  # any total
    least, most = (
        Fraction(min(max(end, -beyond), beyond)) / unit
        for end in (limit.least - limit.slack, limit.most + limit.slack)
    )
    return Resource(limit.title, usage, math.ceil(least), math.floor(most), unit)


def _wishes(request: Request) -> Wishes:
    wanted = request.roster.wanted
    start = np.cumsum([0, *map(len, wanted.values())])
    everyone = np.concatenate([np.empty(0, np.int64), *wanted.values()])
    return Wishes(np.array(list(wanted), np.int64), start, everyone)


def _runs_of_counts(sizes: Rules, totals: Sequence[int]) -> Iterator[range]:
    """The numbers of clusters, in runs within which each total has one even share."""
    for _, run in groupby(sizes.cluster_counts, lambda k: [total // k for total in totals]):
        counts = list(run)
        yield range(counts[0], counts[-1] + 1)


def _even(title: str, usage: Ints, counts: range) -> Resource:
    total = int(usage.sum())
    return Resource(title, usage, total // counts[-1], -(-total // counts[0]))


def _choices_of_types(request: Request, sizes: Rules) -> Iterator[list[ClusterType]]:
    """There is but one, unless both exact sizes and pins are given."""
    roster, low, high = request.roster, sizes.min_size, sizes.max_size
    if not roster.rooms:
        fields = sizes.low[:, SIZE], sizes.high[:, SIZE], sizes.fewest, sizes.most
        yield [ClusterType(*each) for each in np.column_stack(fields).tolist()]
        return
    rooms: dict[Hashable, ClusterType] = {}
    for name, (least, most) in roster.rooms.items():
        pinned = tuple(roster.pinned_to.get(name, ()))
        ends = max(low, least), high if most is None else min(high, most)
        if ends[0] <= ends[1]:
            rooms[name] = ClusterType(*ends, int(least > 0 or bool(pinned)), 1, pinned)
        elif least or pinned:
            raise Infeasible(f"{name} must be used, but can have no size from {low} to {high}")
    if request.options.sizes is None:
        yield _alike_merged(list(rooms.values()))
    else:
        yield from _sizes_dealt(Counter(request.options.sizes), list(rooms.values()), [])


def _sizes_dealt(
    sizes: Counter[int], rooms: list[ClusterType], dealt: list[ClusterType]
) -> Iterator[list[ClusterType]]:
    """Each way to give the pinned rooms their sizes, such that the other sizes find rooms too."""
    left = list(sizes.elements())
    low, high, fewest, most = _columns(rooms)
    usage = np.array(left, np.int64)[:, None]
    housing = Rules(usage, low[:, None], high[:, None], fewest, most, 0, len(left))
    if not (housing.types_of(np.arange(len(left))) is not None if left else not fewest.any()):
        return
    room = next((room for room in rooms if room.pinned), None)
    if room is None:
        yield _alike_merged(dealt + [ClusterType(size, size, 1, 1) for size in left])
        return
    for size in sizes:
        if room.low <= size <= room.high:
            others = [other for other in rooms if other is not room]
            sized = room._replace(low=size, high=size)
            yield from _sizes_dealt(sizes - Counter([size]), others, [*dealt, sized])


def _alike_merged(rooms: list[ClusterType]) -> list[ClusterType]:
    """Links keep the pinned items of different rooms apart, so only the sizes tell them apart."""
    types = []
    for (low, high), run in groupby(sorted(rooms), lambda room: room[:2]):
        *_, fewest, most, pinned = zip(*run, strict=True)
        types.append(ClusterType(low, high, sum(fewest), sum(most), sum(pinned, ())))
    return types


def _rules(size: Ints, types: list[ClusterType], resources: list[Resource], counts: range) -> Rules:
    total = int(size.sum())
    low, high, fewest, most = _columns(types)
    if not low @ fewest <= total <= high @ most:
        raise Infeasible(f"the clusters hold from {low @ fewest} to {high @ most}, not {total}")
    low, high = (
        np.maximum(low, total - high @ most + high),
        np.minimum(high, total - low @ fewest + low * (fewest > 0)).clip(low),
    )
    counts = range(max(counts.start, fewest.sum()), min(counts.stop, most.sum() + 1))
    for resource in (Resource("size", size, low.min(), high.max()), *resources):
        counts = _counts_that_hold(resource, counts)
    binding = [each for resource in resources if (each := _tightened(resource, counts))]
    usage = [size, *(each.usage for each in binding)]
    lows = [low, *(np.full(len(types), each.low) for each in binding)]
    highs = [high, *(np.full(len(types), each.high) for each in binding)]
    for own, (*_, pinned) in enumerate(types):
        if pinned and len(types) > 1:
            is_own = np.arange(len(types)) == own
            usage.append(np.bincount(pinned, minlength=len(size)))
            lows.append(is_own * len(pinned) * (most == 1))
            highs.append(is_own * len(pinned))
    if len(types) == 1:
        fewest, most = np.array([counts[0]]), np.array([counts[-1]])
    used, low, high = map(np.column_stack, (usage, lows, highs))
    titles = ("size", *(each.title for each in binding))
    return Rules(used, low, high, fewest, most, counts[0], counts[-1], titles=titles)


def _columns(types: list[ClusterType]) -> Ints:
    return np.array([each[:4] for each in types], np.int64).reshape(-1, 4).T.copy()


def _counts_that_hold(resource: Resource, counts: range) -> range:
    """The numbers of clusters among which the total can be shared out."""
    total, low, high = int(resource.usage.sum()), int(resource.low), int(resource.high)
    if not (fitting := [k for k in counts if k * low <= total <= k * high]):
        clusters = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts.start
        raise Infeasible(
            f"the total of {resource.title}, {float(total * resource.unit):.15g}, cannot be shared "
            f"out among {clusters} clusters"
        )
    return range(fitting[0], fitting[-1] + 1)


def _tightened(resource: Resource, counts: range) -> Resource | None:
    """A cluster holds what the others leave. None if no cluster can break the bounds."""
    _, usage, low, high, _ = resource
    least, most = int(usage.sum(where=usage < 0)), int(usage.sum(where=usage > 0))
    if low <= least and most <= high:
        return None
    low, high, others = max(low, least), min(high, most), (counts[0] - 1, counts[-1] - 1)
    return resource._replace(
        low=max(low, least + most - max(count * high for count in others)),
        high=min(high, least + most - min(count * low for count in others)),
    )
