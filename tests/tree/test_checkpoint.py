"""A search that was stopped or killed goes on from its checkpoint."""

import errno
import io
import os
from functools import partial
from itertools import count, permutations
from pathlib import Path
from unittest import mock
from zipfile import ZipFile

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.core.budget import Budget
from cpp_solver.solvers.columns import signed_pricer
from cpp_solver.tree import checkpoint
from tests.long_runs import in_small_pieces, killed_at_save
from tests.problems import stopping_at_poll
from tests.switches import counting
from tests.tree.large_trees import TREES, optimum, signs, solve


@pytest.mark.slow
@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize("method", TREES)
def test_a_search_goes_on_from_its_checkpoint(method, is_upgraded, tmp_path, monkeypatch):
    bounds = []
    for turn in count():
        monkeypatch.setattr(checkpoint, "source_digest", partial(str, turn * is_upgraded))
        with stopping_at_poll(40 * 2**turn):
            result = solve(method, workers=1, checkpoint=tmp_path / "search")
        bounds.append(result.lower_bound)
        if not result.interrupted:
            break
    assert len(bounds) > 1 and bounds == sorted(bounds)
    assert (result.status, result.objective) == ("optimal", optimum())
    again = solve(method, checkpoint=tmp_path / "search")
    assert (again.status, again.statistics["nodes"]) == ("optimal", 0)


@pytest.mark.slow
@pytest.mark.parametrize("method", TREES)
def test_a_search_survives_many_kills(method, tmp_path):
    options = {"workers": 1, "checkpoint": tmp_path / "search"}
    with in_small_pieces():
        for chances in range(1, 40, 3):
            with killed_at_save(chances):
                solve(method, **options)
        result = solve(method, **options)
    assert (result.status, result.objective) == ("optimal", optimum())


def halves(work, method, path, solve=solve):
    """The work of a whole run, and of one that is stopped halfway and resumed."""
    with mock.patch.object(Budget, "remains", autospec=True, return_value=True) as remains:
        solve(method, workers=1)
    done = []
    for polls, file in ((1e9, None), (remains.call_count // 2, path), (1e9, path)):
        with stopping_at_poll(polls), counting() as counts:
            solve(method, workers=1, checkpoint=file)
        done.append(counts[work])
    return done


@pytest.mark.slow
def test_few_nodes_are_repeated(tmp_path):
    whole, first, second = halves("nodes", "branch-and-cut", tmp_path / "search")
    assert first > whole / 4 and second < whole - first / 2


def test_little_of_a_listing_is_repeated(tmp_path):
    def solve_larger(method, **options):
        with in_small_pieces():
            cpp.solve(signs(30), method=method, **options)

    whole, first, second = halves(
        signed_pricer.NAME, "branch-and-price", tmp_path / "s", solve_larger
    )
    assert first > whole / 4 and first + second < 1.1 * whole


def test_another_file_is_neither_used_nor_overwritten(tmp_path):
    with stopping_at_poll(200):
        solve(checkpoint=(path := tmp_path / "search"), workers=1)
    saved, workbook = path.read_bytes(), io.BytesIO()
    with ZipFile(workbook, "w") as archive:
        archive.writestr("sheet", "1")
    damaged = bytearray(saved)
    damaged[saved.rindex(b"NUMPY") + 125] ^= 1
    for content, options, message in (
        (saved, {"min_size": 2}, "other data"),
        (saved[:-9], {}, "no checkpoint"),
        (bytes(damaged), {}, "no checkpoint"),
        (b"item,cluster", {}, "no checkpoint"),
        (workbook.getvalue(), {}, "no checkpoint"),
    ):
        path.write_bytes(content)
        with pytest.raises(cpp.InputError, match=message):
            solve(checkpoint=path, **options)
        assert path.read_bytes() == content


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), list(permutations([*TREES, "auto"], 2)))
def test_another_method_goes_on_from_it(first, second, tmp_path):
    options = {"workers": 1, "checkpoint": tmp_path / "search"}
    with mock.patch.object(Budget, "remains", autospec=True, return_value=True) as remains:
        solve(first, workers=1)
    with stopping_at_poll(remains.call_count // 2):
        stopped = solve(first, **options)
    result = solve(second, **options)
    assert (stopped.interrupted, result.status, result.objective) == (True, "optimal", optimum())
    assert "checkpoint" in result.message and "checkpoint" not in stopped.message


def test_a_flipped_bit_is_refused_or_does_no_harm(tmp_path):
    with stopping_at_poll(200):
        stopped = solve(checkpoint=(path := tmp_path / "search"), workers=1)
    saved, refusals = path.read_bytes(), 0
    directory = range(saved.index(b"PK\x01\x02"), len(saved))  # where no checksum guards
    rng = np.random.default_rng(0)
    for place in [*range(40), *rng.integers(len(saved), size=40), *directory]:
        damaged = bytearray(saved)
        damaged[place] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            with stopping_at_poll(0):
                result = solve(checkpoint=path, workers=1)
            assert stopped.lower_bound <= result.lower_bound <= optimum()
        except cpp.InputError as error:
            assert "damaged" in str(error) and path.read_bytes() == damaged
            refusals += 1
    assert refusals > 80


@pytest.mark.slow
def test_the_error_names_what_differs(tmp_path):
    solve(checkpoint=tmp_path / "search", min_size=2)
    with pytest.raises(cpp.InputError, match="differs in: max_size, min_size$"):
        solve(checkpoint=tmp_path / "search", max_size=9)


@pytest.mark.slow
def test_a_full_disk_costs_no_result(tmp_path):
    full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with mock.patch.object(Path, "replace", side_effect=full):
        result = solve(checkpoint=tmp_path / "search", workers=1)
    assert (result.status, result.objective) == ("optimal", optimum())
    assert [full.strerror in error for error in result.write_errors] == [True]
    assert full.strerror in result.message and not os.listdir(tmp_path)
