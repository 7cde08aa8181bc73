"""A quick way through a large, full matrix of plain numbers, which makes no string of each cell."""

import numpy as np

from cpp_solver.core.instance import MAX_DENSE_ITEMS, require_dense_limit
from cpp_solver.data.dataset import Dataset
from cpp_solver.data.formats.grid import split_text
from cpp_solver.data.formats.matrix import find_margins, named_matrix

LARGE_ORDER = 100  # below this, cell by cell is quick enough


def read_large_matrix(text: str, delimiter: str, header: bool | None) -> Dataset | None:
    """The matrix, or None if the text needs a closer look."""
    lines = [line for line in text.split("\n") if line and not line.isspace()]
    head = split_text("\n".join(lines[:2]), delimiter).rows
    if len(head) < 2:
        return None
    width = len(head[1])
    if min(width, len(lines)) > MAX_DENSE_ITEMS + 1:
        require_dense_limit(min(width, len(lines)) - 1)
    if width < LARGE_ORDER or abs(width - len(lines)) > 1 or not 0 <= width - len(head[0]) <= 1:
        return None
    first_column = [head[0][0]]

    def keep_first_cell(cell: str) -> float:
        first_column.append(cell.strip())
        return 0.0

    try:
        values = np.loadtxt(
            lines[1:],
            delimiter=None if delimiter == " " else delimiter,
            converters={0: keep_first_cell},
            comments=None,
            quotechar='"',
        )
        margins = find_margins(
            head[0], first_column, [len(head[0])] + [width] * len(values), header
        )
        if margins.top is None:
            values = np.vstack([np.array(["0", *head[0][1:]], dtype=np.float64), values])
        if margins.left is None:
            values[:, 0] = np.array(first_column[-len(values) :], dtype=np.float64)
        else:
            values = np.ascontiguousarray(values[:, 1:])
    except ValueError:
        return None
    if values.shape != (len(values), len(margins.top or values)) or len(values) != values.shape[1]:
        return None
    require_dense_limit(len(values))
    return named_matrix(values, margins)
