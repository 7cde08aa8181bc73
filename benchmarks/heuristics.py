"""The local search, beside published figures and the peers that run here."""

import statistics

import numpy as np

import cpp_solver as cpp
from benchmarks import peers
from benchmarks.jobs import cplib
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, ours, row, warm_ups

# MDMCP (Lu, Zhou and Hao), median of three seeds on a two-core machine with a limit of 20 s.
MDMCP_SECONDS = {
    "rand100-100": 0.7,
    "rand200-5": 2.7,
    "rand300-100": 0.2,
    "zahn300": 0.3,
    "p500-5-1": 6.4,
}
MDMCP_VALUES = {
    "rand500-100": 308877,
    "gauss500-100-1": 264861,
    "unif700-100-1": 514812,
    "p1000-1": 880832,
}


def until(matrix, known, **options):
    """The value reached, and when."""

    def stop_at_known(progress):
        if progress.objective is not None and progress.objective >= known:
            raise KeyboardInterrupt

    result = cpp.solve(matrix, on_progress=stop_at_known, **options)
    return result.objective, next(
        p.seconds for p in result.history if p.objective == result.objective
    )


def signed(folder, seed, peer_limit):
    heading(
        "instance", "best known", "ours", "shortfall", "reached after (s)", "MB", "MDMCP", "pycombo"
    )
    for job in cplib(
        folder, [*MDMCP_SECONDS, *MDMCP_VALUES], seed, method="heuristic", time_limit=20
    ):
        runs = [
            measure(
                Call(until, job.data, {"known": job.known, "seed": seed + turn, **job.options}),
                warm_ups(job)[:1],
                30,
            )
            for turn in range(3)
        ]
        value, seconds = (statistics.median(run.answer[at] for run in runs) for at in (0, 1))
        theirs = f"best known in {MDMCP_SECONDS.get(job.name)} s"
        if job.name in MDMCP_VALUES:
            theirs = f"{1 - MDMCP_VALUES[job.name] / job.known:.3%} short"
        combo = measure(Call(peers.pycombo, -job.data, {}), [], peer_limit).answer
        short = (
            f"{1 - cpp.score(job.data, combo[0])['clique'] / job.known:.1%} short"
            if combo
            else "none"
        )
        memory = f"{max(run.megabytes for run in runs):.0f}"
        row(
            job.name,
            f"{job.known:.0f}",
            f"{value:.0f}",
            f"{1 - value / job.known:.3%}",
            f"{seconds:.2g}",
            memory,
            theirs,
            short,
        )


def equal_sizes(folder, seed, peer_limit):
    heading(
        "points", "clusters", "k-means-constrained", "its seconds", "ours in that time", "ratio"
    )
    rng = np.random.default_rng(seed)
    for n, k, dimensions in (
        (200, 5, 2),
        (200, 40, 2),
        (200, 10, 8),
        (2000, 10, 2),
        (2000, 100, 2),
        (2000, 20, 8),
    ):
        points, count = rng.random((n, dimensions)), {"n_clusters": k}
        warm_up = Call(peers.k_means_constrained, points[:20], {"n_clusters": 2})
        peer = measure(Call(peers.k_means_constrained, points, count), [warm_up], 120)
        theirs = cpp.score(points, peer.answer[0], metric="sqeuclidean")["clique"]
        options = {"metric": "sqeuclidean", "balanced": True, "seed": seed, **count}
        call = Call(ours, points, {**options, "time_limit": peer.seconds})
        value = measure(
            call, [Call(ours, points, {**options, "time_limit": 1})], 130
        ).answer.objective
        row(
            f"{n:,} in {dimensions}D",
            k,
            f"{theirs:.6g}",
            f"{peer.seconds:.2g}",
            f"{value:.6g}",
            f"{value / theirs:.4f}",
        )


SUITES = {"heuristic": signed, "equal-sizes": equal_sizes}
