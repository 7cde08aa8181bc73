"""The time that a search has left, and the two things that end it early."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cpp_solver.core.interrupts import on_interrupt
from cpp_solver.core.jit import compilation


def _now() -> float:
    return time.perf_counter() - compilation.seconds


class Budget:
    """Wall time, less compilation. Once `remains` is false, it stays false."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.interrupted = False
        self.satisfied = False  # the requested gap is reached
        # A time, and a call for the first poll after it.
        self.alarm: tuple[float, Callable[[], None]] | None = None
        self.restart()

    def restart(self) -> None:
        """Each thread has a clock of its own, since it has its own time in the compiler."""
        self._began = _now()

    def elapsed(self) -> float:
        return _now() - self._began

    def left(self) -> float:
        return max(0.0, self.seconds - self.elapsed())

    def remains(self) -> bool:
        if self.alarm is not None and self.elapsed() >= self.alarm[0]:
            ring, self.alarm = self.alarm[1], None
            ring()
        return not (self.interrupted or self.satisfied) and self.elapsed() < self.seconds

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Within the block, only this fraction of the time that is left may be spent."""
        whole = self.seconds
        self.seconds = min(whole, self.elapsed() + max(fraction, 1e-9) * self.left())
        try:
            yield
        finally:
            self.seconds = whole

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Turn Ctrl-C into a stop at the next poll, so that no solver is left halfway."""

        def stop() -> None:
            self.interrupted = True
            if compilation.depth:  # the compiler never polls
                raise KeyboardInterrupt

        try:
            with on_interrupt(stop):
                yield
        except KeyboardInterrupt:
            self.interrupted = True
