"""Long proofs on two workers and on Dask, after a kill, and an estimate for many workers."""

import heapq
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

import cpp_solver as cpp
from benchmarks.jobs import Job, cplib, planar, shuffled
from benchmarks.proofs import heading, row
from cpp_solver.tree.search import TreeSearch

MANY_WORKERS = (16, 256)


def long_proofs(folder, seed):
    yield from cplib(folder, ["ce70-40", "ce80-50"], seed)
    yield Job("planar 302/4", shuffled(planar(302), seed), {"min_size": 4})


def recorded(job, **options):
    """The result, and each node's number, parent and seconds. The root has all that came before."""
    nodes, absorb, last = [], TreeSearch.absorb, time.perf_counter()

    def timed(search, entry, *rest, **named):
        nonlocal last
        absorb(search, entry, *rest, **named)
        nodes.append((-entry.rank, entry.parent, time.perf_counter() - last))
        last = time.perf_counter()

    with mock.patch.object(TreeSearch, "absorb", timed):
        return cpp.solve(job.data, **job.options, **options), nodes


def makespan(nodes, workers):
    """If a free worker could start any node at once when its parent ends."""
    children = defaultdict(list)
    for node in nodes:
        children[node[1]].append(node)
    ready, free = [(0.0, node) for node in children[None]], [0.0] * workers
    while ready:
        since, (number, _, seconds) = heapq.heappop(ready)
        end = max(since, free[0]) + seconds
        heapq.heapreplace(free, end)
        for child in children[number]:
            heapq.heappush(ready, (end, child))
    return max(free)


def parallel(folder, seed, peer_limit):
    from distributed import LocalCluster

    estimates = [f"estimate for {count}" for count in MANY_WORKERS]
    heading(
        "instance",
        "nodes",
        "one worker (s)",
        "two",
        "Dask, two",
        "repeated after a stop",
        *estimates,
    )
    for job in long_proofs(folder, seed):
        options = {"seed": seed, "time_limit": 600}
        cpp.solve(job.data, **job.options, time_limit=2)
        one, nodes = recorded(job, workers=1, **options)
        two = cpp.solve(job.data, **job.options, workers=2, **options)
        with LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            dask = cpp.solve(
                job.data, **job.options, scheduler=cluster.scheduler_address, **options
            )
        with tempfile.TemporaryDirectory() as scratch:
            saving = job.options | {
                "checkpoint": Path(scratch, "search"),
                "workers": 1,
                "seed": seed,
            }
            halves = [
                cpp.solve(job.data, **saving, time_limit=limit) for limit in (one.seconds / 2, 600)
            ]
        assert {(each.status, each.objective) for each in (two, dask, halves[1])} == {
            ("optimal", one.objective)
        }
        repeated = sum(half.seconds for half in halves) / one.seconds - 1
        times = [two.seconds, dask.seconds, *(makespan(nodes, count) for count in MANY_WORKERS)]
        faster = [f"{one.seconds / seconds:.1f}x" for seconds in times]
        row(job.name, len(nodes), f"{one.seconds:.3g}", *faster[:2], f"{repeated:.0%}", *faster[2:])


SUITES = {"parallel": parallel}
