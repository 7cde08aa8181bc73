"""Numbers, names and tables as text."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from cpp_solver.model.result import Result

LP_DIGITS = 7  # CBC gives eight, and the last is noise
LARGEST_DENOMINATOR = 24
ZERO = 1e-6  # a variable below this counts as 0


def number(value: float | None, digits: int = 10) -> str:
    """At most this many digits, though never fewer than the whole part has."""
    if value is None or not math.isfinite(value):
        return "-"
    if 10**digits <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def fraction(value: float) -> str:
    """`2/3` where a simple fraction fits, and decimals otherwise."""
    simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return str(simple) if abs(simple - value) < ZERO else number(value, 4)


def percent(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return "-"
    return "<0.001%" if 0 < share < 1e-5 else f"{100 * share:.3g}%"


def finite(value: float | None) -> float | None:
    """For strict JSON."""
    return value if value is not None and math.isfinite(value) else None


def printable(name: object) -> str:
    """The name on one line, with no control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in str(name))


def shortened(texts: Iterable[object], most: int | None, separator: str = ", ") -> str:
    """The first `most` of them, and a count of the rest."""
    every = list(texts)
    shown = [printable(text) for text in every[:most]]
    more = f" and {len(every) - len(shown):,} more" if len(shown) < len(every) else ""
    return separator.join(shown) + more


def braces(names: Iterable[object], most: int | None = None) -> str:
    return "{" + shortened(names, most) + "}"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def standing(result: Result) -> str:
    """A solve's value, and how far it is proved."""
    if result.objective is None:
        return f"none ({result.status}: {result.message})"
    if result.status == "optimal":
        return f"{number(result.objective)} (proved optimal)"
    bounds = f"{number(result.lower_bound)} to {number(result.upper_bound)}"
    return f"{number(result.objective)} (not proved: the optimum lies in {bounds})"


def shortfall(value: float, reference: float | None, maximize: bool) -> float | None:
    """By how much the value is worse than the reference. Rounding noise counts as nothing."""
    if reference is None or not math.isfinite(reference) or not math.isfinite(value):
        return None
    if math.isclose(value, reference, rel_tol=1e-9):
        return 0.0
    return reference - value if maximize else value - reference


def verdict(value: float, reference: float | None, maximize: bool) -> str:
    """Such as `0.3 worse (2.73%)`. The share is of the larger magnitude, as in a gap."""
    excess = shortfall(value, reference, maximize)
    if excess is None or reference is None:
        return "-"
    if excess == 0:
        return "equal"
    share = percent(abs(excess) / max(abs(value), abs(reference)))
    return f"{number(abs(excess), LP_DIGITS)} {'worse' if excess > 0 else 'better'} ({share})"
