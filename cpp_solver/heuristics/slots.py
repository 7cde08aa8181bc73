"""A partition that changes a group at a time. Each cluster lives in a slot, which may be empty."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import inner_part

NOBODY = -1  # no group, or no slot


class Slots(NamedTuple):
    slot_of: Ints  # each group's
    members: Any  # a row for each slot
    length: Ints  # of each row


class Change(NamedTuple):
    """What a move does to one slot. Either group may be `NOBODY`."""

    slot: int
    leaving: int
    joining: int


class Adjacency(NamedTuple):
    """List i is `entries[start[i]:start[i + 1]]`."""

    start: Ints
    entries: Any


def lists_of(count: int, owners: Ints, entries: Ints) -> Adjacency:
    """`owners` is in ascending order."""
    return Adjacency(np.searchsorted(owners, np.arange(count + 1)), entries.astype(np.int32))


def empty_slots(groups: int, slots: int, room: int) -> Slots:
    members = np.empty((slots, room), np.int32)
    return Slots(np.full(groups, NOBODY), members, np.zeros(slots, np.int64))


@inner_part
def reseat(slots: Slots, change: Change) -> None:
    """Update the slot's members. `slot_of` is left to `violations.relabel`."""
    slot, leaving, joining = change
    if joining != NOBODY:
        slots.members[slot, slots.length[slot]] = joining
        slots.length[slot] += 1
    if leaving != NOBODY:
        slots.length[slot] -= 1
        place = 0
        while slots.members[slot, place] != leaving:
            place += 1
        slots.members[slot, place] = slots.members[slot, slots.length[slot]]
