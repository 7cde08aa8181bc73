"""Meet tight bounds on a resource by exchanging whole sets of groups between two slots.

Single moves and swaps seldom hit a narrow window. The set is a subset sum, found by meeting in the
middle (Horowitz and Sahni, 1974), so the magnitude of the weights does not matter.
"""

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.heuristics.violations import Loads
from cpp_solver.model.run import Run

MOVERS = (14, 24)  # groups that may take part in an exchange: a quick try, and a thorough one
TRIES_PER_SLOT = 4
CHANCE = 0.3  # how far the choice of a partner is blurred, in shares of the best one's room


def rebalanced(run: Run, loads: Loads, weights: Floats, slot_of: Ints, free: Flags) -> Ints:
    """Only `free` groups move, and those that the `weights` between groups bind least."""
    slot_of, usage = slot_of.copy(), loads.usage[:-1]
    total = np.zeros_like(loads.low)
    np.add.at(total, slot_of, usage)
    in_use = (total[:, :1] > 0) | (np.arange(len(total)) < loads.required)[:, None]
    low, high = loads.low * in_use, loads.high * in_use
    for _ in range(TRIES_PER_SLOT * len(total)):
        misfit = (np.maximum(low - total, total - high) * loads.scale).clip(0)
        if not (misfit.any() and run.budget.remains()):
            break
        slot, resource = np.unravel_index(
            (misfit * run.rng.random(misfit.shape)).argmax(), low.shape
        )
        least, most = (bound[:, resource] - total[:, resource] for bound in (low, high))
        partner = _partner(run, int(slot), least, most)
        # What the slot should gain: so much that both fit, or else as near to that as it fits.
        window = np.clip((-most[partner], -least[partner]), least[slot], most[slot])
        movers = np.flatnonzero(free & ((slot_of == slot) | (slot_of == partner)))
        gives = np.where(slot_of[movers] == slot, -1, 1)
        nearer = _mean_weights(weights, movers, slot_of == slot)
        regret = gives * (nearer - _mean_weights(weights, movers, slot_of == partner))
        # With a large random factor, the other resources must cancel for a sum to be small.
        factor = run.rng.integers(1 << 50, 1 << 56, len(loads.scale))
        factor[resource] = 1
        gain, order = gives * (usage[movers] @ factor), np.argsort(regret)
        for pick in (order[:count] for count in MOVERS):
            if (chosen := _cheapest_subset(gain[pick], regret[pick], *window)) is not None:
                moved = pick[chosen]
                slot_of[movers[moved]] = np.where(gives[moved] > 0, slot, partner)
                total[[slot, partner]] += np.outer((1, -1), gives[moved] @ usage[movers[moved]])
                break
    return slot_of


def _partner(run: Run, slot: int, least: Ints, most: Ints) -> int:
    """A slot with much room to make up for this one, given what each may gain."""
    room = (most if most[slot] < 0 else -least).astype(float)
    room += CHANCE * (room.max() + 1) * run.rng.exponential(size=len(room))
    room[slot] = -np.inf
    return int(room.argmax())


def _mean_weights(weights: Floats, groups: Ints, members: Flags) -> Floats:
    return weights[np.ix_(groups, members)].sum(axis=1) / max(1, members.sum())


def _cheapest_subset(value: Ints, cost: Floats, low: int, high: int) -> Flags | None:
    """A cheap one among those whose values add up to between `low` and `high`."""
    half = len(value) // 2
    sums, costs = _subset_sums(value[:half]), _subset_sums(cost[:half])
    other_sums, other_costs = _subset_sums(value[half:]), _subset_sums(cost[half:])
    order = np.lexsort((other_costs, other_sums))
    match = order[np.searchsorted(other_sums[order], low - sums).clip(max=len(order) - 1)]
    sums += other_sums[match]
    costs = np.where((low <= sums) & (sums <= high), costs + other_costs[match], np.inf)
    best = int(costs.argmin())
    if costs[best] == np.inf:
        return None
    return (best | int(match[best]) << half) >> np.arange(len(value)) & 1 > 0


def _subset_sums(values: np.ndarray) -> np.ndarray:
    """Indexed by the subset's bits."""
    sums = np.zeros(1 << len(values), values.dtype)
    for bit, value in enumerate(values):
        sums[1 << bit : 2 << bit] = sums[: 1 << bit] + value
    return sums
