"""`seminar`: the worked example of S. Canale's seminar on data clustering (Sapienza, 2013-14)."""

from cpp_solver.core.text import number, table
from cpp_solver.io.dataset import Dataset
from cpp_solver.teaching.explaining import Explanation, explain
from cpp_solver.teaching.rounds import RoundStep
from cpp_solver.textbook.seminar import EXAMPLE, FIRST_TRIPLES

MIN_SIZE = 2


def seminar_data() -> Dataset:
    """The example's six items, named 1 to 6."""
    return Dataset("matrix", range(1, 7), matrix=EXAMPLE.copy())


def seminar() -> Explanation:
    """Run the example from the seminar's own first LP.

    >>> seminar().chain
    '1.8 < 6.25 < 7.833 < 10.7 <= 11'
    """
    triples = [(i + 1, j + 1, k + 1) for i, j, k in FIRST_TRIPLES]
    return explain(seminar_data(), min_size=MIN_SIZE, start_triples=triples)


def introduction() -> str:
    rows = [[f"  {item}", *map(number, row)] for item, row in enumerate(EXAMPLE.tolist(), 1)]
    return (
        f"Split six items into clusters of at least {MIN_SIZE}, so that the distances inside\n"
        "clusters add up to the least.\n\n"
        + table([["", *"123456"], *rows])
        + "\n\n"
        + table(list(RoundStep.TERMS.items()))
    )
