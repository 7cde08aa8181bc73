"""Partitions, item weights and links in; results out, and back in."""

from itertools import product

import numpy as np
import pytest
from openpyxl import load_workbook

from cpp_solver import InputError, Result, Status, read
from cpp_solver.core.files import replacing
from cpp_solver.io.side_files import (
    read_candidates,
    read_item_weights,
    read_links,
    read_named_clusters,
    read_partition,
)
from cpp_solver.io.writing import check_output, write_result


def result_for(names, labels):
    return Result(Status.OPTIMAL, 1.0, 1.0, 1.0, np.array(labels), names, "auto", 0.0, "proved")


@pytest.mark.parametrize("suffix", [".csv", ".XLSX", ".json"])
@pytest.mark.parametrize(
    "names",
    [
        ["=1+1", "NA", "007", "Malmö"],
        ["a;b", "c;d", 'say "e"', "f,\ng"],
        ["# 1", "'=2", "-3", "@home"],
        ["item", "cluster", "2.50", "Total"],
        [1, 2, 3, 4],
    ],
)
def test_whatever_is_written_reads_back(tmp_path, suffix, names):
    path = tmp_path / f"out{suffix}"
    write_result(result_for(names, [0, 1, 0, 1]), path)
    assert read_partition(path) == dict(zip(map(str, names), "0101", strict=True))
    assert read_partition(path, names) == read_partition(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_name_is_never_a_formula(tmp_path):
    for name in ("out.csv", "out.xlsx"):
        write_result(result_for(["=1+1"], [0]), tmp_path / name)
    cell = load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert (tmp_path / "out.csv").read_text() == "item,cluster\n'=1+1,0\n"


def test_a_table_is_written_with_its_own_columns(save, tmp_path):
    dataset = read(save("x;town;zip;cluster\n1,5;a;007;old\n2;b;010;old\n"), name_column="town")
    write_result(result_for(dataset.names, [0, 1]), tmp_path / "out.csv", dataset)
    assert (tmp_path / "out.csv").read_text() == (
        "town,x,zip,cluster (input),cluster\na,1.5,007,old,0\nb,2,010,old,1\n"
    )
    assert read_partition(tmp_path / "out.csv") == {"a": "0", "b": "1"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.pdf", "must end in"), ("absent/out.csv", "no folder"), ("input.csv", "overwrite")],
)
def test_a_bad_output_path_is_refused(save, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, ["-", None, save("1")])


def test_a_failed_write_leaves_the_old_file_alone(save, tmp_path):
    path = save("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "text",
    [
        "NA,red\n007,blue\n",
        "guest;table\nNA;red\n007;blue\n",
        "cluster,item\nred,NA\nblue,007\n",
        ",item,cluster\n0,NA,red\n1,007,blue\n",
        "x,name,cluster\n5,NA,red\n6,007,blue\n",
        "label,x,cluster\nNA,5,red\n007,6,blue\n",
        '{"NA": "red", "007": "blue"}',
    ],
)
def test_forms_of_a_partition(save, text):
    assert read_partition(save(text)) == {"NA": "red", "007": "blue"}


@pytest.mark.parametrize("header", ["", "item,weight\n"])
def test_item_weights(save, header):
    assert read_item_weights(save(header + "NA,2\n007,1.0\n")) == {"NA": 2, "007": 1}


@pytest.mark.parametrize("header", ["", "item,item,kind\n", "Our rules\n\na,b,together|apart\n"])
def test_links(save, header):
    path = save(header + "NA,007,Together\n007,Le Mans,apart\n")
    assert read_links(path) == ([("NA", "007")], [("007", "Le Mans")])


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_partition, "a,1\na,2\n", "2 rows are named 'a'"),
        (read_partition, "item,cluster\na,1\nb,\n", "line 3 has no cluster"),
        (read_partition, '{"clusters": null}', "no partition"),
        (read_item_weights, "a,1\nb,two\n", r"'two' \(line 2\)"),
        (read_links, "a,b,togehter\nb,c,apart\n", "line 1 must hold"),
        (read_links, "a,b,apart\nb,c\n", "line 2 must hold"),
        (read_links, "a,b\nb,c,apart\nc,d,apart\n", "line 1 must hold"),
    ],
)
def test_a_fault_names_the_file_and_the_place(save, reader, text, cause):
    with pytest.raises(InputError, match=f"input.csv: .*{cause}"):
        reader(save(text))


@pytest.mark.parametrize("header", ["", "Team,Division\n", "Club,Side\n"])
@pytest.mark.parametrize("rows", ["NA,red\nOslo,blue\n", "red,NA\nblue,Oslo\n"])
def test_the_items_names_settle_the_header_and_the_columns(save, header, rows):
    assert read_partition(save(header + rows), ["NA", "Oslo"]) == {"NA": "red", "Oslo": "blue"}


@pytest.mark.parametrize("text", ["seats,party\n2,a\n1,b\n", "party,age,Weight\na,9,2\nb,8,1\n"])
def test_item_weights_in_other_columns(save, text):
    assert read_item_weights(save(text), "ab") == {"a": 2, "b": 1}


@pytest.mark.parametrize("text", ["a,b,separate\nb,c,together\n", "a,z,no\n"])
def test_a_faulty_first_link_does_not_pass_for_a_header(save, text):
    with pytest.raises(InputError, match="'together' or 'apart'"):
        read_links(save(text), "abc")


def test_remarks_may_follow_a_link(save):
    assert read_links(save("x,y,rule,why\na,b,apart,a feud\n"), "ab") == ([], [("a", "b")])


def test_the_columns_of_a_pair_list_are_chosen_in_any_case(save):
    path = save("Host,Guest,Age,Score\na,b,30,2\n")
    assert read(path, columns=["host", "guest", "score"]).pairs.weight.tolist() == [2]


@pytest.mark.parametrize("names", ["AB", ""])
def test_a_faulty_first_weight_is_no_header(save, names):
    with pytest.raises(InputError, match=r"'3 pax' \(line 1\)"):
        read_item_weights(save("A,3 pax\nB,2\n"), names)


@pytest.mark.parametrize("text", ["a,1\nb,1.0\nc,1.5\n", '{"a": 1, "b": 1.0, "c": 1.5}'])
def test_a_label_is_the_same_with_a_point(save, text):
    assert read_partition(save(text), "abc") == {"a": "1", "b": "1", "c": "1.5"}


def test_a_results_own_cluster_names_are_kept(save):
    path = save('{"clusters": [["a"], ["b"]], "cluster_names": ["Hall", "Loft"]}')
    assert read_partition(path) == {"a": "Hall", "b": "Loft"}


@pytest.mark.parametrize(
    "text", ["2,1\n1,1\n3,2\n", "cluster,id\n1,2\n1,1\n2,3\n", "desk,guest\n1,2\n1,1\n2,3\n"]
)
def test_columns_come_in_any_order_where_names_are_numbers(save, text):
    assert read_partition(save(text), [1, 2, 3]) == {"1": "1", "2": "1", "3": "2"}


def test_the_columns_of_links_come_in_any_order(save):
    path = save("rule,why,who,whom\napart,a feud,a,b\ntogether,,b,c\n")
    assert read_links(path, "abc") == ([("b", "c")], [("a", "b")])


def test_a_total_is_no_item_weight(save):
    assert read_item_weights(save("a,2\nb,3\nTotal,5\n"), "ab") == {"a": 2, "b": 3}


@pytest.mark.parametrize(
    "text", ["Hall,0,6\nLoft,4,\n", "max;room;min\n6;Hall;\n;Loft;4\n", "a,b,c\n0,6,Hall\n4,,Loft"]
)
def test_named_clusters(save, text):
    assert read_named_clusters(save(text)) == {"Hall": (0, 6), "Loft": (4, None)}


@pytest.mark.parametrize(
    "text", ["Oslo\nBari\n", "Our depots\n\ndepot\nOslo\nBari", "town,open\nOslo,yes\nAyr,\nBari,1"]
)
def test_candidates(save, text):
    assert read_candidates(save(text), ["Oslo", "Ayr", "Bari"]) == ["Oslo", "Bari"]


def test_a_misspelt_first_candidate_is_no_header(save):
    assert read_candidates(save("Olso\nBari\n"), ["Oslo", "Bari"]) == ["Olso", "Bari"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("New York\nBoston\n", ["New York", "Boston"]),
        ("item\nSan Jose\nSan Diego\n", ["San Jose", "San Diego"]),
        ("Portland, OR\n", ["Portland, OR"]),
        ("New Yrok\nBoston\n", ["New Yrok", "Boston"]),
        ("Boston yes\nReno no\n", ["Boston"]),
    ],
)
def test_a_candidates_name_may_hold_a_delimiter(save, text, expected):
    names = ["New York", "Boston", "San Jose", "San Diego", "Portland, OR", "Reno"]
    assert read_candidates(save(text), names) == expected


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        *product(
            [read_links, read_item_weights, read_partition, read_candidates, read_named_clusters],
            ["", "\n,,\n"],
        ),
        (read_links, "first,second,kind\n"),
        (read_item_weights, "item,weight\n"),
        (read_candidates, "item,candidate\na,\nb,\n"),
    ],
)
def test_a_file_that_says_nothing_is_an_error(save, reader, text):
    with pytest.raises(InputError, match="input.csv"):
        reader(save(text), *[["a", "b"]] * (reader is not read_named_clusters))
