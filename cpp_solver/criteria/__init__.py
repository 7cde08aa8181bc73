"""What a cluster costs."""

CRITERION_NAMES = (
    "clique",
    "p-median",
    "radius",
    "diameter",
    "k-means",
    "variance",
    "split",
    "cut",
    "normalized-cut",
)
