"""Pair lists and tables of points, as people save them."""

import time

import numpy as np
import pandas as pd
import pytest

from cpp_solver import InputError, read
from cpp_solver.io.preparing import prepare
from cpp_solver.io.side_files import column_values
from tests.io.samples import PAIRS, POINTS
from tests.io.weights import by_pair, weights_by_pair

PAIR_WEIGHTS = {
    frozenset(("Åre", "NA")): 0.5,
    frozenset(("NA", "007")): -2,
    frozenset(("007", "Åre")): 3,
    frozenset(("Åre", "Le Mans")): 0,
}


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "from,to,km\n" + PAIRS,
        "this,that,score\n" + PAIRS,
        "from,to,km\n,,[km]\n" + PAIRS,
        "Towns,,Values\nfrom,to,km\n" + PAIRS,
        "Roads\n\nfrom,to,km\n" + PAIRS + "Total,,1.5\n",
        PAIRS + "Åre,NA,0.5\nNA,NA,1\n",
        PAIRS + "A\u030are,Le\xa0Mans,0\n",
        PAIRS.replace(",", ";").replace("0.5", "50%"),
        ",a,b,w\n" + "".join(f"{i},{line}\n" for i, line in enumerate(PAIRS.splitlines())),
        "p,id_l,id_r,note\n0.5,Åre,NA,ok\n-2,NA,007,\n3,007,Åre,\n0,Åre,Le Mans,\n",
    ],
)
def test_forms_of_a_pair_list_hold_the_same_pairs(save, text):
    dataset = read(save(text))
    assert weights_by_pair(dataset) == PAIR_WEIGHTS
    assert dataset.matrix is None


def test_items_of_a_pair_list_may_be_numbers(save):
    assert read(save("1 2 5\n2 3 1\n1 3 2\n3 40 7\n")).names == ["1", "2", "3", "40"]


def test_an_edge_list_without_weights_says_that_each_is_one(save):
    dataset = read(save("source,target\na,b\nb,c\n"))
    assert dataset.pairs.weight.tolist() == [1, 1]
    assert "each of weight 1" in dataset.description


def test_columns_choose_the_weight_of_a_pair(save):
    path = save("from,to,km,hours\na,b,5,1\nb,c,9,2\n")
    with pytest.raises(InputError, match="km, hours.*--columns"):
        read(path)
    columns = ["from", "to", "hours"]
    assert prepare(read(path, columns=columns), columns=columns).pairs.weight.tolist() == [1, 2]


def test_names_that_differ_only_in_case_are_one_or_two_as_the_user_says(save):
    path = save(PAIRS + "ÅRE,Bo,1\n")
    with pytest.raises(InputError, match="'Åre' and 'ÅRE' look alike.*--ignore-case"):
        read(path)
    assert read(path, ignore_case=True).names == ["Åre", "NA", "007", "Le Mans", "Bo"]
    assert read(path, ignore_case=False).names == ["Åre", "NA", "007", "Le Mans", "ÅRE", "Bo"]


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("Åre,NA,0.6", r"two weights: 0.5 .*line 1.* 0.6 .*line 5"),
        ("NA,Le Mans,", r"'NA' and 'Le Mans' \(line 5\) is missing"),
        ("NA,Le Mans,far", r"'far' \(line 5\)"),
        (",Le Mans,3", "line 5 has no name"),
    ],
)
def test_a_faulty_pair_is_named(save, extra, cause):
    with pytest.raises(InputError, match=cause):
        read(save(PAIRS + extra))


POINT_DISTANCES = [[0, 5, 10], [5, 0, 5], [10, 5, 0]]


@pytest.mark.parametrize(
    "text",
    [
        POINTS,
        "town,x,y\n" + POINTS,
        ",x,y\n" + POINTS,
        "town,2020,2021\n" + POINTS,
        "town,x,y\n,m,m\n" + POINTS + "Total,9,12\n",
        '"x" "y"\n' + POINTS.replace(",", " "),
        "x,y,town\n0,0,Åre\n3,4,NA\n6,8,007\n",
        ",name,x,y\n0,Åre,0,0\n1,NA,3,4\n2,007,6,8\n",
        "id,name,x,y\n17,Åre,0,0\n3,NA,3,4\n9,007,6,8\n",
        "town;x;y;size\nÅre;0,0;0;big\nNA;3,0;4;big\n007;6,0;8;small\n",
    ],
)
def test_forms_of_a_table_hold_the_same_points(save, text):
    dataset = read(save(text), metric="euclidean")
    assert weights_by_pair(dataset) == by_pair(["Åre", "NA", "007"], POINT_DISTANCES)


def test_the_description_says_what_became_of_each_column(save):
    path = save("id,name,age,party,eyes\n1,a,30,2,blue\n2,b,,1,grey\n3,c,50,1,blue\n")
    assert read(path, metric="gower").description == (
        "points, 3 items; columns age, party (quantitative), eyes (nominal); names from name; "
        "not used: id (label); empty cells: 1"
    )
    assert "not used: id (label), eyes (text)" in read(path, metric="euclidean").description


def test_a_column_of_item_weights_is_no_attribute(save):
    dataset = read(save("name,x,party\na,0,2\nb,3,6\n"), metric="euclidean")
    instance = prepare(dataset, rule_columns=["party", "elsewhere"])
    assert instance.matrix[0, 1] == 3
    assert instance.notes == ("compared on x (quantitative)",)
    assert column_values(dataset, "party") == [2, 6]
    assert column_values(dataset, "parties.csv") is None


def test_the_column_of_names_can_be_chosen(save):
    dataset = read(save("zip,x\n101,0\n205,3\n"), metric="euclidean", name_column="zip")
    assert weights_by_pair(dataset) == {frozenset(("101", "205")): 3}


def test_one_column_holds_points_on_a_line(save):
    dataset = read(save("body weight\n3\n1\n7\n"), metric="euclidean")
    assert prepare(dataset).points.tolist() == [[3], [1], [7]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n3,about 4\n5,6\n", r"'about 4' \(line 3, column 'y'\)"),
        ("x,y\n1,2 kg\n3,400 g\n5,6 kg\n", r"'2 kg' \(line 2, column 'y'\)"),
        ("name,x\na,1\nb,\nc,2\n", "column 'x', item 'b' has no value"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ("0,1\n0.5,0.25\n1.5,2.5\n", "--header or --no-header"),
        ("0,1,2\n1,0,3\n2,3,0\n", "looks like a matrix of distances"),
        ("x,y\n", "no rows"),
    ],
)
def test_a_faulty_table_is_named(save, text, cause):
    with pytest.raises(InputError, match=cause):
        prepare(read(save(text), metric="euclidean"))


def test_points_need_a_metric(save):
    dataset = read(save("x,y,z\n1,2,3\n2,1,6\n7,8,9\n1,1,1\n"))
    with pytest.raises(InputError, match="--metric"):
        prepare(dataset)
    assert prepare(dataset, metric="manhattan").matrix[0, 1] == 5


def test_a_lone_item_at_the_end_is_no_total(save):
    assert read(save("A,B,1\nA,C,1\nB,C,1\nA,D,3\nE,E,0\n")).names == list("ABCDE")


def test_the_time_to_read_a_table_grows_with_its_width(save):
    def seconds(width):
        counts = np.random.default_rng(0).poisson(30, (20, width))
        path = save(pd.DataFrame(counts).add_prefix("gene").to_csv(index=False))
        began = time.process_time()
        assert len(read(path, metric="euclidean").table.columns) == width
        return time.process_time() - began

    assert seconds(3000) < 30 * seconds(300)
