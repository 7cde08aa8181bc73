"""How a value stands beside the best one, in words."""

import math
from collections.abc import Iterable
from fractions import Fraction

from cpp_solver.core.text import finite, number, percent, shortened
from cpp_solver.model.result import Result

LP_DIGITS = 7  # CBC gives eight, and the last is noise
LARGEST_DENOMINATOR = 24
ZERO = 1e-6  # a variable below this counts as 0


def fraction(value: float) -> str:
    """`2/3` where a simple fraction fits, and decimals otherwise."""
    simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return str(simple) if abs(simple - value) < ZERO else number(value, 4)


def braces(names: Iterable[object], most: int | None = None) -> str:
    return "{" + shortened(names, most) + "}"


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


def proved_bound(result: Result) -> float | None:
    """No valid partition is better than this."""
    return finite(result.upper_bound if result.maximize else result.lower_bound)


def beside_the_best(value: float, best: Result) -> str:
    """The verdict on a value, which claims no more than the search has proved."""
    found = verdict(value, best.objective, best.maximize)
    if best.status == "optimal" or best.objective is None:
        return found
    most = verdict(value, proved_bound(best), best.maximize)
    if found == "equal":
        return "none better was found, but not proved" + f": up to {most}" * ("worse" in most)
    return f"{found} than the best found, which is not proved optimal"
