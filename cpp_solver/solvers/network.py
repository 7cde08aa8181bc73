"""Solve one large component of a sparse network, by multilevel search and the cycle relaxation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import MAIN_SHARE, MAX_COPIED_ITEMS, SETUP_SHARE, WORK_PER_POLL
from cpp_solver.core.jit import inner_part, vector_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import Network, SparseProblem
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import LINKS, PAIR_LIST, SIZES, SUM, Support
from cpp_solver.solvers.edges.branch_and_cut import MAX_ITEMS
from cpp_solver.solvers.solver import Solver

# --------------------------------------------------------------------------------------------------
# The cycle relaxation of a sparse network, with no variable for a pair that it omits.
#
# A repelling pair is together unless some edge is cut on each path of attracting edges between its
# items. Send a flow of at most its weight along such paths. A partition then costs at least all
# attraction, plus all flow, less what any edge carries beyond its own attraction. Good flows come
# from multiplicative weights (Garg and Könemann, 1998): each item in turn sends flow along its
# shortest paths to the items within the distance 1, and an edge grows longer with what it carries.

NAME = "cycle relaxation"
FIRST_LENGTH, LEAST_LENGTH = 0.45, 1e-3
FIRST_RATE, FIRST_PASSES = (
    0.8,
    8,
)  # each phase has twice the passes, at a lower rate
RATE_FALL = 0.6
PHASES = 8
MARGIN = 1e-9  # of all attraction: far above the rounding in sums of a million flows


class Roads(NamedTuple):
    """The attracting edges, by the network's entries."""

    edge: Ints  # of each entry, or -1 if it does not attract
    capacity: Floats
    length: Floats
    load: Floats


def raise_cycle_bound(run: Run, phases: int = PHASES) -> None:
    problem = run.problem
    assert isinstance(problem, SparseProblem)
    run.context.count(NAME)
    network, weight, n = problem.network, problem.pairs.weight, problem.n
    attracts = weight < 0
    capacity = -weight[attracts]
    edge = np.append(
        np.where(attracts, attracts.cumsum() - 1, -1), np.full(len(problem.apart_pairs), -1)
    )[problem.pair_of_entry]
    roads = Roads(edge, capacity, np.full(len(capacity), FIRST_LENGTH), np.empty(len(capacity)))
    for phase in range(phases):
        rate, flow, roads.load[:] = FIRST_RATE * RATE_FALL**phase, 0.0, 0.0
        for passes in range(1, FIRST_PASSES * 2**phase + 1):
            order, done = run.rng.permutation(n), 0
            while done < n:
                if not run.goes_on():
                    return
                sent, sources = _route(network, roads, order[done:], rate)
                flow, done = flow + sent, done + sources
            np.maximum(roads.length * np.exp(-rate), LEAST_LENGTH, out=roads.length)
            run.raise_lower(_bound(roads, flow, passes), NAME, for_all=True)


def _bound(roads: Roads, flow: float, passes: int) -> float:
    """The mean of the passes' flows, or a share of it, if that overloads the edges less."""
    shares = np.array([1, 0.99, 0.97, 0.9, 0.75]) / passes
    gain = max(each * flow - (each * roads.load - roads.capacity).clip(0).sum() for each in shares)
    return float(gain - roads.capacity.sum() * (1 + MARGIN))


@vector_kernel
def _route(network: Network, roads: Roads, sources: Ints, rate: float) -> tuple[float, int]:
    """Each source sends half of each repulsion. Return the flow, and how many sources are done."""
    start, neighbor, weight, out, into, _ = network
    n, total, work = len(out), 0.0, 0
    distance, listed = np.ones(n, np.float64), np.zeros(n, np.float64)
    parent, road, reached = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    wanted, share = np.empty(n, np.float64), np.empty(n, np.float64)
    keys, items = np.empty(len(neighbor) + 2, np.float64), np.empty(len(neighbor) + 2, np.int64)
    for done, source in enumerate(sources):
        if work > WORK_PER_POLL:
            return total, done
        for entry in range(start[source], start[source + 1]):
            listed[neighbor[entry]] += weight[entry]
        count, waiting, keys[0], items[0], distance[source] = 0, 1, 0.0, source, 0.0
        while waiting:  # Dijkstra's search, as far as the distance 1
            far, item = keys[0], items[0]
            waiting = _pop(keys, items, waiting)
            if far > distance[item]:
                continue
            reached[count], count, work = item, count + 1, work + 20 + start[item + 1] - start[item]
            wanted[item] = (
                max(0.0, listed[item] + out[source] * into[item] + into[source] * out[item]) / 2
            )
            for entry in range(start[item], start[item + 1]):
                edge, other = roads.edge[entry], neighbor[entry]
                if edge >= 0 and far + roads.length[edge] < distance[other]:
                    distance[other], parent[other], road[other] = (
                        far + roads.length[edge],
                        item,
                        edge,
                    )
                    waiting = _push(keys, items, waiting, distance[other], other)
        for at in range(count - 1, 0, -1):  # an edge passes on no more than half its capacity
            item = reached[at]
            passed = min(wanted[item], roads.capacity[road[item]] / 2)
            wanted[parent[item]] += passed
            share[item], wanted[item] = passed / wanted[item] if passed else 0.0, passed
        share[source], distance[source] = 1.0, 1.0
        for item in reached[1:count]:
            flow, edge = wanted[item] * share[parent[item]], road[item]
            share[item], distance[item] = share[item] * share[parent[item]], 1.0
            roads.load[edge] += flow
            roads.length[edge] *= np.exp(rate * flow / roads.capacity[edge])
            total += flow * (parent[item] == source)
        for entry in range(start[source], start[source + 1]):
            listed[neighbor[entry]] = 0.0
    return total, len(sources)


@inner_part
def _push(keys: Floats, items: Ints, count: int, key: float, item: int) -> int:
    at = count
    while at > 0 and keys[(at - 1) >> 1] > key:
        keys[at], items[at], at = keys[(at - 1) >> 1], items[(at - 1) >> 1], (at - 1) >> 1
    keys[at], items[at] = key, item
    return count + 1


@inner_part
def _pop(keys: Floats, items: Ints, count: int) -> int:
    last, at = count - 1, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1 + (keys[2 * at + 2] < keys[2 * at + 1])
        if keys[child] >= keys[last]:
            break
        keys[at], items[at], at = keys[child], items[child], child
    keys[at], items[at] = keys[last], items[last]
    return last


# --------------------------------------------------------------------------------------------------
# One large component of a sparse network: multilevel search, and the cycle relaxation.

ATTEMPTS = 3
SLOW_ASCENT, FIRST_PHASES = 1000, 3  # items, past which a few phases of flows give an early bound


def solve(run: Run, search: LocalSearch, proves: bool, solve_dense: Callable[[Run], None]) -> None:
    """Unless the method `proves`, it gets no bound but the attraction's."""
    problem = run.problem
    assert isinstance(problem, SparseProblem)
    run.journal.methods.append("multilevel")
    run.raise_lower(-problem.pulls[0] * (1 + ROUNDING), "all attraction", for_all=True)
    with run.budget.share(SETUP_SHARE):
        search.improve(ATTEMPTS)
    if not proves:
        search.settle()
    elif problem.n > MAX_ITEMS:
        with run.budget.share(MAIN_SHARE):
            raise_cycle_bound(run)
    elif problem.n > SLOW_ASCENT:
        with run.budget.share(SETUP_SHARE):
            raise_cycle_bound(run, FIRST_PHASES)
    # A matrix lets the LPs prove it, or presolve shrink it; a null model leaves little to merge.
    most = MAX_COPIED_ITEMS if problem.null_model is None else MAX_ITEMS
    if proves and problem.n <= most and run.goes_on():
        solve_dense(equivalent(run, problem.dense()))


SOLVER = Solver("multilevel", Support(SUM | SIZES | LINKS | PAIR_LIST), solve)
