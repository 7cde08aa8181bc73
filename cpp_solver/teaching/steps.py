"""What the steps of an explanation share: their form, and how points and cuts are written."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cpp_solver.analysis.items import LP_DIGITS, ZERO, Items, braces, fraction
from cpp_solver.core.arrays import Floats
from cpp_solver.core.rows import Rows
from cpp_solver.core.text import finite, number, printable, shortened

# --------------------------------------------------------------------------------------------------
# What every step of an explanation has: a heading, passages of text, and data.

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
        from cpp_solver.report.markup import step_html

        return step_html(self)

    def _name(self, item: int) -> str:
        return printable(self.names[item])

    def _named(self, items: Iterable[int]) -> list[Any]:
        return [self.names[item] for item in items]

    def _set(self, items: Iterable[int], most: int | None = None) -> str:
        return braces(self._named(items), most)


# --------------------------------------------------------------------------------------------------
# A round's point and inequalities, written out in the user's names.

Names = Sequence[Hashable]
Terms = Sequence[tuple[float, int, int]]  # a factor and its pair


class Cut(NamedTuple):
    """A 2-partition inequality has S = {center} and T = leaves, and a triangle has two leaves.

    A user's inequality of another kind has neither.
    """

    center: int | None
    leaves: list[int]
    text: str
    left_side: float  # at the point that violates it
    limit: float


def variable(names: Names, i: int, j: int) -> str:
    return f"x({printable(names[i])},{printable(names[j])})"


def most_violated(rows: Rows, x: Floats, names: Names, most: int | None) -> list[Cut]:
    """At most this many of the rows, the most violated first."""
    if not rows:
        return []
    left_sides = rows.left_sides(x)
    keep = np.zeros(len(left_sides), np.bool_)
    keep[np.argsort((rows.limit - left_sides).round(6), kind="stable")[:most]] = True
    cuts = []
    for (terms, limit), left_side in zip(
        rows.select(keep).written(len(x)), left_sides[keep].tolist(), strict=True
    ):
        text = f"{_written(terms, names)} <= {limit:g}"
        cuts.append(Cut(*_star(terms, limit), text, left_side, limit))
    return sorted(
        cuts, key=lambda cut: (round(cut.limit - cut.left_side, 6), cut.center or 0, cut.leaves)
    )


def _star(terms: Terms, limit: float) -> tuple[int | None, list[int]]:
    spokes = [{i, j} for factor, i, j in terms if factor > 0]
    hubs = set.intersection(*spokes) if spokes else set()
    if len(hubs) != 1 or limit != 1 or any(abs(factor) != 1 for factor, _, _ in terms):
        return None, []
    leaves = sorted(set.union(*spokes) - hubs)
    within = sorted(sorted((i, j)) for factor, i, j in terms if factor < 0)
    return (hubs.pop(), leaves) if within == [*map(list, combinations(leaves, 2))] else (None, [])


def _written(terms: Terms, names: Names) -> str:
    """The added terms first."""
    ordered = [*sorted(term for term in terms if term[0] > 0), *(t for t in terms if t[0] < 0)]
    return (
        " ".join(
            ("+ " if factor > 0 else "- ")
            + f"{abs(factor):g} " * (abs(factor) != 1)
            + variable(names, i, j)
            for factor, i, j in ordered
        ).removeprefix("+ ")
        or "0"
    )


def is_integral(x: Floats) -> bool:
    return bool(np.abs(x - x.round()).max() < ZERO)


def is_partition(x: Floats) -> bool:
    together = (x > 0.5) | np.eye(len(x), dtype=np.bool_)
    first_mate = together.argmax(axis=1)
    return is_integral(x) and bool((together == (first_mate[:, None] == first_mate)).all())


def support(x: Floats) -> list[tuple[int, int, float]]:
    """The pairs whose variable is not 0, each with its value."""
    first, second = np.nonzero(np.triu(x, 1) > ZERO)
    return list(zip(first.tolist(), second.tolist(), x[first, second].tolist(), strict=True))


def point_lines(x: Floats, names: Names, most: int | None) -> list[str]:
    """One line a value, largest first: `1/2 on x(1,4), x(1,6)`."""
    by_value: dict[float, list[tuple[int, int]]] = {}
    for i, j, value in support(x):
        by_value.setdefault(round(value, 7), []).append((i, j))
    values = sorted(by_value, reverse=True)
    lines = [
        f"{fraction(value)} on {shortened((variable(names, *p) for p in by_value[value]), most)}"
        for value in values[:most]
    ]
    if rest := sum(len(by_value[value]) for value in values[len(lines) :]):
        lines.append(f"smaller fractions on {rest:,} more pairs")
    return lines or ["0 on every pair"]
