"""What all pictures share: colours, labels, figures and files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cpp_solver.analysis.wording import printable
from cpp_solver.io.formats.source import FilePath
from cpp_solver.io.writing import check_output, replacing
from cpp_solver.report.choices import PICTURE_SUFFIXES

# Draws on the axes that it is given.
Panel = Callable[[Axes], object]

INK, GREY, BLUE, RED, GREEN = "#1f2933", "#9aa5b1", "#0b69b7", "#d1451b", "#1b7f5c"
_SHADES = [colormaps["tab20"](shade) for shade in range(20)]
CLUSTER_COLORS = _SHADES[::2] + _SHADES[1::2]
PANEL_INCHES = (5.0, 4.2)
PANELS_ACROSS = 3
MAX_NAMED_ITEMS = 40  # more names than this would hide the picture
MAX_LABEL_LENGTH = 18
# Text stays text in an SVG, and the same picture gives the same file.
SAVING = {"svg.fonttype": "none", "svg.hashsalt": "cpp-solver", "text.usetex": False}
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a name may hold dollar signs


def axes(ax: Axes | None, title: str) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=PANEL_INCHES, layout="constrained").add_subplot()
    ax.set_title(title, fontsize=11, **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(name: object) -> str:
    text = printable(name)
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


def say(ax: Axes, message: str) -> Axes:
    """In place of a picture, when there is nothing to draw."""
    ax.text(0.5, 0.5, message, ha="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def save_picture(panels: Sequence[Panel], path: FilePath) -> None:
    check_output(path, suffixes=PICTURE_SUFFIXES)
    with _figure(panels) as figure, replacing(path) as temporary:
        figure.savefig(temporary, dpi=130, metadata=_undated(Path(path).suffix.lower()))


def svg(panel: Panel) -> bytes:
    with _figure([panel]) as figure, io.BytesIO() as file:
        figure.savefig(file, format="svg", dpi=130, metadata=_undated(".svg"))
        return file.getvalue()


def _undated(suffix: str) -> dict[str, None]:
    return {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix, {})


@contextmanager
def _figure(panels: Sequence[Panel]) -> Iterator[Figure]:
    """A figure that needs no display, and leaves pyplot's state alone."""
    across = 2 if len(panels) == 4 else min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    with rc_context(SAVING), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        size = PANEL_INCHES[0] * across, PANEL_INCHES[1] * down
        figure = Figure(figsize=size, layout="constrained")
        for place, panel in enumerate(panels, 1):
            panel(figure.add_subplot(down, across, place))
        yield figure
