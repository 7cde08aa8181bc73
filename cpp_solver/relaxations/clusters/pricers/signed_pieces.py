"""Cut a long signed search into pieces, for the workers and the checkpoint.

Each frame of its stack is a search of its own, so a piece is some of a stack's frames.
"""

from collections import deque
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Bits, Floats
from cpp_solver.core.context import Context
from cpp_solver.relaxations.clusters.pricers.found import Found, room_for
from cpp_solver.relaxations.clusters.pricers.signed_search import Frames, Task, new_frames, search
from cpp_solver.relaxations.clusters.pricers.sum_of_squares import workspace
from cpp_solver.tree.dispatch import BACKLOG, Job, work_through
from cpp_solver.tree.identity import digest

CALLS_PER_TURN = 2  # of the kernel, for one piece
NAME = "pieces of a signed search"


def search_to_the_end(
    task: Task, frames: Frames, found: Found, enough: float, context: Context
) -> bool:
    """False if it stopped early: with no time or room, or at a reduced cost below `enough`."""
    first = int(found.filled[0])
    search(task, frames, workspace(len(task.gain)), found)  # most end here
    waiting, out = deque(_pieces(frames, splits=False)), dict[int, Frames]()

    def goes_on() -> bool:
        return bool(waiting or out) and not found.is_full and found.least(0.0) >= enough

    def hand_out() -> Frames | None:
        if not waiting:
            return None
        piece = waiting.popleft()
        if context.workers.size > 1 and len(waiting) < BACKLOG * context.workers.size:
            piece, *rest = _pieces(piece, splits=True)
            waiting.extend(rest)
        out[id(piece)] = piece
        return piece

    def take(piece: Frames, outcome: tuple[list[Frames], Bits, Floats]) -> bool:
        context.count(NAME)
        del out[id(piece)]
        waiting.extend(outcome[0])
        found.extend(*outcome[1:])
        context.save_if_due()
        return goes_on()

    def state() -> tuple[Any, ...]:
        own = slice(first, found.filled[0])
        return digest(task), [*out.values(), *waiting], found.rows[own], found.reduced[own]

    if goes_on():
        # The last pricing is kept too, since a listing comes after it.
        key = "signed pricing" if task.threshold < 0 else "signed listing"
        if (saved := context.keep(key, state)) and saved[0] == digest(task):
            waiting, found.filled[0] = deque(saved[1]), first
            found.extend(*saved[2:])
        if goes_on():
            job = Job(_advance, (task, len(found.rows)), is_compiled=True)
            work_through(job, hand_out, take, context)
        if found.is_full or (task.threshold >= 0 and context.budget.remains()):
            context.keep(key, None)
    return not (waiting or out or found.is_full)


def _advance(
    briefing: tuple[Task, int], piece: Frames, context: Context
) -> tuple[list[Frames], Bits, Floats]:
    """What is left of the piece after a while, and the clusters that it gave."""
    task, room = briefing
    frames, space = new_frames(n := len(task.gain)), workspace(n)
    for whole, part in zip(frames, piece, strict=True):
        whole[: len(part)] = part
    found = room_for(room, n)
    for _ in range(CALLS_PER_TURN):
        search(task, frames, space, found)
    return _pieces(frames, splits=False), found.clusters, found.reduced[: found.filled[0]]


def _pieces(frames: Frames, splits: bool) -> list[Frames]:
    """The frames that are left. The lowest has the most work, so it is the one to split off."""
    top, bottom = frames.depth
    spans = [(bottom, bottom), (top, bottom + 1)] if splits else [(top, bottom)]
    return [
        Frames._make((*(each[: top + 1].copy() for each in frames[:-1]), np.array([top, bottom])))
        for top, bottom in spans
        if top >= bottom
    ]
