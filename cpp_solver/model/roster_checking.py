"""The last check of the rules that go by columns and names. It knows nothing of resources."""

from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.request import Request
from cpp_solver.model.roster import Limit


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
