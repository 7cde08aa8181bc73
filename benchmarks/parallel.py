"""Long proofs on two workers and on Dask, after a kill, and an estimate for many workers."""

import heapq
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from unittest import mock

from scipy.linalg import block_diag

import cpp_solver as cpp
from benchmarks.jobs import Job, cplib, planar, shuffled
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, row, warm_ups
from cpp_solver.solvers.columns import signed_pricer
from cpp_solver.tree.search import TreeSearch

MANY_WORKERS = (16, 256)


def long_proofs(folder, seed):
    yield from cplib(folder, ["ce70-40", "ce80-50"], seed)
    yield Job("planar 402/4", shuffled(planar(402), seed), {"min_size": 4})
    yield Job("planar 300 in 5", shuffled(planar(300), seed), {"n_clusters": 5})
    blocks = [job.data for job in cplib(folder, ["ce70-60", "corr80-1", "corr80-7"] * 3, seed)]
    yield Job("nine components", shuffled(block_diag(*blocks), seed), {"maximize": True})


def recorded(job, **options):
    """The result, and for each node its number, its parent, and its seconds: all, and in pieces.

    The root has all that came before.
    """
    nodes, absorb, advance = [], TreeSearch.absorb, signed_pricer._advance
    last, in_pieces = time.perf_counter(), 0.0

    def timed_node(search, entry, *rest, **named):
        nonlocal last, in_pieces
        absorb(search, entry, *rest, **named)
        if search.run.problem.n == len(job.data):
            nodes.append((-entry.rank, entry.parent, time.perf_counter() - last, in_pieces))
            last, in_pieces = time.perf_counter(), 0.0

    def timed_piece(*arguments):
        nonlocal in_pieces
        began, outcome = time.perf_counter(), advance(*arguments)
        in_pieces += time.perf_counter() - began
        return outcome

    with (
        mock.patch.object(TreeSearch, "absorb", timed_node),
        mock.patch.object(signed_pricer, "_advance", timed_piece),
    ):
        return cpp.solve(job.data, **job.options, **options), nodes


def makespan(nodes, workers):
    """If a free worker starts any node when its parent ends, and all share the root's pieces."""
    children = defaultdict(list)
    for node in nodes:
        children[node[1]].append(node)
    ready, free = [(0.0, node) for node in children[None]], [0.0] * workers
    while ready:
        since, (number, parent, seconds, in_pieces) = heapq.heappop(ready)
        seconds -= (parent is None) * in_pieces * (1 - 1 / workers)
        end = max(since, free[0]) + seconds
        heapq.heapreplace(free, end)
        for child in children[number]:
            heapq.heappush(ready, (end, child))
    return max(free)


def on_dask(job, **options):
    """On workers that have loaded their kernels, as those of a standing cluster have."""
    from distributed import LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, cluster.get_client() as client:
        client.run(partial(cpp.solve, job.data, **job.options, time_limit=0.5, workers=1))
        return cpp.solve(job.data, **job.options, scheduler=client, **options)


def killed_and_resumed(job, after, **options):
    with tempfile.TemporaryDirectory() as scratch:
        options = job.options | options | {"checkpoint": Path(scratch, "search"), "workers": 1}
        measure(Call(cpp.solve, job.data, options), warm_ups(job), after)
        return cpp.solve(job.data, **options)


def parallel(folder, seed, peer_limit):
    estimates = [f"estimate for {count}" for count in MANY_WORKERS]
    titles = "one worker (s)", "two", "Dask, two", "repeated after a kill"
    heading("instance", "nodes", *titles, *estimates)
    for job in long_proofs(folder, seed):
        options = {"seed": seed, "time_limit": 600}
        for warm_up in warm_ups(job):
            warm_up.function(warm_up.data, **warm_up.options)
        one, nodes = recorded(job, workers=1, **options)
        two, dask = (
            cpp.solve(job.data, **job.options, workers=2, **options),
            on_dask(job, **options),
        )
        resumed = killed_and_resumed(job, one.seconds / 2, **options)
        for result in (two, dask, resumed):
            if (result.status, result.objective) != ("optimal", one.objective):
                raise AssertionError(f"{job.name}: {result}")
        times = [two.seconds, dask.seconds]
        times += [makespan(nodes, count) for count in MANY_WORKERS if nodes]
        faster = [f"{one.seconds / seconds:.2f}x" for seconds in times] + [""] * 2 * (not nodes)
        repeated = f"{resumed.seconds / one.seconds - 0.5:.0%}"
        row(
            job.name,
            one.statistics["nodes"],
            f"{one.seconds:.3g}",
            *faster[:2],
            repeated,
            *faster[2:],
        )


SUITES = {"parallel": parallel}
