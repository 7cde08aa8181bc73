"""The classic methods by name. Imports nothing heavy, so that `--help` can list them."""

from typing import NamedTuple


class Method(NamedTuple):
    criterion: str  # the one of the nine that it aims at, or comes closest to
    aggregate: str = "sum"
    settings: tuple[str, ...] = ()
    needs_points: bool = True


METHODS = {
    "k-means": Method("k-means", settings=("start", "restarts")),
    "cosine": Method("k-means", settings=("start", "restarts")),
    "single": Method("split", "worst", needs_points=False),
    "complete": Method("diameter", "worst", needs_points=False),
    "average": Method("normalized-cut", needs_points=False),
    "centroid": Method("k-means"),
    "divisive": Method("k-means", settings=("restarts",)),
    "fuzzy": Method("k-means", settings=("start", "restarts", "fuzziness")),
}
LINKAGES = ("single", "complete", "average", "centroid")
STARTS = ("random", "farthest-first", "hierarchical")
