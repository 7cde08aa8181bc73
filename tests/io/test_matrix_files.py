"""However a matrix is saved, it holds the same weights, or the error names the cause."""

import io
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from cpp_solver import InputError, read
from cpp_solver.io.formats import numbers
from cpp_solver.io.preparing import prepare
from tests.io.samples import BARE, CLEAN, GERMAN, MATRIX, NAMED, NAMES, NUMBERED
from tests.io.weights import by_pair, weights_by_pair


@pytest.mark.parametrize("form", NAMED)
def test_named_forms_hold_the_same_weights(save, form):
    dataset = read(save(NAMED[form]))
    assert list(dataset.names) == NAMES
    assert weights_by_pair(dataset) == by_pair(NAMES, MATRIX)
    assert not dataset.maximize


@pytest.mark.parametrize("form", NUMBERED)
def test_items_without_names_count_from_one(save, form):
    assert weights_by_pair(read(save(NUMBERED[form]))) == by_pair([1, 2, 3, 4], MATRIX)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(save, encoding):
    assert list(read(save(CLEAN, encoding=encoding)).names) == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["°C", "€ur", "ÀÉÎ", "Forlì"])
def test_a_short_file_keeps_its_symbols(save, name, encoding):
    assert read(save(f"{name},b,1\n", encoding=encoding)).names == [name, "b"]


def test_another_encoding_can_be_named(save):
    path = save(CLEAN.replace("Malmö", "Łódź"), encoding="cp1250")
    assert read(path, encoding="cp1250").names[0] == "Łódź"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("3,1250", "3,125"), "row 'NA', column 'Oslo' holds 125, but row 'Oslo'"),
        (CLEAN.replace("1250", ""), "row 'NA', column 'Oslo' is missing"),
        (CLEAN.replace("1250", "inf"), "row 'NA', column 'Oslo' is infinite"),
        (CLEAN.replace("3,1250", "3,#DIV/0!"), r"'#DIV/0!' \(line 3, column 'Oslo'\)"),
        (CLEAN.replace("\nOslo", "\nBergen"), "row 'Bergen' has no column"),
        (CLEAN.replace("Oslo,4,1250,6,0\n", ""), "column 'Oslo' has no row"),
        (CLEAN.replace("Oslo", "NA"), "are named 'NA'"),
        (CLEAN.replace("0,6\n", "0,6,7\n"), "line 4 has 5 weights"),
        (GERMAN.replace("1250", "1.250"), "'1.250' .* ambiguous.*--decimal"),
        (GERMAN.replace("1,5", "1.5", 1), "decimal point, but .* decimal comma"),
        ("0,oops,2\n1,0,3\n2,3,0\n", r"'oops' \(line 1"),
        ("1.5,-2,4,3,1250,6\n", "ambiguous.*--triangle"),
        ("1\n0.5,1\n0.2,0.3,1\n", "--triangle lower-diagonal"),
        ("1,2,5\n1,3,4\n2,3,7\n", "--input pairs"),
        (",5,7\n5,,3\n7,3,\n", "--no-header or --header"),
        (CLEAN.replace("\nNA", '\n"NA'), "line 3 opens a quote"),
        ("\n\n", "no data"),
        ("\x00\x01\x02\x03\x00", "--encoding"),
    ],
)
def test_a_fault_is_named_with_its_place(save, text, cause):
    with pytest.raises(InputError, match=cause):
        prepare(read(save(text)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1.5\n-2\n4\n3\n1250\n6\n", {"triangle": "upper"}),
        ("1.5 -2 3 4 1250 6", {"triangle": "lower"}),
        ("1\n1.5,1\n-2,3,1\n4,1250,6,1\n", {"triangle": "lower-diagonal"}),
        (BARE.replace(",", ";").replace(".", ",").replace("1250", "1.250"), {"decimal": ","}),
        (BARE.replace(",", ":"), {"delimiter": ":"}),
    ],
)
def test_an_option_settles_what_is_ambiguous(save, text, options):
    assert weights_by_pair(read(save(text), **options)) == by_pair([1, 2, 3, 4], MATRIX)


@pytest.mark.parametrize("options", [{"sheet": "A"}, {"name_column": "x"}, {"columns": ["NA"]}])
def test_an_option_that_does_not_apply_is_refused(save, options):
    with pytest.raises(InputError, match="does not apply"):
        read(save(CLEAN), **options)


def test_rounding_noise_is_averaged_away(save):
    matrix = prepare(read(save(CLEAN.replace("0,1.5,", "0,1.5000000001,")))).matrix
    assert matrix[0, 1] == matrix[1, 0] == pytest.approx(1.5)


def test_a_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read("-").description == "matrix, 4 items"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot read .*absent.csv"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("n", [2, 3, 4, 30])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("prefix", ["", "town, no. "])
def test_whatever_pandas_writes_is_read(save, n, header, index, prefix):
    upper = np.triu(np.random.default_rng(n).normal(size=(n, n)).round(10), 1)
    names = [f"{prefix}{i}" for i in range(n)]
    text = pd.DataFrame(upper + upper.T, names, names).to_csv(header=header, index=index)
    dataset = read(save(text))
    assert np.array_equal(dataset.matrix, upper + upper.T)
    assert dataset.matrix.flags.c_contiguous
    assert list(dataset.names) == (names if header or index else list(range(1, n + 1)))


@pytest.mark.parametrize("form", [*NAMED, *NUMBERED])
def test_pandas_parses_many_cells_alike(save, monkeypatch, form):
    path = save((NAMED | NUMBERED)[form])
    expected = weights_by_pair(read(path))
    monkeypatch.setattr(numbers, "MANY_CELLS", 5)
    assert weights_by_pair(read(path)) == expected


@pytest.mark.parametrize("fault", ["one", "True", "1 2", '"1"2"'])
def test_a_fault_among_many_cells_is_named_too(save, monkeypatch, fault):
    monkeypatch.setattr(numbers, "MANY_CELLS", 100)
    rows = [["1"] * 30 for _ in range(30)]
    rows[20][5] = fault
    with pytest.raises(InputError, match=r"\(line 21, column 6\)"):
        read(save("\n".join(map(",".join, rows))))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["title", "empty rows", "blank half", "decimal commas"])
def test_a_large_matrix_takes_little_more_memory_than_its_numbers(save, form):
    n = 400
    lower = np.tril(np.random.default_rng(0).uniform(1, 99, (n, n)).round(3), -1)
    names = [f"town {i}" for i in range(n)]
    frame = pd.DataFrame(lower + lower.T, names, names)
    text = {
        "title": "Distances\n" + frame.to_csv(),
        "empty rows": frame.to_csv().replace("\n", "\n" + "," * n + "\n", 3),
        "blank half": frame.where(np.tri(n, dtype=bool)).to_csv(),
        "decimal commas": frame.to_csv(sep=";", decimal=","),
    }[form]
    read(save(CLEAN))  # imports are not to be counted
    path = save(text)
    tracemalloc.start()
    matrix = read(path).matrix
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(matrix, frame)
    assert peak < 7 * matrix.nbytes
