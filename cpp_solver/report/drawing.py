"""A picture of dots and lines as plain data. Matplotlib draws it, and so does the page's script."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cpp_solver.core.arrays import Floats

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
