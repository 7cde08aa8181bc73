"""What a certificate costs: the time to write it, its size, and the time to check it."""

import math
import statistics
import tempfile
from pathlib import Path

import cpp_solver as cpp
from benchmarks import jobs
from benchmarks.measuring import MAX_REPEATS, REPEAT_FOR
from benchmarks.proofs import heading, row
from benchmarks.published import _editing
from cpp_solver.core.budget import Budget

LIMIT = 60  # seconds; an instance that is not proved by then is left out


def timed(function, *arguments, **options):
    """The answer, and the median time less that of loading kernels. A quick call is repeated."""
    times = []
    while sum(times) < REPEAT_FOR / 2 and len(times) < MAX_REPEATS:
        clock = Budget(math.inf)
        answer = function(*arguments, **options)
        times.append(clock.elapsed())
    return answer, statistics.median(times)


def report(all_jobs):
    heading("instance", "seconds", "with a certificate", "kB", "to check")
    rows, left_open = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "proof.json"
        for job in all_jobs:
            options = job.options | {"time_limit": LIMIT, "workers": 1}
            result, solving = timed(cpp.solve, job.data, **options)
            if result.status != "optimal":
                left_open.append(f"{job.name} ({result.gap:.2%})")
                continue
            options |= {"certificate": path, "time_limit": 2 * LIMIT}
            _, writing = timed(cpp.solve, job.data, **options)
            verdict, checking = timed(cpp.verify, job.data, path)
            if not verdict.lower_bound == verdict.upper_bound == result.objective:
                raise AssertionError(f"{job.name}: {verdict}")
            rows.append((solving, writing, path.stat().st_size / 1e3, checking))
            row(job.name, *(f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in rows[-1]))
    writing = [written / solved for solved, written, _, _ in rows]
    checking = max(checked / solved if checked > 1 else 0 for solved, _, _, checked in rows)
    print(
        f"\nAll {len(rows)} verify. Writing takes {statistics.median(writing):.2f} times as long "
        f"at the median, and at most {max(writing):.2f}. The largest has "
        f"{max(size for _, _, size, _ in rows):,.0f} kB. A check of over a second takes at most "
        f"{checking:.2f} times the solve. "
        f"Not proved in {LIMIT} s: {', '.join(left_open) or 'none'}."
    )


def cplib(folder, seed, peer_limit):
    """The open instances of the Random family are left out: they stay open."""
    rows = jobs.values(folder / "cplib").items()
    names = [name for name, each in rows if each["proved"] == "yes" or each["family"] != "Random"]
    report(jobs.cplib(folder, names, seed))


def pace(folder, seed, peer_limit):
    report(_editing(path, seed, LIMIT) for path in sorted((folder / "pace").glob("exact*.gr")))


SUITES = {"certificates-cplib": cplib, "certificates-pace": pace}
