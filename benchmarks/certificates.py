"""What a certificate costs: the time to write it, its size, and the time to check it."""

import statistics
import tempfile
from pathlib import Path

import cpp_solver as cpp
from benchmarks import jobs
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, row, warm_ups
from benchmarks.published import _editing

LIMIT = 60  # seconds; an instance that is not proved by then is left out
LISTED = 0.5  # seconds; quicker instances count only in the summary


def solve_and_verify(data, certificate, **options):
    cpp.solve(data, certificate=certificate, **options)
    return cpp.verify(data, certificate)


def report(all_jobs):
    heading("instance", "seconds", "with a certificate", "kB", "to check")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path, scrap = Path(folder) / "proof.json", Path(folder) / "scrap.json"
        for job in all_jobs:
            options, plain = job.options | {"time_limit": LIMIT}, warm_ups(job)
            solved = measure(Call(cpp.solve, job.data, options), plain, 3 * LIMIT)
            if solved.answer is None or solved.answer.status != "optimal":
                continue
            warm = [
                Call(solve_and_verify, d, given | {"certificate": scrap}) for _, d, given in plain
            ]
            options |= {"certificate": path, "time_limit": 2 * LIMIT}
            written = measure(Call(cpp.solve, job.data, options), warm, 4 * LIMIT)
            checked = measure(Call(cpp.verify, job.data, {"path": path}), warm, 10 * LIMIT)
            verdict = checked.answer
            if not (
                verdict and verdict.lower_bound == verdict.upper_bound == solved.answer.objective
            ):
                raise AssertionError(f"{job.name}: {verdict}")
            rows.append(
                (solved.seconds, written.seconds, path.stat().st_size / 1e3, checked.seconds)
            )
            if max(solved.seconds, checked.seconds) >= LISTED:
                row(job.name, *(f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in rows[-1]))
    writing = [written / solved for solved, written, _, _ in rows]
    checking = max(checked / solved if checked > 1 else 0 for solved, _, _, checked in rows)
    print(
        f"\nAll {len(rows)} verify. Writing takes {statistics.median(writing):.2f} times as long "
        f"at the median, and at most {max(writing):.2f}. The largest has "
        f"{max(size for _, _, size, _ in rows):,.0f} kB. A check of over a second takes at most "
        f"{checking:.2f} times the solve."
    )


def cplib(folder, seed, peer_limit):
    """The open instances of the Random family are left out: they stay open."""
    rows = jobs.values(folder / "cplib").items()
    names = [name for name, each in rows if each["proved"] == "yes" or each["family"] != "Random"]
    report(jobs.cplib(folder, names, seed))


def pace(folder, seed, peer_limit):
    report(_editing(path, seed, LIMIT) for path in sorted((folder / "pace").glob("exact*.gr")))


SUITES = {"certificates-cplib": cplib, "certificates-pace": pace}
