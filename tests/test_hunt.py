"""A short slice of the hunt for a false proof."""

from collections import Counter

from tests import hunt


def test_the_hunt_reaches_every_technique_and_finds_no_fault():
    reached = Counter()
    assert not list(hunt.hunt(hunt.small, range(600), reached))
    assert not list(hunt.hunt(hunt.medium, range(60), reached))
    assert not [technique for technique in hunt.TECHNIQUES if not reached[technique]]
