"""`seminar`: the worked example of S. Canale's seminar on data clustering (Sapienza, 2013-14)."""

import numpy as np

from cpp_solver.core.text import number, table
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.matrices import from_triangle
from cpp_solver.teaching.explaining import Explanation, explain
from cpp_solver.teaching.rounds import RoundStep

# Above the diagonal, row by row.
DISTANCES = (20, 20, 10, 10, 0.5, 10, 10, 0.5, 0.5, 10, 0.3, 0.2, 0.5, 10, 10)
MIN_SIZE = 2
START_TRIPLES = ((1, 2, 3), (1, 2, 4), (1, 2, 5), (1, 2, 6), (1, 3, 4), (1, 3, 5), (1, 3, 6))


def seminar_data() -> Dataset:
    """The example's six items, named 1 to 6."""
    return Dataset("matrix", range(1, 7), matrix=from_triangle(np.array(DISTANCES)))


def seminar() -> Explanation:
    """Run the example from the seminar's own first LP.

    >>> seminar().chain
    '1.8 < 6.25 < 7.833 < 10.7 <= 11'
    """
    return explain(seminar_data(), min_size=MIN_SIZE, start_triples=START_TRIPLES)


def introduction() -> str:
    matrix = from_triangle(np.array(DISTANCES))
    rows = [[f"  {item}", *map(number, row)] for item, row in enumerate(matrix.tolist(), 1)]
    return (
        f"Split six items into clusters of at least {MIN_SIZE}, so that the distances inside\n"
        "clusters add up to the least.\n\n"
        + table([["", *"123456"], *rows])
        + "\n\n"
        + table(list(RoundStep.TERMS.items()))
    )
