"""Print the tables that docs/benchmarks.md sums up."""

from pathlib import Path

import click

from benchmarks import (
    certificates,
    communities,
    criteria,
    diverse,
    everyday,
    heuristics,
    jobs,
    location,
    mixed,
    parallel,
    proofs,
    published,
    rosters,
    surface,
    techniques,
)

PROOFS = jobs.PROOFS | criteria.PROOFS | location.PROOFS | published.PROOFS
OTHERS = (
    everyday.SUITES
    | heuristics.SUITES
    | diverse.SUITES
    | communities.SUITES
    | mixed.SUITES
    | rosters.SUITES
    | parallel.SUITES
    | certificates.SUITES
    | surface.SUITES
    | techniques.SUITES
)
SUITES = (*PROOFS, *OTHERS)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--seed", default=1, help="Shuffles the items, and seeds the solver.")
@click.option("--peer-limit", default=40.0, help="Seconds for each peer; 0 leaves them out.")
@click.option("--limit", default=600.0, help="Caps the time limit of each of our proofs.")
def main(data, suites, seed, peer_limit, limit):
    """Run these suites, or all, on the collections in the folder DATA."""
    for suite in suites or SUITES:
        settings = f"--seed {seed} --peer-limit {peer_limit:g} --limit {limit:g}"
        print(f"\n## {suite}\n\n`{settings}`\n", flush=True)
        if suite in PROOFS:
            proofs.report(PROOFS[suite](data, seed), seed, peer_limit, limit)
        else:
            OTHERS[suite](data, seed, peer_limit)


if __name__ == "__main__":
    main()
