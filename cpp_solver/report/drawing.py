"""Pictures as plain data: dots and lines, their labels, and where each item goes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.text import printable
from cpp_solver.io.distances import latitude_and_longitude
from cpp_solver.io.table import Kind
from cpp_solver.model.building import missing_weight, omitted_pairs

# --------------------------------------------------------------------------------------------------
# A picture of dots and lines as plain data. Matplotlib draws it, and so does the page's script.

INK, GREY, BLUE, RED, GREEN = "#1f2933", "#9aa5b1", "#0b69b7", "#d1451b", "#1b7f5c"
CLUSTER_COLORS = (
    *("#2f74c0", "#e8822a", "#2f9e5b", "#d3434b", "#8a62c4", "#17a5b8"),
    *("#d862ae", "#94613f", "#a3ab1f", "#24407a", "#e3b505", "#5f6f7d"),
)


@dataclass(frozen=True)
class Lines:
    """Lines of one kind, each between two dots."""

    pairs: Sequence[Sequence[int]]
    color: str
    width: float = 1.5
    opacity: float = 1.0
    dashed: bool = False
    texts: Sequence[str] = ()  # one for each line, or none
    meaning: str = ""  # for the legend


@dataclass(frozen=True, eq=False)
class Drawing:
    title: str
    places: Floats  # a row of two coordinates for each dot
    names: Sequence[str]  # in full, for the pointer
    labels: Sequence[str]  # short, written where there is room
    colors: Sequence[str]
    color_meanings: dict[str, str] = field(default_factory=dict)
    lines: Sequence[Lines] = ()  # from back to front
    outlines: Sequence[Sequence[int]] = ()  # polygons through dots, in the colour of those
    marked: Sequence[int] = ()  # drawn as diamonds, and labelled first
    mark_meaning: str = ""
    axes: tuple[str, str] | None = None  # their titles, if they mean something
    aspect: float | None = 1.0  # a unit up, as a multiple of a unit across; None fills the frame

    def to_dict(self) -> dict[str, Any]:
        lines = [vars(kind) for kind in self.lines]
        return vars(self) | {"places": self.places.tolist(), "lines": lines}


# --------------------------------------------------------------------------------------------------
# Names cut down to labels that still tell the items apart.

MAX_LABEL_WIDTH = 20
# A number, a word, or one sign. From U+2E80 on lie the scripts that put no spaces between words.
WORD = re.compile(r"(?:\d+|[^\W\d_\u2e80-\U0010ffff]+|\S)\s*")


def width(text: str) -> int:
    """In Latin letters. A Chinese character takes the room of two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def short_labels(names: Iterable[object]) -> list[str]:
    """A long name keeps the words that the fewest others have.

    >>> short_labels(["Università degli Studi di Milano", "Università degli Studi di Roma"])
    ['…di Milano', '…di Roma']
    """
    texts = [printable(name) for name in names]
    holders = Counter(word.strip() for text in texts for word in set(WORD.findall(text)))
    labels = [_shortened(text, holders) for text in texts]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 or label == text else f"{label} #{place}"
        for place, (label, text) in enumerate(zip(labels, texts, strict=True), 1)
    ]


def _shortened(text: str, holders: Counter[str]) -> str:
    if width(text) <= MAX_LABEL_WIDTH:
        return text
    words: list[str] = WORD.findall(text)
    counts = [holders[word.strip()] for word in words]
    rarest_first = sorted(range(len(words)), key=counts.__getitem__)
    commonest = max(counts, default=0)
    if telling := [at for at in rarest_first if counts[at] < commonest]:
        rarest_first = [*telling, min(telling) - 1, max(telling) + 1]  # with a little context
    kept, label = set(), ""
    for at in rarest_first:
        kept.add(at)
        spelled = "".join(word if i in kept else "…" for i, word in enumerate(words))
        if width(longer := re.sub(r"\s*…+", "…", spelled).strip()) > MAX_LABEL_WIDTH:
            break
        label = longer
    if label or not words:
        return label
    word, half = words[rarest_first[0]].strip(), MAX_LABEL_WIDTH // 2 - 1
    return f"{word[:half]}…{word[-half:]}"


# --------------------------------------------------------------------------------------------------
# Where each item goes in a picture.

LANDMARKS = 300  # the other items are placed by their distances to these
FEW_ITEMS = 60  # these are kept from touching
MAX_ON_A_CIRCLE = 8
CROWDED = 0.03  # as a share of the largest distance
SPREADING_ROUNDS = 60
MAX_STRETCH = 3  # axes whose spans differ by more are taken to have different units
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Layout(NamedTuple):
    places: Floats  # a row of two coordinates for each item
    axes: tuple[str, str] | None = None
    aspect: float | None = 1.0
    note: str = ""


def lay_out(items: Items, labels: Ints) -> Layout:
    """As true to the data as two dimensions allow. A network has too few distances for that."""
    if is_network(items):
        return Layout(_by_cluster(labels), note="the largest first")
    columns = items.attributes
    if items.metric == "haversine":
        columns = latitude_and_longitude(items.names, columns)[::-1]
    numeric = all(c.kind is Kind.QUANTITATIVE and np.isfinite(c.values).all() for c in columns)
    if numeric and len(columns) == 1:
        places = np.column_stack((columns[0].values, np.arange(len(labels), dtype=np.float64)))
        return Layout(places, (columns[0].title, "place in the input"), None)
    if numeric and len(columns) == 2:
        places = np.column_stack([column.values for column in columns])
        return Layout(places, (columns[0].title, columns[1].title), _aspect(items, places))
    if items.metric == "euclidean":
        centered = items.points - items.points.mean(axis=0)
        left, spread, _ = np.linalg.svd(centered, full_matrices=False)
        return Layout(_two_columns(left * spread), note="on two principal components")
    places, distances = _scaled(items)
    if 1 < len(places) <= FEW_ITEMS:
        gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(len(places))
        if gaps.min() < CROWDED:
            places = _spread(places, distances, 0.1)
    return Layout(places, note="laid out from the matrix")


def is_network(items: Items) -> bool:
    if items.options.wishes is not None:
        return True
    return items.metric == "precomputed" and omitted_pairs(items.request) > 0


def graph_places(items: Items) -> Floats:
    """With room between the items for edges and their values."""
    n = len(items.names)
    if MAX_ON_A_CIRCLE < n <= LANDMARKS:
        return _spread(*_scaled(items), 0.6).round(4)
    angles = 2 * np.pi * np.arange(n) / n
    return np.column_stack((np.sin(angles), np.cos(angles))).round(4)


def weights_between(items: Items, rows: Ints, columns: Ints) -> Floats:
    """A part of the matrix, with NaN where a pair was not scored."""
    request = items.request
    if (pairs := request.instance.pairs) is None:
        return items.matrix[np.ix_(rows, columns)]
    omitted = np.nan if items.has_unknown_pairs else missing_weight(request)
    cells = np.full((len(rows) + 1, len(columns) + 1), omitted)  # the last ones take the rest
    row_of, column_of = np.full((2, request.n), -1)
    row_of[rows], column_of[columns] = np.arange(len(rows)), np.arange(len(columns))
    cells[row_of[pairs.first], column_of[pairs.second]] = pairs.weight
    cells[row_of[pairs.second], column_of[pairs.first]] = pairs.weight
    cells[row_of, column_of] = 0.0
    return cells[:-1, :-1]


def _aspect(items: Items, places: Floats) -> float | None:
    if items.metric == "haversine":
        return float(1 / max(np.cos(np.radians(places[:, 1].mean())), 0.1))
    spans = np.ptp(places, axis=0)
    return 1.0 if spans.max() < MAX_STRETCH * spans.min() else None


def _two_columns(values: Floats) -> Floats:
    return np.column_stack((values[:, :2], np.zeros((len(values), 2))))[:, :2]


def _scaled(items: Items) -> tuple[Floats, Floats]:
    """Classical multidimensional scaling on landmarks, and the distances that it fits."""
    n = len(items.names)
    landmarks = np.linspace(0, n - 1, min(n, LANDMARKS)).astype(int)
    distances = weights_between(items, np.arange(n), landmarks)
    distances *= -1 if items.holds_similarities else 1
    distances[np.isnan(distances)] = np.nanmax(distances)
    distances -= distances.min()
    distances[landmarks, np.arange(len(landmarks))] = 0.0
    distances /= distances.max() or 1.0
    inner = -0.5 * distances**2
    inner -= inner[landmarks].mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(inner[landmarks])
    return _two_columns(inner @ (vectors / np.sqrt(np.maximum(values, 1e-9)))[:, ::-1]), distances


def _spread(places: Floats, distances: Floats, room: float) -> Floats:
    """Fit distances that are `room` longer, by stress majorisation, so that no items collide."""
    places = places + np.random.default_rng(0).normal(0, 0.01, places.shape)
    for _ in range(SPREADING_ROUNDS):
        offsets = places[:, None] - places
        lengths = np.maximum(np.linalg.norm(offsets, axis=2), 1e-12)
        places = (offsets * ((distances + room) / lengths)[:, :, None]).mean(axis=1)
    return places


def _by_cluster(labels: Ints) -> Floats:
    """Each cluster as a disc of seeds in a sunflower, and the discs in rows."""
    sizes = np.bincount(labels)
    sides = 2 * np.sqrt(sizes) + 1
    row_length = np.sqrt(1.6 * (sides**2).sum())
    middles = np.empty((len(sizes), 2))
    left = top = height = 0.0
    for label in np.argsort(-sizes, kind="stable").tolist():
        if left + sides[label] > row_length:
            left, top, height = 0.0, top - height, 0.0
        height = height or sides[label]
        middles[label] = left + sides[label] / 2, top - height / 2
        left += sides[label]
    rank = labels.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[labels]
    seeds = np.sqrt(rank + 0.5) * np.exp(1j * GOLDEN_ANGLE * rank)
    return (middles[labels] + np.column_stack((seeds.real, seeds.imag))).round(2)
