"""A live progress bar, for a terminal or a notebook."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from cpp_solver.core.text import number, percent
from cpp_solver.model.result import Progress

REDRAW_SECONDS = 0.25


class _Bar(tqdm):
    # Left alone, tqdm starts a thread that stays, and takes a lock from `multiprocessing`.
    monitor_interval = 0
    _lock = threading.RLock()


def _share_and_text(progress: Progress | float) -> tuple[float, str]:
    if not isinstance(progress, Progress):
        return progress, f"{progress:.0%} checked"
    bounds = f"{number(progress.lower_bound, 7)} to {number(progress.upper_bound, 7)}"
    return 1 - min(progress.gap, 1), f"gap {percent(progress.gap)}, bounds {bounds}"


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress | float], None]]:
    """Yield a function for `on_progress`, and draw what it is told on standard error.

    The bar fills as the gap of `solve` closes, or as `verify` gets through a certificate.

    >>> from cpp_solver import solve
    >>> with progress_bar() as show:
    ...     solve([1, 5, 6, 7, 8, 2], min_size=2, on_progress=show).objective
    3.0
    """
    layout = "[{bar:20}] {elapsed_s:.0f} s{postfix}"
    bar = _Bar(
        total=1, bar_format=layout, ascii=" #", leave=False, miniters=0, delay=REDRAW_SECONDS / 2
    )
    latest: list[Progress | float] = []
    done, log = threading.Event(), logging.getLogger("cpp_solver")

    def show(progress: Progress | float) -> None:
        latest[:] = [progress]

    def keep_drawing() -> None:
        """Draw from a thread, so that the clock ticks while the bounds stand still."""
        while not done.wait(REDRAW_SECONDS):
            if latest:
                bar.n, bar.postfix = _share_and_text(latest[0])
            bar.update(0)

    def clear_for(_: logging.LogRecord) -> bool:
        bar.clear()
        return True

    drawer = threading.Thread(target=keep_drawing, daemon=True)
    drawer.start()
    log.addFilter(clear_for)
    try:
        yield show
    finally:
        done.set()
        drawer.join()
        log.removeFilter(clear_for)
        bar.close()
