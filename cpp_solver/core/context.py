"""What a search may use besides its problem. It is passed down, and never looked up globally."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from cpp_solver.core.budget import Budget
from cpp_solver.core.workers import WorkerPool

State = Callable[[], Any]  # gives numbers and arrays, in tuples, lists and dictionaries


class StateStore(Protocol):
    """A checkpoint, as the search sees it."""

    states: dict[str, State]

    def save_if_due(self) -> None: ...


@dataclass(eq=False)
class Context:
    """The clock, the switches, the counters, the workers and the checkpoint of one search."""

    budget: Budget
    off: frozenset[str] = frozenset()  # techniques, to explain, test or weigh the others
    certifying: bool = False  # only those bounds count that a certificate's checker can follow
    counts: Counter[str] = field(default_factory=Counter)  # of each technique's uses
    workers: WorkerPool = field(default_factory=WorkerPool)
    checkpoint: StateStore | None = None
    user_cuts: tuple[Any, ...] = ()  # families of inequalities on edges, from `separators`

    def is_on(self, technique: str) -> bool:
        return technique not in self.off

    def without(self, techniques: Iterable[str]) -> Self:
        """Return a copy in which these techniques are off too."""
        return replace(self, off=self.off.union(techniques))

    def count(self, technique: str, times: int = 1) -> None:
        self.counts[technique] += times

    def keep(self, key: str, state: State | None) -> Any:
        """From now on, save this state under the key, or none. Return what was saved before."""
        if self.checkpoint is None:
            return None
        before = self.checkpoint.states.pop(key, None)
        if state is not None:
            self.checkpoint.states[key] = state
        return before and before()

    def save_if_due(self) -> None:
        if self.checkpoint is not None:
            self.checkpoint.save_if_due()
