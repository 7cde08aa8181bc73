"""Where each item goes in a picture."""

from typing import NamedTuple

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats
from cpp_solver.io.distances import latitude_and_longitude
from cpp_solver.io.table import Kind
from cpp_solver.report.canvas import MAX_NAMED_ITEMS

LANDMARKS = 300  # the other items are placed by their distances to these
CROWDED = 0.04  # as a share of the picture's width
SPREADING_ROUNDS = 60


class Layout(NamedTuple):
    places: Floats  # a row of two coordinates for each item
    titles: tuple[str, str] | None  # of the axes, if they mean something
    note: str = ""


def lay_out(items: Items) -> Layout:
    columns = items.attributes
    if items.metric == "haversine":
        columns = latitude_and_longitude(items.names, columns)[::-1]
    numeric = all(c.kind is Kind.QUANTITATIVE and np.isfinite(c.values).all() for c in columns)
    if numeric and len(columns) == 1:
        places = np.column_stack((columns[0].values, np.arange(len(items.names), dtype=np.float64)))
        return Layout(places, (columns[0].title, "place in the input"))
    if numeric and len(columns) == 2:
        places = np.column_stack([column.values for column in columns])
        return Layout(places, (columns[0].title, columns[1].title))
    if items.metric == "euclidean":
        centered = items.points - items.points.mean(axis=0)
        left, spread, _ = np.linalg.svd(centered, full_matrices=False)
        return Layout(_two_columns(left * spread), None, "on two principal components")
    return Layout(_scaled(items), None, "laid out from the matrix")


def _two_columns(values: Floats) -> Floats:
    return np.column_stack((values[:, :2], np.zeros((len(values), 2))))[:, :2]


def _scaled(items: Items) -> Floats:
    """Classical multidimensional scaling, on landmarks."""
    n = len(items.names)
    landmarks = np.linspace(0, n - 1, min(n, LANDMARKS)).astype(int)
    distances = items.matrix[:, landmarks] * (-1 if items.holds_similarities else 1)
    own = landmarks, np.arange(len(landmarks))
    if items.has_unknown_pairs:  # they hold the threshold, but are to be kept apart
        distances[items.matrix[:, landmarks] == items.options.threshold] = distances.max()
    distances -= distances.min()
    distances[own] = 0.0
    distances /= distances.max() or 1.0
    inner = -0.5 * distances**2
    inner -= inner[landmarks].mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(inner[landmarks])
    places = _two_columns(inner @ (vectors / np.sqrt(np.maximum(values, 1e-9)))[:, ::-1])
    if 1 < n <= MAX_NAMED_ITEMS:
        gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(n)
        if gaps.min() < CROWDED:
            return _spread(places, distances + 0.3 * (1 - np.eye(n)))
    return places


def _spread(places: Floats, distances: Floats) -> Floats:
    """Fit distances that are never small, by stress majorisation, so that names do not collide."""
    places = places + np.random.default_rng(0).normal(0, 0.01, places.shape)
    for _ in range(SPREADING_ROUNDS):
        offsets = places[:, None] - places
        lengths = np.maximum(np.linalg.norm(offsets, axis=2), 1e-12)
        places = (offsets * (distances / lengths)[:, :, None]).mean(axis=1)
    return places
