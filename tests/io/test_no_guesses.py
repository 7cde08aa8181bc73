"""Nothing enters or leaves the data on a guess: the clean result, or the row or column at fault."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpp_solver import InputError, read
from cpp_solver.io.preparing import prepare
from tests.conftest import strict_json
from tests.io.weights import by_pair, weights_by_pair
from tests.properties import quickly

NAMES = ["Ash", "Elm", "Fir", "Oak", "Yew"]
POINTS = [[3, 12], [7, 5], [4, 19], [11, 8], [6, 2]]
HEADER = "tree,girth,height\n"
ROWS = "".join(f"{name},{x},{y}\n" for name, (x, y) in zip(NAMES, POINTS, strict=True))
TABLE = HEADER + ROWS
EUCLIDEAN = {"metric": "euclidean"}


def points_in(path, **options):
    return prepare(read(path, **EUCLIDEAN, **options), wants_points=True).points.tolist()


def with_column(title, cells, first=False):
    pairs = zip([title, *map(str, cells)], TABLE.splitlines(), strict=True)
    if first:  # in place of the names
        return "".join(f"{cell},{line.partition(',')[2]}\n" for cell, line in pairs)
    return "".join(f"{line},{cell}\n" for cell, line in pairs)


def written(girth):
    return HEADER + "".join(
        f'{n},"{girth(x)}",{y}\n' for n, (x, y) in zip(NAMES, POINTS, strict=True)
    )


SETTLED = {
    "total": TABLE + "Grand Total,31,46\n",
    "total without a name": TABLE + ",31,46\n",
    "total and mean": TABLE + "Sum,31,46\nMean,6.2,9.2\n",
    "source": TABLE + "Quelle: Forstamt, 2019\n",
    "padded footnotes": TABLE + "* measured in May,,\nsee the notes on method,,\n",
    "footnote after a gap": TABLE + "\nConfidential\n",
    "export details": "Exported,today\nRows,5\n\n" + TABLE,
    "groups and units": ",size,\n" + HEADER + ",-,m\n" + ROWS,
    "comments": "# girth, in cm\n" + TABLE + "# 5 rows\n",
    "notes beside": with_column("", [""] * 5).replace("12,", "12,,leans").replace("5,", "5,,9"),
    "remark beside": with_column("", ["", "felled", "", "", ""]),
    "dollars": written("${:.2f}".format),
    "euros": written("{:.2f} €".format).replace(".", ","),
    "francs": written("CHF {}".format),
    "units": written("{} cm".format),
    "decimal commas among spaces": "t g h\n" + "".join(f"T {x},0 {y},0\n" for x, y in POINTS),
    "a title that ends in item": "cost per item,height\n"
    + "".join(f"{x},{y}\n" for x, y in POINTS),
    "gzip": gzip.compress(TABLE.encode()),
}


@pytest.mark.parametrize("form", SETTLED)
def test_structure_settles_these(save, form):
    assert points_in(save(SETTLED[form])) == POINTS


CHOSEN = {"columns": ["girth", "height"]}
ASKED = {
    "sum": (TABLE + "Yhteensä,31,46\n", "line 7 .'Yhteensä'.*--totals", {"totals": True}),
    "sum first": (HEADER + "Wood,31,46\n" + ROWS, "line 2 .'Wood'", {"totals": True}),
    "sum sorted in": (TABLE.replace("Oak", "Kaikki,31,46\nOak"), "line 5", {"totals": True}),
    "mean": (TABLE + "Moyenne,6.2,9.2\n", "'Moyenne'", {"totals": True}),
    "sum and mean": (TABLE + "Tutti,31,9.2\n", "'Tutti'", {"totals": True}),
    "total that is off": (TABLE + "Total,35,50\n", "'Total'", {"totals": True}),
    "subtotals": (
        TABLE.replace("Fir", "North,10,17\nFir") + "South,21,29\n",
        "line 4 .'North'",
        {"totals": True},
    ),
    "column of sums": (with_column("both", map(sum, POINTS)), "'both'.*sum.*--columns", CHOSEN),
    "column of means": (with_column("mid", np.mean(POINTS, axis=1)), "'mid'.*--columns", CHOSEN),
    "counter": (with_column("plot", range(1, 6), True), "'plot'.*key", {"name_column": "plot"}),
    "counter beside names": (with_column("plot", range(5)), "'plot'.*key", CHOSEN),
    "key": (with_column("Kunde", [4711, 1203, 8842, 3310, 5005], True), "'Kunde'", CHOSEN),
    "postcode": (with_column("CAP", [40121, 20144, 40121, 80133, 10128]), "'CAP'", CHOSEN),
    "serial": (with_column("SKU", range(1000, 1050, 10)), "'SKU'", CHOSEN),
    "years as names": (with_column("in", range(2019, 2024), True), "'in'", {"name_column": "in"}),
    "month or day": (with_column("on", ["Jan-24", "Mar-24"] * 2 + [""]), "'Jan-24'", CHOSEN),
    "counter with gaps": (with_column("Sales Rep", [1, 2, 4, 5, 8], True), "'Sales Rep'", CHOSEN),
    "camel case": (with_column("PlotNo", [17, 3, 42, 8, 5]), "'PlotNo'", CHOSEN),
    "rand": (with_column("fee", ["R 5", "R 7"] * 2 + [""]), "'R 5'", CHOSEN),
    "leading zeros": (with_column("area", ["02", "11", "02", "07", "30"]), "'area'", CHOSEN),
    "repeated id": (with_column("plot_id", [7, 7, 2, 2, 7]), "'plot_id'", CHOSEN),
    "dates as names": (
        with_column("day", [f"2024-05-0{day}" for day in range(1, 6)], True),
        "'day'",
        {"name_column": "day"},
    ),
    "mixed units": (with_column("kg", ["1 t", "5 kg", "2 t", "9 kg", "3 t"]), "'1 t'", CHOSEN),
    "currency codes": (with_column("fee", ["ZAR 5", "ZAR 7"] * 2 + [""]), "'ZAR 5'", CHOSEN),
    "day or month": (with_column("on", ["1/2/2024", "3/4/2024"] * 2 + [""]), "1/2/2024", CHOSEN),
    "doses": ("dose,4,8\n" + ROWS, "line 1.*--header", {"header": True}),
    "extremes": (TABLE + "Low,3,2\nHigh,11,19\n", "'Low'", {"totals": True}),
    "account": (with_column("Konto", [4711, 2203, 8842, 3310, 5005]), "'Konto'", CHOSEN),
    "wavelengths": ("nm,532.5,650\n" + ROWS, "line 1.*--header", {"header": True}),
    "pandas' numbers": (
        pd.DataFrame(POINTS).to_csv(index=False),
        "line 1.*--header",
        {"header": True},
    ),
}


@pytest.mark.parametrize("form", ASKED)
def test_the_error_names_the_cause_and_an_option_settles_it(save, form):
    text, cause, options = ASKED[form]
    with pytest.raises(InputError, match=cause):
        points_in(save(text))
    assert points_in(save(text), **options) == POINTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.replace("Elm", "# 2"), "line 3 .'# 2'. may be a comment"),
        (TABLE + "Source: survey, 2019, 2020\n", "line 7 .* footnote"),
        (TABLE + "Forestry Office,,\n", "line 7 .* may be a footnote"),
        (TABLE + "Data of 2019, 2020\n", "line 7 .* may be a footnote"),
        (TABLE + "Mean,6.2,9.2\nSD,3.11,6.61\n", "line 8 .'SD'. stands below a total"),
        (",2\n3,4\n9,1\n5,5\n", "line 1 .*--no-header"),
        ("Ash,NA\nElm,2\nFir,7\n", "'Ash' has no value"),
        (TABLE + "\n" + TABLE.lower(), r"'girth' \(line 8"),
        (written("${}".format).replace("$7", "£7"), "different currencies"),
        ("Ash 1,5\nElm 2,5\nFir 7,25\n", "--delimiter"),
    ],
)
def test_what_the_file_must_settle_is_named(save, text, cause):
    with pytest.raises(InputError, match=cause):
        points_in(save(text))


def test_a_row_that_only_looks_like_a_total_can_be_kept(save):
    assert points_in(save(TABLE + "Total,31,46\n"), totals=False) == [*POINTS, [31, 46]]
    with pytest.raises(InputError, match="--totals does not apply"):
        points_in(save(TABLE), totals=True)


@pytest.mark.slow
def test_plain_tables_are_seldom_questioned(save):
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        shape = random.choice([6, 12, 40]), random.integers(1, 6)
        points = random.uniform(0, random.choice([5, 100, 1000]), shape).round(random.integers(3))
        frame = pd.DataFrame(points).add_prefix("trait ").rename(lambda row: f"tree {row}")
        try:
            assert points_in(save(frame.to_csv(float_format="%g"))) == points.tolist()
        except InputError:
            refused += 1
    assert refused <= 3


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-30", "2024-02-01", "2024-02-09"],
        ["30/01/2024", "01/02/2024", "09/02/2024"],
        ["1/30/24", "2/1/24", "2/9/24"],
        ["Tue 30 Jan 2024", "Thu 1 Feb 2024", "Fri 9 Feb 2024"],
        ["30 Jan 2024", "1 Feb 2024", "9 Feb 2024"],
        ["2024-01-30T09:00+01:00", "2024-02-01T08:00Z", "2024-02-09 08:00"],
    ],
)
def test_dates_count_in_days(save, dates):
    text = "name,day\n" + "".join(f"{name},{day}\n" for name, day in zip("abc", dates, strict=True))
    assert prepare(read(save(text), **EUCLIDEAN)).matrix[0].tolist() == pytest.approx([0, 2, 10])


def test_a_bare_na_is_missing_only_where_text_is_quoted(save):
    text = '"","region"\n"a",NA\n"b",NA\n"c","NA"\n"d","NA"\n'
    assert prepare(read(save(text), metric="regnier")).matrix[[0, 2], [1, 3]].tolist() == [0, -1]
    assert prepare(read(save(text.replace('"', "")), metric="regnier")).matrix[0, 1] == -1


def test_categories_that_look_alike_are_one_or_two_as_the_user_says(save):
    path = save("name,eyes\na,Blue\nb,blue\nc,blue\n")
    with pytest.raises(InputError, match="'eyes', 'Blue' and 'blue'.*--ignore-case"):
        prepare(read(path, metric="regnier"))
    for same, weight in ((True, -1), (False, 1)):
        assert prepare(read(path, metric="regnier", ignore_case=same)).matrix[0, 1] == weight


MATRIX = np.array([[0, 3, 8, 5], [3, 0, 7, 9], [8, 7, 0, 4], [5, 9, 4, 0]])


@pytest.mark.parametrize("label", ["All", "Gesamtergebnis", "合計"])
@pytest.mark.parametrize("how", ["sum", "mean"])
@pytest.mark.parametrize("names", [NAMES[:4], [11, 12, 15, 19]])
@pytest.mark.parametrize("sides", ["both", "row", "column"])
def test_a_pivot_tables_margins_are_no_item(save, label, how, names, sides):
    pairs = pd.DataFrame(MATRIX + 0.01, names, names).where(MATRIX > 0).stack().reset_index()
    pivot = pairs.pivot_table(0, "level_0", "level_1", how, margins=True, margins_name=label)
    pivot = {"both": pivot, "row": pivot.iloc[:, :-1], "column": pivot.iloc[:-1]}[sides]
    assert weights_by_pair(read(save(pivot.to_csv()))) == by_pair(names, MATRIX + 0.01)


def test_margins_without_a_grand_total_are_asked_about(save):
    full = np.pad(MATRIX, (0, 1))
    full[-1] = full[:, -1] = full.sum(axis=0)
    path = save(pd.DataFrame(full, NAMES, NAMES).to_csv())
    with pytest.raises(InputError, match="last row .'Yew'.*--no-totals"):
        read(path)
    assert [len(read(path, totals=totals).names) for totals in (True, False)] == [4, 5]


@pytest.mark.parametrize(
    ("text", "cause", "columns", "weights"),
    [
        ("src,dst,edge no\na,b,7\nb,c,9\n", "'edge no'.*--columns", ["src", "dst"], [1, 1]),
        ("n,from,to\n1,a,b\n2,b,c\n", "'n'.*--columns", ["from", "to"], [1, 1]),
        ("a\tb\t.5\t9\t1/2\nb\tc\t.25\t8\t1/3\nc\tc\t0\t1\t1/1\n", "--input", "123", [0.5, 0.25]),
        (
            "p,file_l,id_l,file_r,id_r\n.5,crm,1,web,1\n.25,web,1,crm,2\n",
            "--columns file_l,id_l,file_r,id_r",
            ["file_l", "id_l", "file_r", "id_r", "p"],
            [0.5, 0.25],
        ),
    ],
)
def test_columns_settle_a_pair_list(save, text, cause, columns, weights):
    with pytest.raises(InputError, match=cause):
        prepare(read(save(text)))
    instance = prepare(read(save(text), columns=list(columns)))
    assert (len(instance.names), instance.pairs.weight.tolist()) == (3, weights)


@pytest.mark.parametrize("weight", ["", "NA", "far"])
def test_a_faulty_first_pair_is_no_header(save, weight):
    with pytest.raises(InputError, match="line 1"):
        read(save(f"a,b,{weight}\nb,c,2\nc,d,3\nb,d,1\n"))


FORMATS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} kg", "{:.6e}"]


@pytest.mark.slow
@quickly
@given(st.integers(0, 10**6), st.sets(st.sampled_from("tmfcknbuseg")), st.sampled_from(",;\t"))
def test_a_decorated_table_gives_the_clean_result_or_names_the_decoration(save, seed, marks, mark):
    random = np.random.default_rng(seed)
    n, width = random.integers(5, 12), random.integers(2, 5)
    points = random.uniform(random.choice([-900, 0]), 3000, (n, width)).round(2)
    titles, names = [f"trait {i}" for i in range(width)], [f"tree {i}" for i in range(n)]
    values, causes = points, []
    if "c" in marks:
        values, titles = np.c_[values, values.sum(axis=1)], [*titles, "together"]
        causes.append("'together'")
    summaries = {"t": values.sum(axis=0), "m": values.mean(axis=0)}
    for kind in sorted(marks & {"t", "m"}):
        label = random.choice(["Total" if kind == "t" else "Mean", f"Yht. {kind}"])
        place = 0 if "f" in marks and not {"t", "m"} <= marks else len(values)
        values = np.insert(values, place, summaries[kind], axis=0)
        names.insert(place, label)
        causes.append(f"'{label}'")
    forms = random.choice(FORMATS, len(titles))
    swap = str.maketrans(".,", ",." if mark == ";" else ".,")
    rows = [["name", *titles]] + [
        [name, *(form.format(x).translate(swap) for form, x in zip(forms, row, strict=True))]
        for name, row in zip(names, values, strict=True)
    ]
    if "k" in marks:
        keys = iter(random.choice(np.arange(500_001, 999_999), n, replace=False))
        for row in rows:
            row.insert(1, "asiakas" if row is rows[0] else next(keys) if "tree" in row[0] else "")
        causes.append("'asiakas'")
    if "b" in marks:
        rows[random.integers(len(rows))] += ["", "checked twice"]
    if "u" in marks:
        rows.insert(1, ["", *["cm"] * (len(rows[0][: width + 1]) - 1)])
    if "e" in marks:
        rows.insert(random.integers(2, len(rows)), [])
    rows = [["Trees of the park"], *[[]] * ("g" in marks)] * ("s" in marks) + rows
    rows += [*[[]] * ("g" in marks), ["Source: the warden"]] * ("n" in marks)
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows(rows)
    try:
        found = points_in(save(text.getvalue()))
    except InputError as error:
        assert any(cause in str(error) for cause in causes) and "--" in str(error)
    else:
        assert np.allclose(found, points, rtol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "age,salary\n31,48213\n45,61877\n28,39541\n52,70109\n",
        "price,rooms\n312450,2\n189900,1\n455125,4\n398010,3\n",
        "Alter,BMI\n31,22.5\n45,27.1\n28,20.9\n52,30.2\n",
        "built,floors\n1987,2\n2003,1\n1961,4\n2015,2\n",
        "place,x,y\n12 High St,1,2\n4 Elm Rd,2,3\n221 Baker St,8,9\n9 Mill Ln,9,7\n",
    ],
)
def test_whole_numbers_that_measure_are_no_keys(save, text):
    assert np.shape(points_in(save(text))) == (4, 2)


def test_a_label_and_one_fitting_column_drop_no_row(save):
    with pytest.raises(InputError, match="'Average'.*--no-totals"):
        points_in(save("level,x,y\nLow,1,2\nAverage,5,3\nHigh,9,9\n"))


def test_the_labels_of_an_earlier_result_are_not_taken_for_a_coordinate(command):
    options = "--metric euclidean -k 3 --json"
    first = strict_json(command(f"solve points.csv {options} -o out.csv").stdout)
    assert "'cluster' may be a key or a code" in command(f"solve out.csv {options}").stderr
    for line in (
        "solve out.csv --initial cluster",
        "score out.csv cluster",
        "score out.csv out.csv --known-labels cluster",
    ):
        assert strict_json(command(f"{line} {options}").stdout)["objective"] == first["objective"]
