"""How much is done between two looks at the clock, and how a time limit is shared out."""

from collections.abc import Iterator

# Numbers that one call of a kernel may read: a few hundredths of a second. Work is counted, and
# not timed, so that a run repeats.
WORK_PER_POLL = 20_000_000
# Entries of a temporary array in a pass over a large matrix.
BLOCK_CELLS = 1_000_000

# Shares of the time that is left.
SETUP_SHARE = 0.3  # a first partition or bound, before the main search
ROOT_SHARE = 0.6  # a root relaxation that another may have to follow
MAIN_SHARE = 0.8  # a stage after which only a little is left to do


def row_blocks(n: int) -> Iterator[slice]:
    """The rows of an n by n matrix, a block at a time."""
    height = max(32, BLOCK_CELLS // max(n, 1))
    return (slice(top, min(top + height, n)) for top in range(0, n, height))


MAX_COPIED_ITEMS = (
    4000  # items; past this, a copy of the weights costs more than a step is likely to save
)
