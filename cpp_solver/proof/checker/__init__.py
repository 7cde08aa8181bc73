"""The checker. It imports nothing of the solver. docs/certificates.md says why it is sound."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from cpp_solver.proof.checker import clusters, matrix, reductions, sites
from cpp_solver.proof.checker.exact import Exact
from cpp_solver.proof.checker.goals import Dense, Goal, Listed, renumbered
from cpp_solver.proof.checker.question import Data, StatedQuestion, shown, statement
from cpp_solver.proof.checker.reading import Fields, Invalid, require
from cpp_solver.proof.checker.sites import Sites

Step = Callable[[Goal, Fields], list[Goal]]

ON_SITES: dict[str, Step] = {
    "evident": sites.evident,
    "branch": sites.branch,
    "prices": sites.prices,
}
ON_CENTERS: dict[str, Step] = {"evident": clusters.evident, "branch": reductions.branch}
ON_PAIRS: dict[str, Step] = {
    "evident": reductions.evident,
    "branch": reductions.branch,
    "equal counts": reductions.equal_counts,
    "links": reductions.links,
    "loosen": reductions.loosen,
    "bonds": reductions.bonds,
    "split": reductions.split,
    "parts": reductions.parts,
    "multipliers": matrix.multipliers,
}


class Proved(NamedTuple):
    maximize: bool
    objective: Fraction | None  # of the partition, if there is one
    bound: Fraction | None  # on the other side; None if no partition meets the rules
    statement: str


def check(data: Data, certificate: Fields, hint: clusters.Hint, report: clusters.Report) -> Proved:
    """Raise `Invalid`, unless the certificate proves its claim about these data.

    `report` is told the share of the steps that is done.
    """
    require(certificate.raw.get("items") == list(data.names), "it was written for other items")
    question = StatedQuestion(data, certificate.record("question"))
    claim, exact, objective = certificate.record("claim"), Exact(question), None
    if claim.has("labels"):
        labels = renumbered(claim.wholes("labels", 0, question.n - 1, question.n))
        require(question.allows(labels), "the partition breaks a rule")
        objective, stated = exact.objective(labels), claim.number("objective")
        is_near = abs(objective - stated) <= abs(claim.number("rounding"))
        require(is_near, f"the partition's value is {shown(objective)}, not {shown(stated)}")
    goal, bound = exact.goal(claim)
    kinds = {Listed: ON_PAIRS, Dense: ON_CENTERS, Sites: ON_SITES}[type(goal.problem)]
    _follow(certificate.records("steps"), goal, kinds, hint, report)
    proved = bound if claim.has("bound") else None
    return Proved(question.maximize, objective, proved, statement(question, objective, proved))


def _follow(
    steps: list[Fields],
    goal: Goal,
    kinds: dict[str, Step],
    hint: clusters.Hint,
    report: clusters.Report,
) -> None:
    """Each step takes the first open goal, and puts in its place those that imply it."""

    def report_within_step(share: float) -> None:
        report((number - 1 + share) / len(steps))

    on_clusters: Step = partial(clusters.prices, hint=hint, report=report_within_step)
    kinds = {"prices": on_clusters} | kinds
    goals = [goal]
    for number, step in enumerate(steps, 1):
        require((kind := step.text("step")) in kinds, f"step {number} is of an unknown kind")
        try:
            require(goals, "nothing is left to prove")
            goal = goals.pop()
            if isinstance(goal.problem, Listed) and kind != "parts":
                goal = goal.about(goal.problem.dense())
            goals += reversed(kinds[kind](goal, step))
        except Invalid as fault:
            raise Invalid(f"step {number} ({kind}) fails: {fault}") from None
        report(number / len(steps))
    require(not goals, f"the steps end after {len(steps)}, with a branch left open")
