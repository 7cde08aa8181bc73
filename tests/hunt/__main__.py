"""The command: each fault with its seed, and then how often each technique was used."""

import logging
import sys
import traceback
from collections import Counter

import click

from tests.hunt import (
    classic,
    crowded,
    extreme,
    hunt,
    large,
    medium,
    modularity,
    rostered,
    sited,
    small,
)
from tests.hunt.handicaps import TECHNIQUES


@click.command()
@click.option("--small", "smalls", default=10_000, help="Problems of up to 8 items.")
@click.option(
    "--medium",
    "mediums",
    default=200,
    help="Problems of 15 to 40 items, and twice as many of 11 to 14.",
)
@click.option("--large", "larges", default=20, help="Problems of 40 to 110 items.")
@click.option("--first", default=0, help="The first seed.")
@click.option("--workers", default=1, help="Processes that share even the smallest trees.")
def main(smalls, mediums, larges, first, workers):
    logging.disable()
    reached, faults = Counter(dict.fromkeys(TECHNIQUES, 0)), 0
    counts = {
        small: smalls // 2,
        rostered: smalls * 2 // 5,
        sited: smalls // 10,
        extreme: smalls // 20,
        classic: smalls // 40,
        modularity: smalls // 40,
        crowded: mediums * 2,
        medium: mediums,
        large: larges,
    }
    for kind, count in counts.items():
        for seed, fault in hunt(kind, range(first, first + count), reached, workers):
            print(
                f"{kind.__name__}({seed}):",
                *traceback.format_exception(fault, limit=-2),
                flush=True,
            )
            faults += 1
    for name, count in sorted(reached.items()):
        print(f"{count:>12,}  {name}")
    print(f"{faults} faults in {sum(counts.values()):,} problems")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
