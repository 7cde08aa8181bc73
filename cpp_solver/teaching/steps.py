"""What every step of an explanation has: a heading, passages of text, and data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from cpp_solver.analysis.items import Items
from cpp_solver.analysis.wording import LP_DIGITS, braces
from cpp_solver.core.text import finite, number, printable

SHOWN = 10  # entries of a long list, unless the whole is asked for


class Passage(NamedTuple):
    """A sentence, and the formulas or list that it introduces."""

    sentence: str
    lines: tuple[str, ...] = ()


def abridged(sentence: str, lines: list[str], total: int) -> Passage:
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return Passage(sentence, (*lines, *more))


@dataclass(frozen=True, eq=False, repr=False)
class Step(ABC):
    TERMS: ClassVar[dict[str, str]] = {}  # what a reader must know to follow it

    title: str
    value: float
    items: Items

    @abstractmethod
    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        """With at most this many entries in a list."""

    @abstractmethod
    def _fields(self, most: int | None) -> dict[str, Any]: ...

    @property
    def names(self) -> Sequence[Hashable]:
        return self.items.names

    @property
    def heading(self) -> str:
        return self.title + f": {number(self.value, LP_DIGITS)}" * math.isfinite(self.value)

    def summary(self, *, whole: bool = False) -> str:
        lines = [self.heading]
        for sentence, details in self.passages(None if whole else SHOWN):
            lines += [f"  {sentence}", *(f"    {line}" for line in details)]
        return "\n".join(lines)

    def to_dict(self, *, whole: bool = False) -> dict[str, Any]:
        """Unless `whole`, only the most violated cuts and the best new clusters are listed."""
        return {"title": self.title, "value": finite(self.value)} | self._fields(
            None if whole else SHOWN
        )

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from cpp_solver.report.notebook import step_html

        return step_html(self)

    def _name(self, item: int) -> str:
        return printable(self.names[item])

    def _named(self, items: Iterable[int]) -> list[Any]:
        return [self.names[item] for item in items]

    def _set(self, items: Iterable[int], most: int | None = None) -> str:
        return braces(self._named(items), most)
