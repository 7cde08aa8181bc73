"""The values that the reading options take. Nothing is imported, so that `--help` stays quick."""

LAYOUTS = (
    "matrix",
    "points",
    "pairs",
    "cplib",
    "phylip",
    "tsplib",
    "orlib",
    "graphml",
    "gml",
    "pajek",
)

METRICS = (
    "precomputed",
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "haversine",
    "gower",
    "regnier",
    "braycurtis",
    "canberra",
    "cityblock",
    "correlation",
    "cosine",
    "dice",
    "hamming",
    "jaccard",
    "jensenshannon",
    "mahalanobis",
    "minkowski",
    "rogerstanimoto",
    "russellrao",
    "seuclidean",
    "sokalsneath",
    "yule",
)

# Which half of a matrix a run of numbers fills, row by row.
TRIANGLES = ("upper", "lower", "upper-diagonal", "lower-diagonal")

DECIMALS = (".", ",")
