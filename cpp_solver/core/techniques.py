"""Count the techniques that a search uses, and switch some off to test or to weigh the others."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_off: ContextVar[frozenset[str]] = ContextVar("off", default=frozenset())
_tallies: ContextVar[tuple[Counter[str], ...]] = ContextVar("tallies", default=())


def is_on(technique: str) -> bool:
    return technique not in _off.get()


def switches() -> frozenset[str]:
    """The techniques that are off, to tell another process."""
    return _off.get()


def tally(technique: str, times: int = 1) -> None:
    for counts in _tallies.get():
        counts[technique] += times


@contextmanager
def switched_off(techniques: Iterable[str]) -> Iterator[None]:
    token = _off.set(_off.get().union(techniques))
    try:
        yield
    finally:
        _off.reset(token)


@contextmanager
def counting() -> Iterator[Counter[str]]:
    counts: Counter[str] = Counter()
    token = _tallies.set((*_tallies.get(), counts))
    try:
        yield counts
    finally:
        _tallies.reset(token)
