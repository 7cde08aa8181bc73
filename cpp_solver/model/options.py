"""The keywords of `solve`, with their defaults and ranges. Imports nothing heavy."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from numbers import Real
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.criteria import CRITERION_NAMES

SEPARATION_NAMES = ("split", "cut", "normalized-cut")  # these are maximised
METHOD_NAMES = (
    "auto",
    "cutting-plane",
    "branch-and-cut",
    "branch-and-price",
    "enumerate",
    "heuristic",
    "greedy",
)
AGGREGATES = ("sum", "worst")


@dataclass
class Options:
    """See docs/reference.md."""

    criterion: str = "clique"
    aggregate: str = "sum"
    maximize: bool | None = None  # None: as the file's format implies
    threshold: float = 0.0
    metric: str = "precomputed"
    columns: Sequence[Hashable] | None = None
    standardize: bool = False
    nominal: Sequence[Hashable] | None = None
    ordinal: Any = None
    missing: float | str | None = None
    n_clusters: int | None = None
    max_clusters: int | None = None
    min_size: int = 1
    max_size: int | None = None
    balanced: bool = False
    sizes: Sequence[int] | None = None
    item_weights: Any = None
    must_link: Iterable[Sequence[Hashable]] | None = None
    cannot_link: Iterable[Sequence[Hashable]] | None = None
    method: str = "auto"
    time_limit: float = 60.0
    gap: float = 0.0
    initial: Any = None
    seed: int = 0
    on_progress: Callable[[Any], object] | None = None
    start_triples: Iterable[Sequence[Hashable]] | None = None

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Options":
        for name in keywords.keys() - _KEYWORDS:
            meant = {"k": "n_clusters", "s": "min_size"}.get(name, name)
            raise InputError(f"there is no option {name!r}{suggestion(meant, _KEYWORDS)}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        self.criterion = _choice("criterion", self.criterion, CRITERION_NAMES)
        self.aggregate = _choice("aggregate", self.aggregate, AGGREGATES)
        self.method = _choice("method", self.method, METHOD_NAMES)
        for name in ("maximize", "balanced"):
            if getattr(self, name) not in (True, False, None):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}")
        for name in ("n_clusters", "max_clusters", "max_size"):
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(name, getattr(self, name)))
        self.min_size = whole_number("min_size", self.min_size)
        self.seed = whole_number("seed", self.seed, least=0)
        if self.sizes is not None:
            if isinstance(self.sizes, str) or not isinstance(self.sizes, Iterable):
                raise InputError(f"sizes must be a list of whole numbers, not {self.sizes!r}")
            self.sizes = [whole_number("each of sizes", size) for size in self.sizes]
            if not self.sizes:
                raise InputError("sizes is empty: give one size for each cluster")
        self.threshold = _number("threshold", self.threshold, "finite", math.isfinite)
        self.time_limit = _number("time_limit", self.time_limit, "positive", lambda t: t > 0)
        self.gap = _number("gap", self.gap, "from 0 to 1 (0.05 is 5%)", lambda gap: 0 <= gap <= 1)
        if self.missing not in (None, "forbid"):
            self.missing = _number("missing", self.missing, "finite, or 'forbid'", math.isfinite)
        if self.on_progress is not None and not callable(self.on_progress):
            raise InputError(f"on_progress must be a function, not {self.on_progress!r}")
        if self.balanced and self.n_clusters is None and self.sizes is None:
            raise InputError("balanced needs n_clusters (-k): how many clusters to balance")
        if self.maximize is not None and self.criterion != "clique":
            maximised = self.criterion in SEPARATION_NAMES
            if bool(self.maximize) and not maximised:
                raise InputError(f"maximize is for clique only: {self.criterion} is minimised")
        if self.start_triples is not None and self.method != "cutting-plane":
            raise InputError("start_triples is for the method cutting-plane only")


_KEYWORDS = frozenset(field.name for field in fields(Options))


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of an error message that names the nearest match, if there is one."""
    by_text = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(word).casefold(), by_text, n=1, cutoff=0.5)
    return f"; the nearest is {by_text[nearest[0]]!r}" if nearest else ""


def whole_number(name: str, value: Any, least: int = 1) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value < math.inf and value == int(value)):
        shown = value if is_number else repr(value)
        raise InputError(f"{name} must be a whole number of at least {least}, not {shown}")
    return int(value)


def _number(name: str, value: Any, wanted: str, fits: Callable[[float], bool]) -> float:
    if not isinstance(value, Real) or not fits(float(value)):
        raise InputError(f"{name} must be a number ({wanted}), not {value!r}")
    return float(value)


def _choice(name: str, value: object, choices: tuple[str, ...]) -> str:
    spelled = str(value).lower().replace("_", "-")
    if spelled not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return spelled
