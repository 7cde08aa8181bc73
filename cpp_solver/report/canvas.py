"""What all pictures that Matplotlib draws share: axes, fonts, figures and files."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from cpp_solver.core.files import FilePath, replacing
from cpp_solver.io.writing import check_output
from cpp_solver.report.choices import PICTURE_SUFFIXES
from cpp_solver.report.drawing import GREY

# Draws on the axes that it is given.
Panel = Callable[[Axes], object]

PANEL_INCHES = (5.0, 4.2)
PANELS_ACROSS = 3
MAX_NAMED_ITEMS = 40  # more names than this would hide the picture
LETTERS_PER_PANEL = 60
# Text stays text in an SVG, and the same picture gives the same file.
SAVING = {"svg.fonttype": "none", "svg.hashsalt": "cpp-solver", "text.usetex": False}
# For Chinese, Japanese and Korean, which Matplotlib's own font lacks: of Linux, macOS and Windows.
CJK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


def plain() -> dict[str, Any]:
    """The settings for a user's text, which may hold dollar signs, or any script."""
    fonts = [*rcParams["font.family"], *_installed_cjk_fonts()]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


@cache
def _installed_cjk_fonts() -> list[str]:
    return [font for font in CJK_FONTS if font in fontManager.get_font_names()]


def axes(ax: Axes | None, title: str) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=PANEL_INCHES, layout="constrained").add_subplot()
    ax.set_title(title, fontsize=11, **plain())
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def wrapped(text: str, panels: int = 1) -> str:
    return "\n".join(textwrap.fill(line, panels * LETTERS_PER_PANEL) for line in text.splitlines())


def say(ax: Axes, message: str) -> Axes:
    """In place of a picture, when there is nothing to draw."""
    ax.text(0.5, 0.5, message, ha="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def save_picture(panels: Sequence[Panel], path: FilePath, heading: str = "") -> None:
    check_output(path, suffixes=PICTURE_SUFFIXES)
    with _figure(panels, heading) as figure, replacing(path) as temporary:
        figure.savefig(temporary, dpi=130, metadata=_undated(Path(path).suffix.lower()))


def svg(panel: Panel) -> bytes:
    with _figure([panel]) as figure, io.BytesIO() as file:
        figure.savefig(file, format="svg", dpi=130, metadata=_undated(".svg"))
        return file.getvalue()


def _undated(suffix: str) -> dict[str, None]:
    return {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix, {})


@contextmanager
def _figure(panels: Sequence[Panel], heading: str = "") -> Iterator[Figure]:
    """A figure that needs no display, and leaves pyplot's state alone."""
    across = 2 if len(panels) == 4 else min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    with rc_context(SAVING), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        size = PANEL_INCHES[0] * across, PANEL_INCHES[1] * down
        figure = Figure(figsize=size, layout="constrained")
        if heading:
            figure.suptitle(wrapped(heading, across), fontsize=10, **plain())
        for place, panel in enumerate(panels, 1):
            panel(figure.add_subplot(down, across, place))
        yield figure
