"""The choices for reading and writing files. Nothing heavy is imported, so `--help` stays quick."""

from dataclasses import dataclass

from cpp_solver.core.errors import InputError

# --------------------------------------------------------------------------------------------------
# The reading options and their values. Nothing heavy is imported, so `--help` stays quick.

TABLE_LAYOUTS = ("matrix", "points", "pairs", "network")
GRAPH_LAYOUTS = ("graphml", "gml", "pajek", "pace")
LAYOUTS = (*TABLE_LAYOUTS, "cplib", "phylip", "tsplib", "orlib", "capacitated", *GRAPH_LAYOUTS)

NUMBER_METRICS = (
    *("euclidean", "sqeuclidean", "seuclidean", "manhattan", "cityblock", "chebyshev", "minkowski"),
    *("haversine", "braycurtis", "canberra", "correlation", "cosine", "jensenshannon"),
    "mahalanobis",
)
YES_NO_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
MIXED_METRICS = ("gower", "regnier")  # these take empty cells too
CATEGORY_METRICS = (*MIXED_METRICS, "hamming")
METRICS = ("precomputed", *NUMBER_METRICS, *CATEGORY_METRICS, *YES_NO_METRICS)

# Which half of a matrix a run of numbers fills, row by row.
TRIANGLES = ("upper", "lower", "upper-diagonal", "lower-diagonal")

DECIMALS = (".", ",")

# How the two directions of a pair combine.
SYMMETRIZE = ("sum", "mean", "min", "max")


@dataclass(frozen=True)
class Hints:
    """What the user said about a file."""

    layout: str | None = None
    metric: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: bool | None = None
    triangle: str | None = None
    name_column: str | None = None
    columns: tuple[str, ...] | None = None
    totals: bool | None = None
    ignore_case: bool | None = None

    def refuse(self, what: str, *options: str) -> None:
        """No option is ignored in silence."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option.replace('_', '-')} does not apply to {what}")


# --------------------------------------------------------------------------------------------------
# The kinds of file that can be written. Imports nothing, so that the command can check early.

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIXES = (".html", ".htm")
