"""`--certificate` and `verify`, from one command to the other."""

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
