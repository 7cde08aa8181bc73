"""Which sites may still serve which groups, at a node."""

from typing import NamedTuple

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel

NOWHERE = -1


class Customers(NamedTuple):
    """The problem's groups, and the resource that the knapsacks follow."""

    cost: Floats  # sites by groups
    own: Ints  # the group of each site
    load: Ints
    low: int  # the bounds on a cluster's load
    high: int
    apart: Flags  # with no rows if no groups are apart


class Services(NamedTuple):
    """A site is closed if it may not serve its own group, and open if some group has no other."""

    sites: Ints  # ascending
    allowed: Flags  # these sites by groups
    home: Ints  # of each group: the position of its only site, or NOWHERE


@inner_kernel
def propagate(customers: Customers, services: Services) -> bool:
    """Draw the consequences of what is not allowed. False if some group is left with no site."""
    sites, allowed, home = services
    changed = True
    while changed:
        changed = False
        for group in range(len(home)):
            home[group] = NOWHERE
        for position, site in enumerate(sites):
            is_live, row = allowed[position, customers.own[site]], allowed[position]
            for group in range(len(home)):
                row[group] &= is_live
                served = position if home[group] == NOWHERE else len(sites)
                home[group] = served if row[group] else home[group]
        for group in range(len(home)):
            position = home[group]
            if position == NOWHERE:
                return False
            if position == len(sites):
                home[group] = NOWHERE
                continue
            own = customers.own[sites[position]]
            if home[own] != position:
                changed |= keep_only(allowed, own, position)
            for other in range(len(customers.apart)):
                if customers.apart[group, other] and allowed[position, other]:
                    allowed[position, other], changed = False, True
    return True


@inner_kernel
def keep_only(allowed: Flags, group: int, position: int) -> bool:
    """Bar the group from every other site, and say whether that is news."""
    changed = False
    for other in range(len(allowed)):
        if other != position and allowed[other, group]:
            allowed[other, group], changed = False, True
    return changed
