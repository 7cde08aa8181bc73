"""An output that cannot be written costs neither the result nor the other outputs."""

import errno
import os
from pathlib import Path

import pytest

from tests.conftest import AWKWARD_NAMES

OF_THE_RESULT = {"-o": "out.csv", "--plot": "plot.svg", "--report": "page.html"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "failing"),
    [("--certificate", "proof"), ("--checkpoint", "search"), *OF_THE_RESULT.items()],
)
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])  # Windows, if the file is held open
def test_the_others_are_written_and_then_it_fails(command, monkeypatch, option, failing, code):
    def replace(source, target):
        if target.name == failing:
            raise OSError(code, os.strerror(code))
        os.replace(source, target)

    inputs, outputs = set(os.listdir()), OF_THE_RESULT | {option: failing}
    monkeypatch.setattr(Path, "replace", replace)
    done = command(f"solve matrix.csv -s 2 {' '.join(map(' '.join, outputs.items()))}")
    assert done.exit_code == 2 and f"cannot write {failing}: {os.strerror(code)}" in done.stderr
    assert "optimal" in done.stdout.lower() and all(name in done.stdout for name in AWKWARD_NAMES)
    assert set(os.listdir()) - inputs == set(outputs.values()) - {failing}


def test_a_file_that_another_program_holds_is_refused_before_the_search(command, monkeypatch):
    def held(path, mode="r", *others, **settings):
        if path.name == "groups.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_file(path, mode, *others, **settings)

    open_file = Path.open
    monkeypatch.setattr(Path, "open", held)
    done = command("solve matrix.csv -s 2 -o groups.csv")
    assert (done.exit_code, done.stdout) == (2, "") and "another program" in done.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
@pytest.mark.parametrize("option", ["--certificate", "--checkpoint", "-o"])
def test_a_pipe_or_device_is_not_replaced(command, option):
    os.mkfifo("pipe.csv")
    assert command(f"solve matrix.csv -s 2 {option} pipe.csv").exit_code == 2
    assert Path("pipe.csv").is_fifo()
