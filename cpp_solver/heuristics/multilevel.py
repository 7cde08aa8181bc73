"""Local search on a sparse network: move items, then ever larger blocks of them.

A cycle goes down as Leiden does (Traag, Waltman and van Eck, 2019), by splitting each cluster
into blocks and contracting those, and anneals at each level on its way back. If the blocks also
keep to a second partition, the cycle recombines the two.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import vector_kernel
from cpp_solver.core.random import advance, fraction, new_seed
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import renumbered
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import Network, SparseProblem
from cpp_solver.model.support import LINKS, PAIR_LIST, SIZES, SUM, Support

HOT = 0.4  # temperatures reach this share of a typical attraction
COOLING = np.geomspace(1, 0.2, 6)
QUENCH_SWEEPS = 8
LEAST_SHRINK = 0.97  # of the items, for a level to be worth making
MAX_SWEEPS = 8  # at one temperature
CYCLES = 4  # in the first attempt


SUPPORT = Support(
    SUM | SIZES | LINKS | PAIR_LIST, when=lambda problem: isinstance(problem, SparseProblem)
)


def attempts(run: Run) -> Iterator[float]:
    problem, rng = run.problem, run.rng
    assert isinstance(problem, SparseProblem)
    network = _contracted(problem.network, problem.group_of)
    n, attractions = len(network.size), -problem.pairs.weight[problem.pairs.weight < 0]
    typical = float(np.median(attractions)) if len(attractions) else 0.0

    def cycle(labels: Ints, other: Ints | None, heat: float, sweeps: int) -> Ints:
        return _cycle(run, network, labels.copy(), other, heat * typical, sweeps)

    def offered(labels: Ints) -> Ints:
        run.offer(labels[problem.group_of])
        return labels

    best = offered(cycle(np.arange(n), None, 0.0, 0))
    for attempt in count():
        for turn in range(CYCLES * 2 ** min(attempt, 6) if attempt else 1):
            heat, sweeps = HOT * rng.random() ** 2, min(MAX_SWEEPS, 1 + attempt)
            if turn % 2:
                fresh = cycle(cycle(np.arange(n), None, heat, sweeps), best, heat, sweeps)
                best = _best_of_both(network, best, fresh)
                child = cycle(best, fresh, heat, sweeps)
            else:
                child = cycle(best, None, heat, sweeps)
            best = offered(_best_of_both(network, best, child))
            if not run.goes_on():
                break
        yield run.upper


def _cycle(
    run: Run, network: Network, labels: Ints, other: Ints | None, heat: float, sweeps: int
) -> Ints:
    n, room = len(labels), run.problem.rules.max_size

    def move(
        labels: Ints, fence: Ints, temperature: float, sweeps: int, alone: bool = False
    ) -> None:
        stride = 1 + WORK_PER_POLL // (8 * len(network.weight) + n)
        for done in range(0, sweeps, stride):
            if run.budget.remains():
                order, seed = run.rng.permutation(n), new_seed(run.rng)
                _sweep(
                    network,
                    labels,
                    fence,
                    order,
                    room,
                    temperature,
                    min(stride, sweeps - done),
                    alone,
                    seed,
                )

    no_fence = np.zeros(n, np.int64)
    move(labels, no_fence, 0.0, QUENCH_SWEEPS)
    for guide in (other, None) if other is not None else (None,):
        blocks = np.arange(n)
        move(blocks, labels if guide is None else labels * len(labels) + guide, 0.0, 1, alone=True)
        blocks = renumbered(blocks)
        if blocks.max() < LEAST_SHRINK * n - 1:
            leader = np.empty(blocks.max() + 1, np.int64)
            leader[blocks] = np.arange(n)
            below = renumbered(labels[leader]), None if guide is None else renumbered(guide[leader])
            labels = _cycle(run, _contracted(network, blocks), *below, heat, sweeps)[blocks]
            break
    for temperature in heat * COOLING:
        move(labels, no_fence, temperature, sweeps)
    move(labels, no_fence, 0.0, QUENCH_SWEEPS)
    return renumbered(labels)


def _best_of_both(network: Network, one: Ints, other: Ints) -> Ints:
    """Wherever the two divide the same items differently, take the better; in a tie, the other."""
    n = len(one)
    region = connected(2 * n, one, n + other)[one]
    gain = np.bincount(region, _shares(network, one) - _shares(network, other))
    return renumbered(np.where(gain[region] >= 0, n + other, one))


def _shares(network: Network, labels: Ints) -> Floats:
    """Of the items in the partition's cost, but for a constant."""
    owner = np.arange(len(labels)).repeat(np.diff(network.start))
    listed = np.bincount(
        owner, network.weight * (labels[owner] == labels[network.neighbor]), len(labels)
    )
    return listed / 2 + network.out * np.bincount(labels, network.into)[labels]


@vector_kernel
def _contracted(network: Network, block_of: Ints) -> Network:
    first, members = members_by_cluster(block_of)
    blocks, entries = len(first) - 1, 0
    start, place = np.zeros(blocks + 1, np.int64), np.zeros(blocks, np.int64)
    neighbor, weight = (
        np.empty(len(network.weight), np.int64),
        np.empty(len(network.weight), np.float64),
    )
    out, into, size = (
        np.zeros(blocks, np.float64),
        np.zeros(blocks, np.float64),
        np.zeros(blocks, np.int64),
    )
    for block in range(blocks):
        for item in members[first[block] : first[block + 1]]:
            out[block] += network.out[item]
            into[block] += network.into[item]
            size[block] += network.size[item]
            for entry in range(network.start[item], network.start[item + 1]):
                other = block_of[network.neighbor[entry]]
                if other == block:
                    continue
                if place[other] <= start[block]:  # one past its entry, if this block has one
                    neighbor[entries], weight[entries], entries = other, 0.0, entries + 1
                    place[other] = entries
                weight[place[other] - 1] += network.weight[entry]
        start[block + 1] = entries
    return Network(start, neighbor[:entries], weight[:entries], out, into, size)


@vector_kernel
def _sweep(
    network: Network,
    labels: Ints,
    fence: Ints,
    order: Ints,
    room: int,
    temperature: float,
    sweeps: int,
    alone: bool,
    seed: int,
) -> None:
    """Move each item, or each one `alone`, to its best other cluster within the fence."""
    start, neighbor, weight, out, into, size = network
    n = len(labels)
    outs, intos, pull = np.zeros(n, np.float64), np.zeros(n, np.float64), np.zeros(n, np.float64)
    sizes, seen, unused = (
        np.zeros(n, np.int64),
        np.empty(len(neighbor) + 1, np.int64),
        np.empty(n, np.int64),
    )
    restless, spare = np.ones(n, np.bool_), 0
    for item, cluster in enumerate(labels):
        outs[cluster] += out[item]
        intos[cluster] += into[item]
        sizes[cluster] += size[item]
    for cluster in range(n):
        unused[spare] = cluster
        spare += sizes[cluster] == 0
    for _ in range(sweeps):
        for item in order:
            own, degree = labels[item], start[item + 1] - start[item]
            is_alone = sizes[own] == size[item]
            if not restless[item] or (alone and not is_alone):
                continue
            restless[item] = temperature > 0
            for at in range(degree):
                other = neighbor[start[item] + at]
                seen[at] = labels[other] if fence[other] == fence[item] else own
                pull[labels[other]] += weight[start[item] + at] * (fence[other] == fence[item])
            here = (
                pull[own]
                + out[item] * (intos[own] - into[item])
                + into[item] * (outs[own] - out[item])
            )
            target, there = (own, np.inf) if is_alone else (unused[spare - 1], 0.0)
            for cluster in seen[:degree]:
                cost = pull[cluster] + out[item] * intos[cluster] + into[item] * outs[cluster]
                if cost < there and cluster != own and sizes[cluster] + size[item] <= room:
                    target, there = cluster, cost
            for cluster in seen[:degree]:
                pull[cluster] = 0.0
            seed, rise = advance(seed), there - here
            if rise >= 10 * temperature or (
                rise > 0 and rise > -temperature * np.log(fraction(seed))
            ):
                continue
            spare -= sizes[target] == 0
            labels[item] = target
            for cluster, sign in ((own, -1), (target, 1)):
                outs[cluster] += sign * out[item]
                intos[cluster] += sign * into[item]
                sizes[cluster] += sign * size[item]
            unused[spare], spare = own, spare + is_alone
            for other in neighbor[start[item] : start[item + 1]]:
                restless[other] = True
