"""Ctrl-C, and the signals that the command takes as Ctrl-C."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[], None]] = []
last_signal: int = signal.SIGINT


def _interrupt(number: int, _: object) -> None:
    global last_signal
    last_signal = number
    if not _listeners:
        raise KeyboardInterrupt
    for listener in _listeners:
        listener()


def interrupt_on_termination() -> None:
    """For a process of our own: a library must leave these signals to its caller."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _interrupt)


@contextmanager
def on_interrupt(listener: Callable[[], None]) -> Iterator[None]:
    """Within the block, an interrupt calls the listener and raises nothing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours:
        signal.signal(signal.SIGINT, _interrupt)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
