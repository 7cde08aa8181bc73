"""Solve with a certificate, and hold its verdict against the result."""

import tempfile
from pathlib import Path

import numpy as np

import cpp_solver as cpp


def solve_and_verify(data, **options):
    """The result and the verdict, or nothing if no certificate covers the request."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "proof.json"
        try:
            result = cpp.solve(data, certificate=path, **options)
        except cpp.InputError as refusal:
            if "no certificate covers" in str(refusal):
                return None
            raise
        if not path.exists():
            assert result.status == "infeasible" and "No certificate" in result.message
            return None
        verdict = cpp.verify(data, path)
    assert verdict.valid, verdict.statement
    assert (verdict.objective is None) == (result.objective is None)
    assert ("No partition meets" in verdict.statement) == (result.status == "infeasible")
    return result, verdict


def check_agreement(result, verdict, matrix):
    """The certificate proves the result's own bound, to the tolerance of `optimal`."""
    power = 2 if result.criterion == "k-means" else 1
    for ours, theirs in (
        (verdict.lower_bound, result.lower_bound),
        (verdict.upper_bound, result.upper_bound),
    ):
        if np.isfinite(theirs):
            scale = abs(theirs) + len(matrix) * np.abs(matrix).max() ** power + 1e-3
            assert abs(ours - theirs) <= 1e-7 * scale, (ours, theirs)
