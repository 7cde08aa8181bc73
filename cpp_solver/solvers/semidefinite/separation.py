"""Find hypermetric inequalities that an estimate of Z breaks.

Pairs and triangles are searched for around every group. Longer ones are bred from the cuts that
bind: a copy gains members or loses one, and then swaps members for as long as that helps.
"""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import kernel
from cpp_solver.solvers.semidefinite.admm import Matrix
from cpp_solver.solvers.semidefinite.cone import Cone, least_sums

TRIANGLES_PER_GROUP = 20
REPEATS = 4  # of one group among another's triangles
SEEDS_PER_GROUP = 20
LONG_CUTS_PER_GROUP = 5
LONGEST = range(9, 17)  # members; within this range, a few more than there are clusters
PASSES = 3  # of swaps, over a cut's members

# The search is in whole numbers, so that a minimum has its place in its low bits.
UNIT = 2**24  # the largest entry
TOLERANCE = 32
PLACES = 2**16
TAKEN = 2**56


def with_new_cuts(cone: Cone, together: Matrix, binding: Ints, rng: np.random.Generator) -> Ints:
    """These cuts, followed by others that are broken."""
    n, scale = len(together), UNIT / float(together.diagonal().max())
    whole = (together * scale).clip(-UNIT, UNIT).astype(np.int32)
    width = int(np.clip(cone.max_clusters + 3, LONGEST[0], LONGEST[-1]))
    width = max(width, binding.shape[1])
    binding = np.pad(binding, ((0, 0), (0, width - binding.shape[1])))
    found = np.zeros((n * (TRIANGLES_PER_GROUP + REPEATS), width), np.int64)
    found = found[: _triangles(whole, rng.permutation(n), found)]
    seeds = _seeds(cone, binding, rng)
    shortfall = least_sums(cone, seeds) * scale - _descend(whole, seeds)
    depth = shortfall / np.count_nonzero(seeds, axis=1)
    deepest = np.argsort(-depth)[: LONG_CUTS_PER_GROUP * n]
    return _distinct(binding, np.vstack([found, seeds[deepest[depth[deepest] > TOLERANCE]]]), n)


def _seeds(cone: Cone, binding: Ints, rng: np.random.Generator) -> Ints:
    n, clusters, width = len(cone.mass), cone.max_clusters, binding.shape[1]
    count = min(SEEDS_PER_GROUP * n, 4 * len(binding), 2 * 10**7 // n)
    seeds = binding[rng.integers(len(binding), size=count)] if count else binding[:0]
    # With two clusters, only a cut with an odd number of members says anything new.
    growths = np.array([[0, 0], [1, -1], [1, 1], [1, 0]])[: 3 if clusters == 2 else 4]
    lengths, growth = np.count_nonzero(seeds, axis=1), rng.choice(growths, count)
    growth[lengths + np.count_nonzero(growth, axis=1) > min(width, n)] = 0
    for step, signs in enumerate(growth.T):
        grown = np.flatnonzero(signs)
        seeds[grown, lengths[grown] + step] = signs[grown] * rng.integers(1, n + 1, len(grown))
    same = np.flatnonzero(growth[:, 0] == 0)
    place = rng.integers(lengths[same])
    seeds[same, place] = np.sign(seeds[same, place]) * rng.integers(1, n + 1, len(same))
    cliques = np.zeros((max(n, count // 8) if clusters < min(width, n) else 0, width), np.int64)
    cliques[:, : clusters + 1] = rng.integers(1, n + 1, cliques[:, : clusters + 1].shape)
    return np.vstack([seeds, cliques])


def _distinct(old: Ints, new: Ints, n: int) -> Ints:
    """A sum of signed random numbers identifies a cut, whatever the order of its members."""
    numbers = np.random.default_rng(0).integers(2**56, size=n)
    numbers = np.concatenate([[0], numbers, -numbers[::-1]])
    cuts = np.vstack([old, new])
    first = np.unique(numbers[cuts].sum(axis=1), return_index=True)[1]
    return np.vstack([old, cuts[np.sort(first[first >= len(old)])]])


@kernel
def _triangles(together: Matrix, order: Ints, found: Ints) -> int:
    """Z[i, j] + Z[i, k] - Z[j, k] may not exceed Z[i, i], and nor may Z[i, j] alone."""
    n, count = len(together), 0
    reach = np.empty(n, np.int64)
    uses = np.empty(n, np.int64)
    for i in range(n):
        own, triangles, pairs = together[i, i], 0, 0
        for k in range(n):
            reach[k], uses[k] = k - together[i, k] * PLACES, 0
        reach[i] = TAKEN
        for turn in range(n):
            j = order[(order[i] + turn) % n]
            if j == i or 2 * together[i, j] < own:
                continue
            if together[i, j] > own + TOLERANCE and pairs < REPEATS:
                found[count, 0], found[count, 1] = -i - 1, j + 1
                count, pairs = count + 1, pairs + 1
            if triangles == TRIANGLES_PER_GROUP:
                continue
            reach[j] += TAKEN
            best = TAKEN
            for k in range(n):
                best = min(best, reach[k] + together[j, k] * PLACES)
            reach[j] -= TAKEN
            if together[i, j] - best // PLACES > own + TOLERANCE:
                k = best % PLACES
                found[count, 0], found[count, 1], found[count, 2] = -i - 1, j + 1, k + 1
                count, triangles, uses[k] = count + 1, triangles + 1, uses[k] + 1
                if uses[k] == REPEATS:
                    reach[k] = TAKEN
    return count


@kernel
def _descend(together: Matrix, cuts: Ints) -> Ints:
    """Swap each member in turn for the group that lowers the cut's sum most. Return the sums."""
    n = len(together)
    sums = np.zeros(len(cuts), np.int64)
    pull, own, key = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int64)
    for group in range(n):
        own[group], key[group] = together[group, group], group
    for number, cut in enumerate(cuts):
        for other in range(n):
            pull[other] = 0
        length = 0
        while length < len(cut) and cut[length] != 0:
            group, sign = abs(cut[length]) - 1, 1 if cut[length] > 0 else -1
            key[group] += TAKEN
            length += 1
            for other in range(n):
                pull[other] += sign * together[group, other]
        settled = 0
        for turn in range(PASSES * length):
            place = length - 1 - turn % length
            group, sign = abs(cut[place]) - 1, 1 if cut[place] > 0 else -1
            key[group] -= TAKEN
            best, row = 64 * TAKEN, together[group]
            if sign > 0:
                for other in range(n):
                    best = min(best, (pull[other] - row[other]) * PLACES + key[other])
            else:
                for other in range(n):
                    best = min(best, (own[other] - pull[other] - row[other]) * PLACES + key[other])
            chosen = best % PLACES
            key[chosen] += TAKEN
            settled += 1
            if chosen != group:
                cut[place], settled, new = sign * (chosen + 1), 1, together[chosen]
                for other in range(n):
                    pull[other] += sign * (new[other] - row[other])
            if settled == length:
                break
        for place in range(length):
            group, sign = abs(cut[place]) - 1, 1 if cut[place] > 0 else -1
            sums[number] += sign * (pull[group] - own[group]) // 2
            key[group] -= TAKEN
    return sums
