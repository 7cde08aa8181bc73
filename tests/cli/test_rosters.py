"""Rosters, named clusters and rankings, from the files that go in to those that come out."""

from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import strict_json

PUPILS = """name,sex,age,friend,avoid,class
Ada,F,10,Bea,,Owls
Bea,F,11,Ada,,Owls
Cho,F,10,Dee,,Owls
Dee,F,12,Cho,Ada,=Larks
Eli,M,11,Ada,,=Larks
Fox,M,10,Cho,,=Larks
"""
RULES = "--wishes friend --apart avoid --spread sex --grant-one"
ROOMS = f"{RULES} --named-clusters rooms.csv --pin Ada Owls"


@pytest.fixture(autouse=True)
def files(command):
    Path("pupils.csv").write_text(PUPILS)
    Path("rooms.csv").write_text("name,min,max\n=Larks,3,3\nOwls,3,3\n")


def test_names_and_totals_are_in_every_output(command):
    text = command(f"solve pupils.csv {ROOMS} -o out.xlsx").stdout
    assert ["Owls", "Ada,", "Bea,", "Eli"] in [line.split() for line in text.splitlines()]
    assert "wishes met" in text and "Ada in Owls" in text
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["clusters"]["cluster"].tolist()[:3] == ["Owls", "Owls", "=Larks"]
    totals = sheets["by cluster"][["cluster", "sex=F", "wishes met"]]
    assert totals.to_numpy().tolist() == [["Owls", 2, 3], ["=Larks", 2, 3]]
    result = strict_json(command(f"solve pupils.csv {ROOMS} --json -o out.json").stdout)
    assert result["cluster_names"] == [row["cluster"] for row in result["by_cluster"]]
    command(f"solve pupils.csv {ROOMS} -o out.csv")
    for saved in ("out.xlsx", "out.json", "out.csv"):
        scored = strict_json(command(f"score pupils.csv {saved} {ROOMS} --json").stdout)
        assert (scored["cluster_names"], scored["proved_optimal"]) == (["Owls", "=Larks"], True)


def test_a_column_is_scored_under_its_own_names(command):
    text = command(f"score pupils.csv class {RULES} -k 2").stdout
    assert "broken" in text and "=Larks" in text and "wishes met" in text
    line = "score pupils.csv class --metric gower --columns age,sex --known-labels sex --json"
    assert strict_json(command(line).stdout)["labels"] == [0, 0, 0, 1, 1, 1]


def test_limits_add_up_and_a_conflict_is_named(command):
    line = "solve pupils.csv --wishes friend -k 2 --limit age none 40 --limit sex=M 2 none"
    done = command(line)
    assert done.exit_code == 3 and "cannot" in done.stdout and "total of age" in done.stdout


@pytest.mark.parametrize("name", ["rooms.csv", "pupils.csv"])
def test_no_side_file_is_overwritten(command, name):
    done = command(f"solve matrix.csv --attributes pupils.csv --named-clusters rooms.csv -o {name}")
    assert done.exit_code == 2 and "overwrite" in done.stderr


def test_the_best_partitions_are_listed_and_saved(command):
    line = "solve matrix.csv -s 2 --best 3"
    assert "Partition 3 of 3" in command(f"{line} -o out.csv").stdout
    results = strict_json(command(f"{line} --json -o out.xlsx").stdout)
    assert results[0]["objective"] == pytest.approx(10.7)
    assert "apart from the 2 before it" in results[2]["message"]
    for saved in (pd.read_csv("out.csv"), pd.read_excel("out.xlsx", engine="openpyxl")):
        columns = saved[["cluster", "cluster 2", "cluster 3"]].T.to_numpy().tolist()
        assert columns == [each["labels"] for each in results]
    assert "equal" in command("score matrix.csv out.xlsx -s 2").stdout
    assert command("solve matrix.csv -s 7 --best 2 -o none.csv").exit_code == 3
