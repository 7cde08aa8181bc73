"""When to stop tightening a bound."""

from collections import deque


class Stall:
    """The last `rounds` rounds have closed less than `share` of the gap."""

    def __init__(self, rounds: int, share: float) -> None:
        self.bounds: deque[float] = deque(maxlen=rounds + 1)
        self.share = share

    def after(self, bound: float, cutoff: float) -> bool:
        self.bounds.append(max([bound, *self.bounds]))
        gain = self.bounds[-1] - self.bounds[0]
        return len(self.bounds) == self.bounds.maxlen and not gain > self.share * (
            cutoff - self.bounds[0]
        )
