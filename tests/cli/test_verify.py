"""`--certificate` and `verify`, from one command to the other."""

import json
from pathlib import Path

import pytest

from tests.conftest import strict_json


@pytest.mark.parametrize(
    ("file", "options"),
    [("matrix.csv", "-s 2"), ("points.csv", "--metric manhattan --columns y -k 3 --max-size 5")],
)
def test_a_certificate_proves_the_result_on_these_data_only(command, file, options):
    result = strict_json(command(f"solve {file} {options} --certificate proof --json").stdout)
    done = command(f"verify {file} proof --json")
    verdict = strict_json(done.stdout)
    assert (done.exit_code, verdict["valid"]) == (0, True)
    assert verdict["objective"] == pytest.approx(result["objective"])
    assert verdict["statement"] in command(f"verify {file} proof").stdout
    Path(file).write_text(Path(file).read_text("utf-8").replace("0.", "7."), "utf-8")
    assert command(f"verify {file} proof").exit_code == 5


def test_what_is_no_certificate_is_not_valid(command):
    assert command("verify matrix.csv groups.csv").exit_code == 5
    assert command("verify matrix.csv absent").exit_code == 2


@pytest.mark.parametrize(
    "more", ["matrix.csv", "proof --best 2", "proof points.csv", "proof --modularity"]
)
def test_a_certificate_that_cannot_be_written_is_refused(command, more):
    done = command(f"solve matrix.csv -s 2 --certificate {more}")
    assert (done.exit_code, done.stdout, Path("proof").exists()) == (2, "", False)


def test_a_certificate_replaces_nothing_but_a_certificate(command):
    """As when the shell expands `--certificate *.csv`."""
    before = Path("groups.csv").read_bytes()
    done = command("solve -s 2 --certificate groups.csv matrix.csv")
    assert (done.exit_code, Path("groups.csv").read_bytes()) == (2, before)
    assert "is no certificate" in done.stderr
    for size in (2, 3):
        assert command(f"solve matrix.csv -s {size} --certificate proof").exit_code == 0
    assert "from 3 to" in command("verify matrix.csv proof").stdout


def test_an_earlier_certificate_does_not_pass_for_this_runs(command):
    command("solve matrix.csv -s 2 --certificate proof")
    assert command("solve matrix.csv -s nine --certificate proof").exit_code == 2
    assert Path("proof").exists()  # a mistyped request costs nothing
    assert "No certificate" in command("solve matrix.csv -s 9 --certificate proof").stdout
    assert not Path("proof").exists()


def test_the_statement_names_all_that_shaped_the_weights(command):
    """The file names the metric, and the certificate drops a column as if a rule had used it."""
    nodes = "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate([(0, 0), (1, 9), (8, 1)], 1))
    header = "NAME: three\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    Path("three.tsp").write_text(header + nodes, "utf-8")
    command("solve three.tsp -k 2 --certificate proof")
    assert "EUC_2D" in command("verify three.tsp proof").stdout
    command("solve points.csv --metric manhattan --columns y -k 3 --certificate proof")
    certificate = strict_json(Path("proof").read_text("utf-8"))
    del certificate["reading"]["options"]["columns"]
    certificate["reading"]["rule_columns"] = ["x"]
    Path("proof").write_text(json.dumps(certificate), "utf-8")
    statement = command("verify points.csv proof").stdout
    assert "metric='manhattan', on the columns ['y'], and without ['x']" in statement
