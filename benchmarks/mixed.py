"""Requests that mix criteria, rules and sizes, through the library, the command and the adapters.

Each partition should be no worse than that of the method `heuristic` in half the time.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.everyday import Draw
from benchmarks.proofs import heading, ours, row
from cpp_solver.sklearn import CliquePartition

SECONDS = 5
NEIGHBOURS = [-4, -3, -2, -1, 1, 2, 3, 4]  # on a ring, among whom a pupil has friends


class Request(NamedTuple):
    name: str
    door: Callable  # takes the data and the options, and gives the result as its JSON
    data: object
    options: dict


def library(data, **options):
    return ours(data, **options).to_dict()


def estimator(points, workers=-1, demand=None, **options):
    with warnings.catch_warnings(action="ignore"):  # that there is no proof
        fitted = CliquePartition(n_jobs=workers, **options).fit(points, sample_weight=demand)
    return fitted.result_.to_dict()


def command(table, **options):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index_label="name")
        words = [sys.executable, "-m", "cpp_solver", "solve", path, "--json"]
        for key, value in options.items():
            words += ["--" + key.replace("_", "-"), *([] if value is True else [str(value)])]
        return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


def towns(draw, n, **columns):
    """Places in the plane, most of them about a few cities."""
    cities = 100 * draw.rng.random((3 + n // 60, 2))
    spread = draw.rng.choice([2, 5, 15], (n, 1))
    places = draw.rng.choice(cities, n) + spread * draw.rng.normal(size=(n, 2))
    table = pd.DataFrame(places.round(3), [f"t{i}" for i in range(n)], ["x", "y"])
    return table.assign(**columns)


def pupils(draw, n):
    names = np.array([f"p{i}" for i in range(n)])
    friends = np.array([draw.rng.choice(NEIGHBOURS, 2, replace=False) for _ in names]).T
    wishes = {f"friend{i}": names[(np.arange(n) + step) % n] for i, step in enumerate(friends, 1)}
    table = pd.DataFrame(wishes | {"sex": draw.rng.choice(["F", "M"], n)}, names)
    return table.iloc[draw.rng.permutation(n)]


def on_places(draw):
    rng, worst = draw.rng, {"aggregate": "worst"}

    def ask(name, door, table, criterion, k, **options):
        options |= {"metric": "euclidean", "criterion": criterion, "n_clusters": k}
        return Request(name, door, table, options)

    orders = towns(draw, 600, kg=rng.integers(1, 30, 600))
    vans = {"item_weights": "kg", "max_size": int(orders.kg.sum() / 18)}
    yield ask("vans with loads", command, orders, "p-median", 20, **vans)
    yield ask("even territories", command, towns(draw, 4000), "p-median", 12, balanced=True)
    shops = towns(draw, 1500, sales=rng.integers(1, 99, 1500), site=rng.random(1500) < 0.05)
    yield ask("depots", library, shops, "p-median", 8, demand="sales", candidates="site")
    yield ask("ambulances", command, towns(draw, 800), "radius", 12, max_size=80, **worst)
    yield ask("masts", library, towns(draw, 400), "radius", 8)
    yield ask("car pools", command, towns(draw, 120), "diameter", 30, max_size=4, **worst)
    yield ask("zones", library, towns(draw, 1500), "diameter", 15, min_size=40, **worst)
    yield ask("league", command, towns(draw, 48), "clique", 4, balanced=True)
    yield ask("youth leagues", library, towns(draw, 320), "clique", None, min_size=8, max_size=12)
    yield ask("districts", library, towns(draw, 1200), "clique", 40, balanced=True)
    yield ask("fair rounds", library, towns(draw, 90), "p-median", 6, balanced=True, **worst)
    yield ask("even cells", estimator, towns(draw, 2000), "k-means", 100, balanced=True)
    people = rng.integers(1, 500, 700)
    yield ask("weighted means", estimator, towns(draw, 700), "k-means", 6, demand=people)
    yield ask("colour table", estimator, rng.random((4000, 3)), "k-means", 64)


def on_tables(draw):
    def ask(name, door, source, n, **options):
        return Request(name, door, draw.points(source, n), {"metric": "euclidean"} | options)

    means, even = {"criterion": "k-means"}, {"balanced": True}
    yield ask("segments", estimator, "digits", 1700, n_clusters=10, min_size=120, **means)
    yield ask("anonymity", estimator, "breast_cancer", 560, min_size=5, **means)
    links = {"cannot_link": draw.pairs(440, 60), "n_clusters": 6}
    yield ask("medoids with links", estimator, "diabetes", 440, criterion="p-median", **links)
    alike = {"maximize": True, "n_clusters": 4}
    yield ask("trial arms", library, "diabetes", 200, **alike, **even, **means)
    yield ask("varied panels", library, "wine", 100, **even, n_clusters=10, maximize=True)
    far = {"criterion": "dispersion", "aggregate": "worst", "n_clusters": 8}
    yield ask("test forms", library, "breast_cancer", 240, **far, **even)
    yield ask("room mates", library, "diabetes", 300, min_size=2, max_size=2)
    yield ask("uneven groups", library, "wine", 20, sizes=[3, 4, 6, 7], criterion="variance")


def on_people(draw):
    asked = {"wishes": "friend1,friend2", "balanced": True, "spread": "sex"}
    yield Request("classes", command, pupils(draw, 110), asked | {"n_clusters": 4})
    yield Request(
        "cabins", command, pupils(draw, 72), asked | {"n_clusters": 12, "grant_one": True}
    )
    rooms = {"Hall": (20, 40), "Barn": (10, 25), "Loft": (5, 15), "Tent": (0, 12)}
    asked = {"named_clusters": rooms, "pinned": {0: "Hall", 1: "Barn"}, "maximize": True}
    yield Request("rooms", library, draw.liking(80), asked)
    asked = {"max_size": 10, "must_link": np.arange(120).reshape(-1, 2).tolist(), "maximize": True}
    yield Request("gala with couples", library, draw.liking(450), asked)
    asked = {"maximize": True, "n_clusters": 8, "balanced": True}
    yield Request("eight servers", library, draw.liking(240), asked)
    for name, n, rules in (
        ("five communities", 300, {"n_clusters": 5}),
        ("small communities", 2500, {"max_size": 50}),
        ("no tiny communities", 900, {"min_size": 20}),
    ):
        yield Request(name, library, nx.powerlaw_cluster_graph(n, 2, 0.6, draw.seed()), rules)


def requests(seed):
    draw = Draw(np.random.default_rng(seed))
    for family in (on_places, on_tables, on_people):
        yield from family(draw)


def shown(result):
    return result["status"] if result["objective"] is None else f"{result['objective']:.7g}"


def mixed(folder, seed, peer_limit):
    heading("request", "through", "items", "objective", "heuristic's", "gap", "seconds")
    for name, door, data, options in requests(seed):
        found = door(data, **options, time_limit=SECONDS)
        quick = door(data, **options, time_limit=SECONDS / 2, method="heuristic")
        gap = "" if found["gap"] is None else f"{found['gap']:.1%}"
        row(
            name,
            door.__name__,
            len(data),
            shown(found),
            shown(quick),
            gap,
            f"{found['seconds']:.1f}",
        )


SUITES = {"mixed": mixed}
