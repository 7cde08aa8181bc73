"""Wide rows of cells, kept as one text each: a string for every cell takes 60 bytes more."""

from collections.abc import Iterator, Sequence
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

WIDE = 300  # a matrix with shorter rows is small however it is kept
END = "\0"  # follows each cell; no file that is read as text holds one


class PackedRow(Sequence[str]):
    """Cell i is `text[starts[i] : starts[i + 1] - 1]`. Slices share the text."""

    def __init__(self, text: str, starts: NDArray[np.uint32]) -> None:
        self._text, self._starts = text, starts

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._text[self._starts[0] : self._starts[-1]].split(END)[:-1])

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> str | Self:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self._text[self._starts[chosen] : self._starts[chosen + 1] - 1]
        assert chosen.step == 1
        return type(self)(self._text, self._starts[chosen.start :][: len(chosen) + 1])


def packed(cells: list[str]) -> Sequence[str]:
    if len(cells) < WIDE:
        return cells
    starts = np.cumsum([-1, *map(len, cells)]) + np.arange(1, len(cells) + 2)
    return PackedRow(END.join(cells) + END, starts.astype(np.uint32))
