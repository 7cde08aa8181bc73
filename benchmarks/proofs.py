"""Time to a proof, beside the fastest peer on each instance."""

import math
import statistics
from itertools import groupby

import numpy as np

import cpp_solver as cpp
from benchmarks.jobs import planar
from benchmarks.measuring import Call, measure, measure_each

DEFAULT_LIMIT = 60


def ours(data, **options):
    if hasattr(data, "edges"):
        from cpp_solver.networkx import modularity_communities

        return modularity_communities(data, **options)
    return cpp.solve(data, **options)


def warm_ups(job):
    """Load the kernels: a moment of the job itself, and small problems for the later stages."""
    signed = np.triu(np.random.default_rng(0).integers(-9, 10, (24, 24)), 1)
    return [
        Call(ours, job.data, {**job.options, "time_limit": 0.5}),
        Call(ours, signed + signed.T, {}),
        Call(ours, planar(23), {"min_size": 4}),
    ]


def objective(job, labels):
    if hasattr(job.data, "edges"):
        import networkx as nx

        nodes = np.array(job.data)
        return nx.community.modularity(job.data, [nodes[labels == c] for c in np.unique(labels)])
    wanted = ("criterion", "aggregate", "demand", "candidates")
    options = {key: job.options[key] for key in wanted if key in job.options}
    return cpp.score(job.data, labels, **options)[options.get("criterion", "clique")]


def fastest_peer(job, result, limit):
    """A peer is stopped once it is slower than an earlier one."""
    name, seconds, megabytes = "none", limit, math.nan
    for call, warm_up in job.peers:
        run = measure(call, [warm_up], seconds + 0.02)
        if run.answer is not None and run.answer[1] and run.seconds < seconds:
            value = objective(job, run.answer[0])
            if not result.lower_bound - 1e-6 <= value <= result.upper_bound + 1e-6:
                raise AssertionError(f"{job.name}: {call.function.__name__} proves {value}")
            name, seconds, megabytes = call.function.__name__, run.seconds, run.megabytes
    return name.replace("_", " "), seconds, megabytes


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def outcome(results):
    proved = sum(result.status == "optimal" for result in results)
    if len(results) > 1:
        return f"{proved} of {len(results)} proved"
    return f"{results[0].objective:.9g}" + ("" if proved else f", gap {results[0].gap:.2%}")


def contradicts(result, known):
    slack = 1e-7 * abs(known or 0) + 1e-6
    return known and not result.lower_bound - slack <= known <= result.upper_bound + slack


def report(jobs, seed, peer_limit, limit):
    ratios, started = [], False
    for name, group in groupby(jobs, key=lambda job: job.name):
        alike, calls = list(group), []
        for job in alike:
            seconds = min(limit, job.options.get("time_limit", DEFAULT_LIMIT))
            calls.append(Call(ours, job.data, {"seed": seed, **job.options, "time_limit": seconds}))
        runs = measure_each(calls, warm_ups(job), 700)
        for job, (result, _, _) in zip(alike, runs, strict=True):
            if contradicts(result, job.known):
                name += f" (published: {job.known:.9g})"
        compared = bool(job.peers and peer_limit)
        if not started:
            extra = ("fastest peer", "its seconds", "its MB", "ratio") if compared else ()
            heading("instance", "optimum", "seconds", "MB", *extra)
            started = True
        times = [run.seconds for run in runs]
        seconds = f"{statistics.median(times):.3g}"
        if len(runs) > 1:
            seconds = f"median {seconds}, most {max(times):.3g}"
        cells = [
            name,
            outcome([run.answer for run in runs]),
            seconds,
            f"{max(run.megabytes for run in runs):.0f}",
        ]
        if compared:
            peer, theirs, megabytes = fastest_peer(job, result, peer_limit)
            ratios.append(theirs / times[0] if result.status == "optimal" else math.nan)
            over = "over " if peer == "none" else ""
            memory = "" if over else f"{megabytes:.0f}"
            cells += [peer, f"{over}{theirs:.3g}", memory, f"{over}{ratios[-1]:,.0f}"]
        row(*cells)
    if ratios:
        print(
            f"\nGeometric mean {statistics.geometric_mean(ratios):,.1f}, worst {min(ratios):,.1f}."
        )
