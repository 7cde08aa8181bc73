"""Any content gives clean data or an `InputError`, and any names survive a round trip."""

import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpp_solver import InputError, read
from cpp_solver.io.choices import LAYOUTS
from cpp_solver.io.preparing import prepare
from cpp_solver.io.side_files import (
    read_candidates,
    read_item_weights,
    read_links,
    read_named_clusters,
    read_partition,
    roster,
)
from tests.io.samples import NAMED, NUMBERED, PAIRS, POINTS, tsplib
from tests.io.weights import by_pair, weights_by_pair
from tests.properties import quickly

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = [
    *NAMED.values(),
    *NUMBERED.values(),
    "from,to,km\n" + PAIRS,
    "town,x,y\n" + POINTS,
    "4\n1 2 3\n4 5\n6\n",
    "3 3 2\n1 2 9\n2 3 1\n1 3 20\n",
    tsplib("GEO", "NODE_COORD", "1 0 0\n2 1 1", n=2),
    tsplib("EXPLICIT", "EDGE_WEIGHT", "1 2 3", n=3, form="UPPER_ROW"),
    '*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2 3\n',
    "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 3 ] ]",
    "p cep 3 2\n1 2\n2 3\n",
    "1 9\n2 1 5\n1 0 0 2\n2 1 1 3\n",
    "name,on,fee\na,2024-01-02,$5\nb,2024-01-03,$6\nc,2024-02-01,$1\nTotal,,$12\n",
    '{"clusters": [["a"], ["b"]]}',
]
CELLS = ["", "0", "1", "2", "3", "-", "1.5", "1,250", "1e999", "nan", "a", "b", "x", "²", "#", '"']
CELLS += ["from", "to", "id", "Total", "cluster", "apart", "a b", "(1)", "5%", "1_0"]


@st.composite
def damaged_samples(draw):
    text = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        patch = draw(st.sampled_from([*CELLS, *",;\t\n "]))
        text = text[:start] + patch + text[start + draw(st.integers(0, 12)) :]
    return text


@st.composite
def grids(draw):
    rows = draw(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5))
    return "\n".join(map(draw(st.sampled_from(",; \t")).join, rows))


contents = damaged_samples() | grids() | st.binary(max_size=30)
options = st.sampled_from(
    [{}] * 12
    + [{"layout": layout} for layout in LAYOUTS]
    + [{"metric": metric} for metric in ("euclidean", "gower", "haversine", "jaccard")]
    + [{"header": True}, {"header": False}, {"decimal": ","}, {"triangle": "lower-diagonal"}]
)


@pytest.mark.slow
@quickly
@given(contents, options)
def test_any_file_gives_clean_data_or_a_clear_error(save, content, options):
    with suppress(InputError):
        instance = prepare(read(save(content), **options))
        n, matrix = len(instance.names), instance.matrix
        assert len(set(instance.names)) == n
        if matrix is None:
            first, second, weight = instance.pairs
            assert (first < second).all() and (second < n).all() and np.isfinite(weight).all()
        else:
            assert matrix.shape == (n, n) and np.isfinite(matrix).all()
            assert (matrix == matrix.T).all() and not matrix.diagonal().any()


@pytest.mark.slow
@quickly
@given(contents, st.sampled_from(["", "ab", "12"]))
def test_any_side_file_gives_names_or_a_clear_error(save, content, names):
    path = save(content)
    for reader in (read_partition, read_item_weights, read_candidates):
        with suppress(InputError):
            assert all(isinstance(name, str) for name in reader(path, names))
    with suppress(InputError):
        assert all(low >= 0 for low, _ in read_named_clusters(path).values())
    with suppress(InputError):
        assert len(roster(path, names).names) >= len(names)
    with suppress(InputError):
        assert all(len(link) == 2 for links in read_links(path, names) for link in links)


NAMES = ["NA", "007", "1", "2", "10", "2.5", "a", "A", "x", "u", "v", "Le Mans", "L'Aquila"]
NAMES += ["Malmö", "Forlì", "nan", "None", "Total", "a, b", "#1", "=1+1", "inf", "id"]


@pytest.mark.slow
@quickly
@given(
    st.lists(st.sampled_from(NAMES), min_size=2, max_size=6, unique=True),
    st.sampled_from(["", "town"]),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.randoms(use_true_random=False),
)
def test_any_names_and_weights_survive_in_a_matrix(save, names, corner, delimiter, code, random):
    upper = np.triu([[random.randint(-4, 4) / 2 for _ in names] for _ in names], 1)
    matrix = upper + upper.T
    text = io.StringIO()
    rows = [[name, *(f"{w:g}" for w in row)] for name, row in zip(names, matrix, strict=True)]
    csv.writer(text, delimiter=delimiter).writerows([[corner, *names], *rows])
    assert weights_by_pair(read(save(text.getvalue(), encoding=code))) == by_pair(names, matrix)
