"""What a user waits for outside the search: start-up, compilation, reading and teaching."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import cpp_solver as cpp
from benchmarks import peers
from benchmarks.jobs import cplib, planar
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, ours, row, warm_ups

INSTANCES = Path(__file__).parent.parent / "instances"


def seconds(function, repeats=5):
    """The median, after one call that warms up if there are several."""
    times = []
    for _ in range(repeats + (repeats > 1)):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return statistics.median(times[-repeats:])


def python(*arguments, **environment):
    command, quiet = [sys.executable, *map(str, arguments)], subprocess.DEVNULL
    settings = {"stdout": quiet, "stderr": quiet, "env": os.environ | environment}
    return partial(subprocess.run, command, check=True, **settings)


def command(*arguments, **environment):
    return python("-m", "cpp_solver", *arguments, **environment)


def beside(job, mine, reference, theirs):
    row(job, f"{mine:.3g}", reference, f"{theirs:.3g}", f"{mine / theirs:.2f}")


def overheads(folder, seed, peer_limit):
    import pandas as pd
    from scipy.cluster.hierarchy import fcluster, linkage
    from sklearn.cluster import BisectingKMeans, KMeans

    heading("job", "seconds", "reference", "its seconds", "ratio")
    imports = "import numpy, numba, highspy, pandas"
    floor = seconds(python("-c", imports))
    beside(
        "`solve zoo.txt`",
        seconds(command("solve", folder / "cplib" / "zoo.txt")),
        f"`{imports}`",
        floor,
    )
    beside("`--help`", seconds(command("--help")), "the same", floor)
    with tempfile.TemporaryDirectory() as scratch:
        path, names = Path(scratch, "large.csv"), [f"p{item}" for item in range(2000)]
        pd.DataFrame(planar(2000) / 100, names, names).to_csv(path)
        mine, theirs = (seconds(partial(read, path)) for read in (cpp.read, pd.read_csv))
        beside("`read`, 2,000 × 2,000 CSV", mine, "`pandas.read_csv`", theirs)
    points = np.random.default_rng(seed).random((5000, 2))
    for method, library, call in (
        (
            "k-means",
            "`KMeans`",
            lambda: KMeans(8, n_init=10, random_state=0).fit(points),
        ),
        (
            "divisive",
            "`BisectingKMeans`",
            lambda: BisectingKMeans(8, n_init=10, random_state=0).fit(points),
        ),
        *(
            (name, "`linkage`", lambda name=name: fcluster(linkage(points, name), 8, "maxclust"))
            for name in ("single", "complete", "average", "centroid")
        ),
    ):
        mine = seconds(partial(cpp.run_classic, points, method, 8), 9)
        beside(f"{method}, 5,000 points", mine, library, seconds(call, 9))


def first_runs(folder, seed, peer_limit):
    heading("command, with nothing compiled", "seconds")
    for file, *arguments in (
        (INSTANCES / "italy.csv", "solve", "-s", 3),
        (folder / "cplib" / "corr60-2.txt", "solve"),
        (folder / "tsplib" / "berlin52.tsp", "solve", "--criterion", "k-means", "-k", 3, "-s", 5),
        (INSTANCES / "signed-30.csv", "bounds", "-s", 3),
    ):
        with tempfile.TemporaryDirectory() as cache:
            taken = seconds(command(*arguments, file, NUMBA_CACHE_DIR=cache), 1)
        row(f"`{' '.join(map(str, [arguments[0], file.name, *arguments[1:]]))}`", f"{taken:.1f}")


def teaching(folder, seed, peer_limit):
    heading("items", "options", "`explain`", "`bounds`", "`explain --report`", "page (kB)")
    with tempfile.TemporaryDirectory() as scratch:
        path, page = Path(scratch, "points.csv"), Path(scratch, "page.html")
        for n, options in ((12, "-s 3"), (12, "-s 5"), (200, "-s 4 --time-limit 10")):
            np.savetxt(path, planar(n), "%d", ",")
            jobs = (("explain",), ("bounds",), ("explain", "--report", page))
            times = [
                seconds(command(*job, path, *options.split()), 2 if n < 50 else 1) for job in jobs
            ]
            row(
                n, f"`{options}`", *(f"{taken:.1f}" for taken in times), page.stat().st_size // 1000
            )


def seminar_method(folder, seed, peer_limit):
    heading("instance", "status", "cutting-plane (s)", "MB", "full model on CBC (s)")
    for job in cplib(folder, ("cars", "wildcats", "workers", "zoo"), seed, method="cutting-plane"):
        run = measure(Call(ours, job.data, job.options), warm_ups(job)[:1], 70)
        peer = measure(
            Call(peers.cbc, -job.data, {}), [Call(peers.cbc, -planar(5), {})], peer_limit
        )
        theirs = f"{'over ' * (peer.answer is None)}{peer.seconds:.3g}"
        row(job.name, run.answer.status, f"{run.seconds:.3g}", f"{run.megabytes:.0f}", theirs)


SUITES = {
    "cutting-plane": seminar_method,
    "overheads": overheads,
    "first-runs": first_runs,
    "teaching": teaching,
}
