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
from tests.io.weights import by_pair, weights_by_pair

NAMES = ["Malmö", "NA", "007", "Oslo"]
MATRIX = [[0, 1.5, -2, 4], [1.5, 0, 3, 1250], [-2, 3, 0, 6], [4, 1250, 6, 0]]
ROWS = "Malmö,0,1.5,-2,4\nNA,1.5,0,3,1250\n007,-2,3,0,6\nOslo,4,1250,6,0\n"
CLEAN = ",Malmö,NA,007,Oslo\n" + ROWS
BARE = "0,1.5,-2,4\n1.5,0,3,1250\n-2,3,0,6\n4,1250,6,0\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

NAMED = {
    "clean": CLEAN,
    "titled corner": "town" + CLEAN,
    "header only": "Malmö,NA,007,Oslo\n" + BARE,
    "row names only": ROWS,
    "row names last": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.split()),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "Windows": "\ufeffsep=,\r\n" + CLEAN.replace("\n", ",\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "grouped thousands": GERMAN.replace("1250", "1.250,0"),
    "spaced thousands": CLEAN.replace("1250", "1\u202f250"),
    "typeset minus": CLEAN.replace("-", "−"),
    "accounting minus": CLEAN.replace("-2", "(2)"),
    "title and footnote": "Distances,,\nSaved,today\n\n" + CLEAN + "\nSource: a map\n",
    "comments": '# a 5" map\n' + CLEAN + "# the end\n",
    "margin": "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "totals": CLEAN + "Total,3.5,1254.5,7,1260\n",
    "remarks": CLEAN.replace("Oslo\n", "Oslo,remarks\n").replace(",4\n", ",4,checked\n"),
    "similarities": CLEAN.replace(",0", ",1").replace(",107", ",007"),
    "columns in another order": (
        ",Oslo,007,NA,Malmö\nMalmö,4,-2,1.5,0\nNA,1250,3,0,1.5\n007,6,0,3,-2\nOslo,0,6,1250,4"
    ),
    "names last": (
        "Malmö,NA,007,Oslo,town\n0,1.5,-2,4,Malmö\n1.5,0,3,1250,NA\n-2,3,0,6,007\n4,1250,6,0,Oslo"
    ),
    "upper half": ",Malmö,NA,007,Oslo\nMalmö,x,1.5,-2,4\nNA,,x,3,1250\n007,,,x,6\nOslo,,,,x\n",
    "zeros above": (
        ",Malmö,NA,007,Oslo\nMalmö,0,0,0,0\nNA,1.5,0,0,0\n007,-2,3,0,0\nOslo,4,1250,6,0"
    ),
    "lower rows": "Malmö\nNA,1.5\n007,-2,3\nOslo,4,1250,6\n",
    "upper rows": "Malmö,1.5,-2,4\nNA,3,1250\n007,6\nOslo\n",
    "upper without diagonal": ",NA,007,Oslo\nMalmö,1.5,-2,4\nNA,,3,1250\n007,,,6\n",
    "header over a triangle": "Malmö,NA,007,Oslo\n0\n1.5,0\n-2,3,0\n4,1250,6,0\n",
    "header over an upper half": "Malmö,NA,007,Oslo\n,1.5,-2,4\n,,3,1250\n,,,6\n,,,\n",
    "R write.table": '"Malmö" "NA" "007" "Oslo"\n' + ROWS.replace(",", " "),
    "R write.csv": '"","Malmö","NA.","X007","Oslo"\n' + ROWS,
    "R dist": "     Malmö   NA 007\nNA     1.5\n007   -2.0    3\nOslo   4.0 1250   6\n",
    "R dist, wrapped": (
        "     Malmö   NA\nNA     1.5\n007   -2.0    3\nOslo   4.0 1250\n"
        "     007\nNA\n007\nOslo   6\n"
    ),
    "Markdown": "| |Malmö|NA|007|Oslo|\n|---|---|---|---|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROWS.splitlines()),
    "PHYLIP": "  4\n" + ROWS.replace(",", "  "),
    "PHYLIP, lower": "4\nMalmö\nNA 1.5\n007 -2 3\nOslo 4 1250 6\n",
    "PHYLIP, wrapped": (
        "4\nMalmö 0 1.5 -2\n 4\nNA 1.5 0 3\n 1250\n007 -2 3 0\n 6\nOslo 4 1250 6\n 0\n"
    ),
}

NUMBERED = {
    "bare": BARE,
    "spaced": BARE.replace(",", "   "),
    "dashes on the diagonal": "-,1.5,-2,4\n1.5,-,3,1250\n-2,3,-,6\n4,1250,6,-\n",
    "nothing on the diagonal": ",1.5,-2,4\n1.5,,3,1250\n-2,3,,6\n4,1250,6,\n",
    "JSON": str(MATRIX),
    "NumPy's print": str(np.array(MATRIX)),
    "counted, with commas": "4\n" + BARE,
    "counted": "4\n" + BARE.replace(",", " "),
    "lower with diagonal": "0\n1.5 0\n-2 3 0\n4 1250 6 0\n",
    "lower": "1.5\n-2,3\n4,1250,6\n",
    "upper": "1.5 -2 4\n3 1250\n6\n",
    "upper in place": ",1.5,-2,4\n,,3,1250\n,,,6\n,,,\n",
    "header of numbers": "1,2,3,4\n" + BARE,
    "numbers on both sides": (
        "id,1,2,3,4\n1,0,1.5,-2,4\n2,1.5,0,3,1250\n3,-2,3,0,6\n4,4,1250,6,0\n"
    ),
    "R dist": "     1    2 3\n2  1.5\n3 -2.0    3\n4  4.0 1250 6\n",
    "R matrix": (
        "     [,1] [,2] [,3] [,4]\n[1,] 0 1.5 -2 4\n[2,] 1.5 0 3 1250\n"
        "[3,] -2 3 0 6\n[4,] 4 1250 6 0\n"
    ),
}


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
