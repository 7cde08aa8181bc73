"""What an estimate of Z suggests: a partition, and a pair to branch on."""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.problem import renumbered
from cpp_solver.relaxations.semidefinite.cone import Cone
from cpp_solver.relaxations.semidefinite.spectrum import Matrix


def rounded(cone: Cone, together: Matrix) -> Ints:
    """Each group joins the nearest of a few pivots. If Z is a partition's, this is that one."""
    chance = _chances(together)
    doubt = (chance * (1 - chance)) @ cone.mass / (chance @ cone.mass + 1e-9)
    pivots: list[int] = []
    while len(pivots) < cone.max_clusters and np.isfinite(doubt).any():
        pivots.append(pivot := int(doubt.argmin()))
        doubt[chance[pivot] > 0.5] = doubt[pivot] = np.inf
    return renumbered(chance[pivots].argmax(axis=0))


def branching_pair(cone: Cone, together: Matrix) -> tuple[int, int]:
    """An undecided pair whose groups have many near twins, since those follow the decision."""
    chance = _chances(together)
    following = np.sqrt(chance**4 @ cone.mass)
    score = np.minimum(chance, 1 - chance) * np.outer(following, following) * ~cone.apart
    first, second = np.unravel_index(score.argmax(), score.shape)
    return int(first), int(second)


def _chances(together: Matrix) -> Matrix:
    """For each pair, a number from 0 (apart) to 1 (together)."""
    root = np.sqrt(together.diagonal().clip(1e-12))
    return (together / root / root[:, None]).clip(0, 1)
