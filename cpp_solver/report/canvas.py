"""What all pictures that Matplotlib draws share: axes, fonts, figures and files."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from cpp_solver.core.arrays import Floats
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.io.choices import PICTURE_SUFFIXES
from cpp_solver.io.writing import check_output
from cpp_solver.report.drawing import GREY, INK, Drawing, Lines, short_labels, width

# --------------------------------------------------------------------------------------------------
# What all pictures that Matplotlib draws share: axes, fonts, figures and files.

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


# --------------------------------------------------------------------------------------------------
# A drawing, on Matplotlib's axes.

MAX_VECTOR_SHAPES = 500  # more are drawn as pixels, which keeps an SVG small
MAX_LABELLED_DOTS = 60  # of more, only the marked ones get a label
MAX_LABELLED_LINES = 100
LEGEND: dict[str, Any] = {"ncols": 3, "frameon": False, "fontsize": 8, "columnspacing": 1}
MARGINS = (0.14, 0.1)
LETTER_WIDTH = 0.62  # as a share of the font's size
AROUND = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
ALONG = (0.41, 0.59, 0.3, 0.7, 0.2, 0.8)  # off the middle, where chords cross


def plot_drawing(drawing: Drawing, ax: Axes | None = None) -> Axes:
    ax, places, colors = axes(ax, drawing.title), drawing.places, np.array(drawing.colors)
    (x, y), diameter = places.T, float(np.clip(50 / np.sqrt(len(places)), 2, 8))
    shapes = [places[list(outline)] for outline in drawing.outlines]
    shades = [colors[outline[0]] for outline in drawing.outlines]
    blobs = PolyCollection(shapes, color=shades, alpha=0.25, linewidths=diameter / 3)
    ax.add_collection(blobs).set_rasterized(len(shapes) > MAX_VECTOR_SHAPES)
    for kind in drawing.lines:
        lines = LineCollection([places[list(pair)] for pair in kind.pairs], **_style(kind))
        ax.add_collection(lines).set_rasterized(len(kind.pairs) > MAX_VECTOR_SHAPES)
    if marked := list(drawing.marked):
        area = (diameter + 2) ** 2
        ax.scatter(x[marked], y[marked], area, colors[marked], marker="D", edgecolors=INK, zorder=4)
    dots = ax.scatter(x, y, diameter**2, colors, linewidths=0, zorder=3)
    dots.set_rasterized(len(places) > MAX_VECTOR_SHAPES)
    ax.margins(*MARGINS)
    ax.autoscale_view()
    if drawing.aspect is not None:
        _widen_to_aspect(ax, drawing.aspect)
    if drawing.axes is None:
        ax.set_axis_off()
    else:
        across, up = short_labels(drawing.axes)
        ax.set_xlabel(across, **plain())
        ax.set_ylabel(up, **plain())
    _write_labels(ax, drawing, diameter)
    _add_legend(ax, drawing)
    return ax


def _widen_to_aspect(ax: Axes, aspect: float) -> None:
    """Matplotlib's own way may narrow the limits, and with them the labels' margins."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    frame = np.divide(ax.bbox.size, (1, aspect))
    spans = frame * (np.ptp(limits, axis=1) / frame).max()
    across, up = limits.mean(axis=1, keepdims=True) + np.outer(spans, (-0.5, 0.5))
    ax.set(xlim=across, ylim=up, aspect=aspect)


def _style(kind: Lines) -> dict[str, Any]:
    dashes = ":" if kind.dashed else "-"
    return {"color": kind.color, "lw": 0.7 * kind.width, "alpha": kind.opacity, "ls": dashes}


class _Room:
    """The boxes that are taken in a frame, each a middle and half its sides."""

    def __init__(self, frame: Floats, dots: Floats, radius: float) -> None:
        self.low, self.high = frame
        self.middles, self.halves = dots, np.full_like(dots, radius)

    def take(self, middles: Iterable[Floats], half: Floats) -> int | None:
        """Which of these places is the first free one."""
        for index, middle in enumerate(middles):
            covers = (abs(self.middles - middle) < self.halves + half).all(axis=1).any()
            fits = (self.low <= middle - half).all() and (middle + half <= self.high).all()
            if fits and not covers:
                self.middles = np.vstack((self.middles, middle))
                self.halves = np.vstack((self.halves, half))
                return index
        return None


def _write_labels(ax: Axes, drawing: Drawing, diameter: float) -> None:
    """Each where it covers no dot and no other label, or not at all."""
    places, size = drawing.places, 9 if len(drawing.places) <= 15 else 7
    to_points = 72 / ax.figure.dpi  # the unit of a font's size
    points = ax.transData.transform(places) * to_points
    room = _Room(ax.bbox.get_points() * to_points, points, diameter / 2)
    plate = {"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0, "alpha": 0.75}
    style = {"ha": "center", "va": "center", "fontsize": size, "bbox": plate, **plain()}

    def half_of(text: str) -> Floats:
        rows = text.split("\n")
        return size * np.array([LETTER_WIDTH * max(map(width, rows)), 1.1 * len(rows)]) / 2

    others = range(len(places)) if len(places) <= MAX_LABELLED_DOTS else ()
    for dot in dict.fromkeys([*drawing.marked[:MAX_LABELLED_DOTS], *others]):
        half = half_of(text := drawing.labels[dot])
        outwards = np.where(points[dot] < points.mean(axis=0), -1, 1)
        offsets = AROUND * outwards * (half + diameter / 2 + 2)
        if (free := room.take(points[dot] + offsets, half)) is not None:
            ax.annotate(text, places[dot], offsets[free], textcoords="offset points", **style)
    for kind in drawing.lines:
        for (i, j), text in zip(kind.pairs, kind.texts[:MAX_LABELLED_LINES], strict=False):
            spots = (points[i] + share * (points[j] - points[i]) for share in ALONG)
            if (free := room.take(spots, half_of(text) + 1)) is not None:
                x, y = places[i] + ALONG[free] * (places[j] - places[i])
                ax.text(x, y, text, color=kind.color, **style)


def _add_legend(ax: Axes, drawing: Drawing) -> None:
    key = {kind.meaning: Line2D([], [], **_style(kind)) for kind in drawing.lines if kind.meaning}
    for color, meaning in drawing.color_meanings.items():
        key[meaning] = Line2D([], [], color=color, marker="o", ls="")
    if drawing.marked:
        key[drawing.mark_meaning] = Line2D([], [], color=INK, marker="D", mfc="white", ls="")
    if key:
        below = 0.5, -0.14 if drawing.axes else 0.02
        ax.legend(key.values(), key, loc="upper center", bbox_to_anchor=below, **LEGEND)
