"""Hunt for a false proof: `python -m tests.hunt --small 100000 --medium 2000 --large 100`.

Small problems are checked against the brute force, through every function that reports a bound
or a status. On medium ones, the exact methods are checked against one another. On large ones, the
better of a pair together and apart must be the free optimum. Most runs have techniques switched
off, so that the others must do the work, and some are stopped at a random poll, or killed and
resumed.
"""

from tests.hunt.handicaps import on_workers
from tests.hunt.trials import (
    classic,
    crowded,
    extreme,
    large,
    medium,
    modularity,
    rostered,
    sited,
    small,
)
from tests.switches import counting

__all__ = [
    "classic",
    "crowded",
    "extreme",
    "hunt",
    "large",
    "medium",
    "modularity",
    "rostered",
    "sited",
    "small",
]


def hunt(kind, seeds, reached, workers=1):
    """Yield each seed that shows a fault, with the fault."""
    with on_workers(workers), counting() as counts:
        for seed in seeds:
            try:
                reached.update(f"status {status}" for status in kind(seed))
            except Exception as fault:
                yield seed, fault
    reached.update(counts)
