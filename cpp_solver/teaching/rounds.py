"""The first partition and the rounds of a cutting-plane run, told as steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cpp_solver.analysis.assessing import members_of
from cpp_solver.analysis.items import Items, fraction
from cpp_solver.io.names import counted
from cpp_solver.model.trace import FirstPartition, Greedy, Round, Start
from cpp_solver.teaching.steps import (
    SHOWN,
    Cut,
    Passage,
    Step,
    abridged,
    is_integral,
    is_partition,
    most_violated,
    point_lines,
    support,
)

# --------------------------------------------------------------------------------------------------
# The first partition, of the farthest-pair greedy or another, told as a step.

IS_A_BOUND = Passage("This is a partition, so the optimum is at least as good.")
# How the pairs are chosen, and how the last items are placed.
MINIMIZING = (
    "The two farthest free items, u and v, each take their nearest:",
    "Too few remain for a cluster, so each joins its nearest placed item:",
)
MAXIMIZING = (
    "The free pair of least weight, u and v, is parted. Each takes its heaviest partners:",
    "Too few remain for a cluster, so each joins its heaviest placed partner:",
)


@dataclass(frozen=True, eq=False, repr=False)
class GreedyStep(Step):
    event: Greedy

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        pairs, rest, joins = self.event.pairs, self.event.rest, self.event.joins
        pairing, joining = MAXIMIZING if self.items.request.maximize else MINIMIZING
        passages = []
        if pairs:
            lines = [
                f"u = {self._name(first[0])}, v = {self._name(second[0])}: "
                f"{self._set(first, most)} and {self._set(second, most)}"
                for first, second in pairs[:most]
            ]
            passages.append(abridged(pairing, lines, len(pairs)))
        if rest:
            sentence = "The items that remain form a cluster:"
            passages.append(Passage(sentence, (self._set(rest, most),)))
        if joins:
            lines = [f"{self._name(item)} joins {self._name(mate)}" for item, mate in joins[:most]]
            passages.append(abridged(joining, lines, len(joins)))
        return [*passages, IS_A_BOUND]

    def _fields(self, most: int | None) -> dict[str, Any]:
        event, named = self.event, self._named
        return {
            "seconds": event.seconds,
            "stage": "greedy",
            "pairs": [[named(first), named(second)] for first, second in event.pairs],
            "rest": named(event.rest),
            "joins": [named(join) for join in event.joins],
            "labels": event.labels.tolist(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class FirstPartitionStep(Step):
    event: FirstPartition

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        clusters = sorted(cluster.tolist() for cluster in members_of(self.event.labels))
        lines = [self._set(cluster, most) for cluster in clusters[:most]]
        return [
            abridged("The search starts with these clusters:", lines, len(clusters)),
            IS_A_BOUND,
        ]

    def _fields(self, most: int | None) -> dict[str, Any]:
        return {"stage": "first partition", "labels": self.event.labels.tolist()}


# --------------------------------------------------------------------------------------------------
# The rounds of a cutting-plane run, told as steps.

if TYPE_CHECKING:
    from cpp_solver.textbook.seminar import Star


@dataclass(frozen=True, eq=False, repr=False)
class RoundStep(Step):
    """An LP, or a run of CBC's branch-and-bound."""

    TERMS = {
        "x(i,j)": "1 when i and j share a cluster, and 0 otherwise. An LP allows fractions too.",
        "size row": "The x of an item's pairs add up to an allowed number of mates.",
        "triangle": "x(i,j) + x(i,k) - x(j,k) <= 1: two mates of i are mates of each other.",
        "2-partition": "x(S:T) - x(within T) <= 1, where x(S:T) adds up x between S and T.",
        "S": "The one item at which the heuristic looks for a violated 2-partition.",
        "W": "The candidates: the items whose x with S is fractional.",
        "T": "Taken from W in turn: each item whose x with all those before it is 0.",
    }

    event: Round
    start: Start | None = None  # on the first LP
    hands_over: bool = False  # branch-and-bound comes next

    def cuts(self, most: int | None = None) -> list[Cut]:
        return most_violated(self.event.cuts, self.event.x, self.names, most)

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        event, passages = self.event, []
        if self.start is not None:
            sizes, triangles = len(self.start.size_rows.limit), len(self.start.triangles.limit)
            rows = f"{counted(sizes, 'size row')} and {counted(triangles, 'triangle')}"
            passages.append(Passage(f"The model starts with {rows}."))
        integral = is_integral(event.x)
        kind = "integral" if integral else "fractional"
        lines = point_lines(event.x, self.names, most)
        passages.append(Passage(f"The point is {kind}:", tuple(lines)))
        if event.stars and not integral:
            passages.append(self._tell_separation(event.stars, most))
        if count := len(event.cuts.limit):
            lines = [
                f"{cut.text}   (left side {fraction(cut.left_side)})" for cut in self.cuts(most)
            ]
            what = "cuts of yours" if event.family == "user" else f"{event.family}s"
            sentence = f"The model gets violated {what}, {count:,} in all:"
            passages.append(abridged(sentence, lines, count))
            if others := len(event.other_triangles.limit):
                passages.append(
                    Passage(f"It gets the other {others:,} too, so one more run will do.")
                )
        elif self.hands_over:
            ending = "No cut is found, so branch-and-bound takes over, on the rows so far."
            passages.append(Passage(ending))
        elif is_partition(event.x):
            ending = "It meets every triangle, so it is a partition, and an optimal one."
            passages.append(Passage(ending))
        else:  # the time ran out before any cut was looked for
            passages.append(Passage("The run stopped here."))
        return passages

    def _tell_separation(self, stars: Iterable["Star"], most: int | None) -> Passage:
        tries = [star for star in stars if star.candidates]
        shown = sorted(sorted(tries, key=lambda star: not star.violated)[:most])
        lines = [
            f"S = {self._set([star.center])}  "
            f"W = {self._set(star.candidates, most)}  "
            f"T = {self._set(star.leaves, most)}  "
            f"x(S:T) = {fraction(star.weight)}{' > 1' * star.violated}"
            for star in shown
        ]
        sentence = "Every triangle holds, so the heuristic looks for a 2-partition at each item:"
        return abridged(sentence, lines, len(tries))

    def _fields(self, most: int | None) -> dict[str, Any]:
        event, names, named = self.event, self.names, self._named
        return {
            "seconds": event.seconds,
            "stage": event.stage,
            "point": [[names[i], names[j], value] for i, j, value in support(event.x)],
            "family": event.family or None,
            "cut_count": len(event.cuts.limit),
            "cuts": [
                {
                    "S": named([] if cut.center is None else [cut.center]),
                    "T": named(cut.leaves),
                    "inequality": cut.text,
                    "left_side": cut.left_side,
                }
                for cut in self.cuts(most)
            ],
            "separation": [
                {
                    "S": named([star.center]),
                    "W": named(star.candidates),
                    "T": named(star.leaves),
                    "weight": star.weight,
                    "violated": bool(star.violated),
                }
                for star in event.stars
                if star.candidates
            ],
        }


def round_steps(items: Items, trace: Sequence[object]) -> list[Step]:
    start = next((event for event in trace if isinstance(event, Start)), None)
    rounds = [event for event in trace if isinstance(event, Round)]
    lps = sum(event.stage == "lp" for event in rounds)
    steps: list[Step] = []
    for index, event in enumerate(rounds):
        title = f"LP {index}"
        if event.stage != "lp":
            title = "Branch-and-bound" + f" {index - lps + 1}" * (len(rounds) > lps + 1)
        hands_over = index == lps - 1 and len(rounds) > lps
        first_rows = None if index else start
        steps.append(RoundStep(title, event.value, items, event, first_rows, hands_over))
    return steps
