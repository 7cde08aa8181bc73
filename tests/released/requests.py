"""The requests behind the files in `files/`, which release 0.2.0 stored. Never write them anew."""

from pathlib import Path

import pandas as pd

import cpp_solver as cpp

FILES = Path(__file__).parent / "files"
ON_TOWNS = {"metric": "manhattan", "columns": ["x", "y"]}
MEDIAN = ON_TOWNS | {"criterion": "p-median"}

# By name: the data's file, and the options. Together they cover each kind of tree, and each
# field of a problem that format 1 of the checkpoint is tied to.
CHECKPOINTS = {
    "pairs": ("signs.csv", {"method": "branch-and-cut"}),
    "linked": (
        "signs.csv",
        {"method": "branch-and-cut", "must_link": [("1", "2")], "cannot_link": [("3", "4")]},
    ),
    "listed": ("pairs.csv", {"method": "branch-and-cut", "maximize": True, "missing": -0.5}),
    "means": (
        "towns.csv",
        {"method": "semidefinite", "criterion": "k-means", "metric": "euclidean"}
        | {"columns": ["x", "y"], "n_clusters": 7, "demand": "load"},
    ),
    "wishes": (
        "pupils.csv",
        {"method": "branch-and-cut", "wishes": ["friend1", "friend2"], "grant_one": True}
        | {"spread": ["sex"], "min_size": 3, "max_size": 6},
    ),
    "regions": (
        "costs.csv",
        {"criterion": "p-median", "n_clusters": 5, "fixed_centers": ["2"]}
        | {"candidates": [str(item) for item in range(5, 61)], "demand": [1, 2, 3] * 20},
    ),
    "services": ("towns.csv", MEDIAN | {"n_clusters": 6, "item_weights": "load", "max_size": 26}),
    "centers": (
        "towns.csv",
        ON_TOWNS
        | {"method": "branch-and-price", "criterion": "radius", "aggregate": "worst"}
        | {"n_clusters": 6, "balanced": True},
    ),
}
CERTIFICATES = {
    "pairs": ("signs.csv", {}),
    "sizes": ("towns.csv", ON_TOWNS | {"min_size": 3}),
    "median": ("towns.csv", MEDIAN | {"n_clusters": 4, "demand": "load"}),
}
RESULT = "towns.csv", ON_TOWNS | {"min_size": 3}


def data_in(name):
    if name == "pupils.csv":
        return pd.read_csv(FILES / name, index_col=0)
    return cpp.read(FILES / name)
