"""A short slice of the hunt for a false proof."""

from collections import Counter

import pytest

from tests import hunt
from tests.hunt.handicaps import TECHNIQUES
from tests.long_runs import SENT

pytestmark = pytest.mark.slow


def test_the_hunt_reaches_every_technique_and_finds_no_fault():
    reached = Counter()
    for kind, count in (
        (hunt.small, 400),
        (hunt.rostered, 100),
        (hunt.sited, 40),
        (hunt.extreme, 40),
        (hunt.classic, 20),
        (hunt.modularity, 30),
        (hunt.crowded, 48),
        (hunt.medium, 40),
        (hunt.large, 2),
    ):
        assert not list(hunt.hunt(kind, range(count), reached))
    assert not [technique for technique in TECHNIQUES if not reached[technique]]


def test_two_workers_share_even_small_trees():
    reached = Counter()
    assert not list(hunt.hunt(hunt.small, range(150), reached, workers=2))
    assert reached[SENT] > 10
