"""What a cluster costs: one file for each criterion. Nothing heavy loads until one is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cpp_solver.criteria.criterion import Criterion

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
    "dispersion",
)


def criterion_named(name: str) -> "Criterion":
    return import_module(f"{__name__}.{name.replace('-', '_')}").CRITERION
