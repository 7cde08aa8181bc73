"""The user's own separators. Their cuts are trusted, unless one cuts off a partition we hold."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.rows import Rows, no_rows, rows_of
from cpp_solver.model.run import Run
from cpp_solver.relaxations.edges.inequalities.family import Family, RowForm

NAME = "user"
TOLERANCE = 1e-6  # in a row whose largest coefficient is about 1
ORDINARY = 16  # a row whose largest coefficient is further from 1 is scaled
FORM = "a list of inequalities, each ({(i, j): coefficient}, limit)"

Separator = Callable[[Floats], Any]


class Separators:
    """The functions, and every cut that they gave. The `runs` are on the user's own items."""

    def __init__(self, functions: Sequence[Separator], *runs: Run) -> None:
        self.functions, self.runs, self.n = functions, runs, runs[0].problem.n
        self.family = Family(NAME, self._separate, RowForm.OTHER)
        self._given: list[tuple[str, Rows]] = []

    def require_valid(self) -> None:
        """Against the partitions that the runs hold by now."""
        for (name, rows), run in product(self._given, self.runs):
            _require_valid(name, rows, run.labels)

    def _separate(self, x: Floats) -> Rows:
        cuts = no_rows()
        for function in self.functions:
            name = getattr(function, "__name__", type(function).__name__)
            if rows := _rows(name, function(x.copy()), self.n):
                for run in self.runs:
                    _require_valid(name, rows, run.labels)
                self._given.append((name, rows))
                cuts = cuts.joined(rows.select(rows.left_sides(x) > rows.limit + TOLERANCE))
        return cuts


def _require_valid(name: str, rows: Rows, labels: Ints | None) -> None:
    if labels is None:
        return
    broken = rows.left_sides(1.0 * (labels[:, None] == labels)) > rows.limit + TOLERANCE / 1000
    for terms, limit in rows.select(broken).written(len(labels)):
        left = " ".join(f"{coefficient:+g} x[{i}, {j}]" for coefficient, i, j in terms)
        raise InputError(
            f"the separator {name} gave {left} <= {limit:g}, which is not valid: it cuts off the "
            f"partition with the labels {labels.tolist()}"
        )


def _rows(name: str, inequalities: Any, n: int) -> Rows:
    if inequalities is not None and not hasattr(inequalities, "__iter__"):
        raise InputError(f"the separator {name} must return {FORM}")
    scaled = []
    for inequality in () if inequalities is None else inequalities:
        terms, limit = _inequality(name, inequality, n)
        largest = max(map(abs, terms.values()))
        scale = 1.0 if 1 / ORDINARY <= largest <= ORDINARY else 0.5 ** math.frexp(largest)[1]
        scaled.append(({pair: each * scale for pair, each in terms.items()}, limit * scale))
    return rows_of(scaled, n)


def _inequality(name: str, given: Any, n: int) -> tuple[dict[tuple[int, int], float], float]:
    """Check one of the user's inequalities, and add up its terms on (i, j) and (j, i)."""

    def is_number(value: Any) -> bool:
        return isinstance(value, Real) and (value == 0 or 1e-100 < abs(float(value)) < 1e100)

    def is_pair(pair: Any) -> bool:
        items = pair if isinstance(pair, tuple) and len(pair) == 2 else ()
        return len({i for i in items if isinstance(i, Integral) and 0 <= int(i) < n}) == 2

    is_formed = isinstance(given, tuple | list) and len(given) == 2
    if not (is_formed and isinstance(given[0], Mapping)):
        raise InputError(f"the separator {name} must return {FORM}")
    terms: dict[tuple[int, int], float] = {}
    for pair, coefficient in given[0].items():
        if not is_pair(pair):
            raise InputError(
                f"the separator {name} gave the pair {pair!r}: a pair is two different indices, "
                f"from 0 to {n - 1}"
            )
        if not is_number(coefficient):
            raise InputError(f"the separator {name} gave the coefficient {coefficient!r}")
        edge = int(min(pair)), int(max(pair))
        terms[edge] = terms.get(edge, 0.0) + float(coefficient)
    if not is_number(given[1]):
        raise InputError(f"the separator {name} gave the limit {given[1]!r}")
    if not any(terms.values()):
        raise InputError(f"the separator {name} gave an inequality with no terms")
    return {edge: value for edge, value in terms.items() if value}, float(given[1])
