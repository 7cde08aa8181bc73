"""The values that the reading options take. Nothing is imported, so that `--help` stays quick."""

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
