"""Ordinary requests that nothing was tuned to: how many get a proof, and how wide are the gaps?"""

from typing import NamedTuple

import networkx as nx
import numpy as np
from sklearn import datasets

from benchmarks.jobs import Job
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, ours, row, warm_ups

SECONDS = 30
RAW_TABLES = ("digits", "iris")  # their columns share a unit


class Draw(NamedTuple):
    """Random data of each kind, from one seed."""

    rng: np.random.Generator

    def points(self, source, n):
        if source == "plane":
            return self.rng.random((n, 2))
        table = self.rng.permutation(getattr(datasets, f"load_{source}")().data)[:n]
        return table if source in RAW_TABLES else (table - table.mean(axis=0)) / table.std(axis=0)

    def pairs(self, n, count):
        return [self.rng.choice(n, 2, replace=False).tolist() for _ in range(count)]

    def weights(self, upper):
        return np.triu(upper, 1) + np.triu(upper, 1).T * 1.0

    def liking(self, n):
        """Guests in circles of about seven, with scores from 1 to 5."""
        circle = self.rng.integers(n // 7, size=n)
        odds = np.where(np.equal.outer(circle, circle), 0.5, 2 / n)
        return self.weights((self.rng.random((n, n)) < odds) * self.rng.integers(1, 6, (n, n)))

    def noisy_cliques(self, n, noise):
        """Cliques of about twelve, as +1 among -1, with some signs flipped."""
        clique = self.rng.integers(n // 12, size=n)
        inside = np.equal.outer(clique, clique)
        flipped = self.rng.random((n, n)) < noise * np.where(inside, 1, 30 / n)
        return self.weights(np.where(inside != flipped, 1, -1))

    def seed(self):
        return int(self.rng.integers(2**31))


def on_points(draw):
    """Yield the family, the source of the points, their number, and the options."""
    even, squares = {"balanced": True}, {"criterion": "k-means"}
    for source, n, s in (
        ("plane", 400, 4),
        ("plane", 120, 10),
        ("plane", 150, 20),
        ("wine", 170, 5),
        ("plane", 5000, 3),
    ):
        yield "min-size", source, n, {"min_size": s}
    for family, options, cases in (
        ("equipartition", even, "plane 100 2, plane 100 4, plane 200 5, wine 120 3, digits 100 5"),
        ("few-clusters", {}, "plane 200 3, plane 300 5, wine 170 3, diabetes 100 4"),
        (
            "diverse",
            even | {"maximize": True},
            "diabetes 24 3, wine 30 5, diabetes 96 3, wine 120 30, breast_cancer 500 5",
        ),
        ("k-means", squares, "wine 170 3, breast_cancer 500 2, diabetes 200 4, digits 200 10"),
        ("k-means", squares, "plane 1000 5, plane 1000 30, plane 5000 10"),
        ("k-means-rules", squares | even, "wine 170 3"),
        ("k-means-rules", squares | {"min_size": 55, "max_size": 65}, "plane 300 5"),
        (
            "k-means-rules",
            squares | {"must_link": draw.pairs(150, 15), "cannot_link": draw.pairs(150, 15)},
            "iris 150 3",
        ),
        (
            "capacities",
            {"criterion": "radius", "aggregate": "worst", "max_size": 11},
            "plane 100 10",
        ),
        ("capacities", {"criterion": "diameter", "aggregate": "worst"} | even, "plane 60 6"),
    ):
        for source, n, k in map(str.split, cases.split(",")):
            yield family, source, int(n), options | {"n_clusters": int(k)}
    yield "k-means-rules", "diabetes", 400, squares | {"min_size": 3}
    for n, k in ((50, 5), (100, 10), (200, 15)):
        load = draw.rng.integers(1, 20, n)
        capacity = {"item_weights": load, "max_size": int(1.12 * load.sum() / k)}
        yield "capacities", "plane", n, {"criterion": "p-median", "n_clusters": k} | capacity
    summed = {"radius": 100, "diameter": 60, "split": 100, "normalized-cut": 60, "variance": 60}
    for aggregate, sizes in (
        ("sum", summed),
        ("worst", dict.fromkeys(("clique", "p-median", "k-means"), 40)),
    ):
        for criterion, n in sizes.items():
            yield (
                "criteria",
                "plane",
                n,
                {"criterion": criterion, "aggregate": aggregate, "n_clusters": 5},
            )


def on_weights(draw):
    """Yield the family, a name, the data and the options. A graph asks for its modularity."""
    for n, seats in ((28, 4), (60, 6), (100, 10), (90, 23)):
        tables = {
            "n_clusters": -(-n // seats),
            "max_size": seats,
            "cannot_link": draw.pairs(n, n // 10),
        }
        yield "seating", f"{n} guests, {seats} a table", draw.liking(n), {"maximize": True} | tables
    for n, groups in ((200, 8), (500, 20), (3000, 60)):
        graph = nx.planted_partition_graph(groups, n // groups, 6 * groups / n, 2 / n, draw.seed())
        yield "networks", f"planted {n}", graph, {}
    for n in (150, 400):
        yield "networks", f"scale-free {n}", nx.powerlaw_cluster_graph(n, 2, 0.8, draw.seed()), {}
    for n in (70, 100, 300):
        yield (
            "signed",
            f"random {n}",
            draw.weights(draw.rng.integers(-5, 6, (n, n))),
            {"maximize": True},
        )
    for n, noise in ((150, 0.2), (600, 0.1)):
        yield "signed", f"noisy cliques {n}", draw.noisy_cliques(n, noise), {"maximize": True}


def everyday(folder, seed):
    draw, limit = Draw(np.random.default_rng(seed)), {"time_limit": SECONDS}
    for family, source, n, options in on_points(draw):
        asked = ", ".join(f"{key} {value}" for key, value in options.items() if np.isscalar(value))
        options = options | limit | {"metric": "euclidean"}
        yield Job(f"{family}: {source} {n}, {asked}", draw.points(source, n), options)
    for family, name, data, options in on_weights(draw):
        yield Job(f"{family}: {name}", data, options | limit)


def report(folder, seed, peer_limit):
    """The peer is our own `heuristic`, with half of the time."""
    heading("request", "gap", "seconds", "MB", "behind itself at 1 s", "behind `heuristic`")
    gaps = []
    for job in everyday(folder, seed):
        options, warm, behind = job.options | {"seed": seed}, warm_ups(job), ""
        result, seconds, megabytes = measure(Call(ours, job.data, options), warm, 2 * SECONDS)
        if result.gap and peer_limit:
            options |= {"method": "heuristic", "time_limit": SECONDS / 2}
            theirs = measure(Call(ours, job.data, options), warm[:1], SECONDS).answer
            sign = -1 if result.objective == result.lower_bound else 1
            behind = f"{sign * (result.objective - theirs.objective) / abs(theirs.objective):.3%}"
        found = [at.objective for at in result.history if at.seconds <= 1 and at.objective]
        early = f"{abs(found[-1] / result.objective - 1):.1%}" if found else "no partition"
        gaps.append(result.gap)
        gap = f"{result.gap:.2%}" if result.gap else "proved"
        row(job.name, gap, f"{seconds:.3g}", f"{megabytes:.0f}", early, behind)
    proved, near, fair = (sum(gap <= most for gap in gaps) for most in (0, 0.01, 0.05))
    print(f"\nOf {len(gaps)}, {proved} are proved, {near} are within 1% and {fair} within 5%.")


SUITES = {"everyday": report}
