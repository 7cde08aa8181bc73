"""A live progress bar, for a terminal or a notebook."""

import logging
import math
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cpp_solver.core.text import number, percent
from cpp_solver.model.result import Progress

REDRAW_SECONDS = 0.25
BAR_WIDTH = 20


class _Line:
    """Redrawn after a carriage return, the one control that notebooks share with terminals."""

    def __init__(self) -> None:
        self.began, self.width = time.perf_counter(), 0
        self.latest = Progress(0.0, -math.inf, math.inf, None)

    def update(self, progress: Progress) -> None:
        self.latest = progress

    def draw(self) -> None:
        _, lower, upper, _ = self.latest
        closed = "#" * int(BAR_WIDTH * (1 - min(self.latest.gap, 1)))
        text = (
            f"[{closed:<{BAR_WIDTH}}] {time.perf_counter() - self.began:.0f} s, "
            f"gap {percent(self.latest.gap)}, bounds {number(lower, 7)} to {number(upper, 7)}"
        )[: shutil.get_terminal_size().columns - 1]
        print(f"\r{text:<{self.width}}", end="", file=sys.stderr, flush=True)
        self.width = len(text)

    def erase(self, *_: object) -> bool:
        if self.width:
            print(f"\r{' ' * self.width}\r", end="", file=sys.stderr, flush=True)
        self.width = 0
        return True


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Yield a function for `on_progress`. The bar, on standard error, fills as the gap closes.

    >>> from cpp_solver import solve
    >>> with progress_bar() as show:
    ...     solve([1, 5, 6, 7, 8, 2], min_size=2, on_progress=show).objective
    3.0
    """
    line, done, log = _Line(), threading.Event(), logging.getLogger("cpp_solver")

    def keep_drawing() -> None:
        while not done.wait(REDRAW_SECONDS):
            line.draw()

    drawer = threading.Thread(target=keep_drawing, daemon=True)
    drawer.start()
    log.addFilter(line.erase)  # a line of the log starts on a clean line
    try:
        yield line.update
    finally:
        done.set()
        drawer.join()
        log.removeFilter(line.erase)
        line.erase()
