"""The classic methods by name. Imports nothing heavy, so that `--help` can list them."""

from typing import NamedTuple


class ClassicMethod(NamedTuple):
    criterion: str  # the one that it aims at, or comes closest to
    aggregate: str = "sum"
    settings: tuple[str, ...] = ()
    needs_points: bool = True


METHODS = {
    "k-means": ClassicMethod("k-means", settings=("start", "restarts")),
    "cosine": ClassicMethod("k-means", settings=("start", "restarts")),
    "single": ClassicMethod("split", "worst", needs_points=False),
    "complete": ClassicMethod("diameter", "worst", needs_points=False),
    "average": ClassicMethod("normalized-cut", needs_points=False),
    "centroid": ClassicMethod("k-means"),
    "divisive": ClassicMethod("k-means", settings=("restarts",)),
    "fuzzy": ClassicMethod("k-means", settings=("start", "restarts", "fuzziness")),
}
LINKAGES = ("single", "complete", "average", "centroid")
STARTS = ("k-means++", "random", "farthest-first", "hierarchical")
