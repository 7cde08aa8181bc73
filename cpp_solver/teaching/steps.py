"""The trace of a cutting-plane run, told as steps that a reader can follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.wording import LP_DIGITS, ZERO, braces, fraction, number, printable
from cpp_solver.core.arrays import Floats
from cpp_solver.io.names import counted
from cpp_solver.model.result import Result
from cpp_solver.model.trace import Greedy, Round, Star, Start
from cpp_solver.teaching.cuts import Cut, Names, most_violated, point_lines, support

SHOWN = 10  # entries of a long list, unless the whole is asked for


class Passage(NamedTuple):
    """A sentence, and the formulas or list that it introduces."""

    sentence: str
    lines: tuple[str, ...] = ()


def _passage(sentence: str, lines: list[str], total: int) -> Passage:
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return Passage(sentence, (*lines, *more))


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The greedy, an LP, or a run of branch-and-bound."""

    title: str
    event: Round | Greedy
    names: Names
    start: Start | None = None  # on the first LP
    hands_over: bool = False  # branch-and-bound comes next

    @property
    def value(self) -> float:
        return self.event.value

    @property
    def heading(self) -> str:
        return f"{self.title}: {number(self.value, LP_DIGITS)}"

    @property
    def x(self) -> Floats:
        """The point as a symmetric matrix."""
        if isinstance(self.event, Round):
            return self.event.x
        labels = self.event.labels
        return (labels[:, None] == labels) - np.eye(len(labels))

    def cuts(self, most: int | None = None) -> list[Cut]:
        if isinstance(self.event, Greedy):
            return []
        return most_violated(self.event.cuts, self.event.x, self.names, most)

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        if isinstance(self.event, Greedy):
            return self._tell_greedy(self.event, most)
        return self._tell_round(self.event, most)

    def summary(self, *, whole: bool = False) -> str:
        lines = [self.heading]
        for sentence, details in self.passages(None if whole else SHOWN):
            lines += [f"  {sentence}", *(f"    {line}" for line in details)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary()

    def to_dict(self, *, whole: bool = False) -> dict[str, Any]:
        """Unless `whole`, only the most violated cuts are listed."""
        event, names, named = self.event, self.names, self._named
        common = {"title": self.title, "value": self.value, "seconds": event.seconds}
        if isinstance(event, Greedy):
            return common | {
                "stage": "greedy",
                "pairs": [[named(first), named(second)] for first, second in event.pairs],
                "rest": named(event.rest),
                "joins": [named(join) for join in event.joins],
                "labels": event.labels.tolist(),
            }
        return common | {
            "stage": event.stage,
            "point": [[names[i], names[j], value] for i, j, value in support(event.x)],
            "family": event.family or None,
            "cut_count": len(event.cuts.limit),
            "cuts": [
                {
                    "S": named([cut.center]),
                    "T": named(cut.leaves),
                    "inequality": cut.text,
                    "left_side": cut.left_side,
                }
                for cut in self.cuts(None if whole else SHOWN)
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

    def _named(self, items: Iterable[int]) -> list[Any]:
        return [self.names[item] for item in items]

    def _tell_greedy(self, greedy: Greedy, most: int | None) -> list[Passage]:
        def name(item: int) -> str:
            return printable(self.names[item])

        passages = []
        if greedy.pairs:
            lines = [
                f"u = {name(first[0])}, v = {name(second[0])}: "
                f"{braces(self._named(first), most)} and {braces(self._named(second), most)}"
                for first, second in greedy.pairs[:most]
            ]
            sentence = "The two farthest free items, u and v, each take their nearest:"
            passages.append(_passage(sentence, lines, len(greedy.pairs)))
        if greedy.rest:
            rest = braces(self._named(greedy.rest), most)
            passages.append(Passage("The items that remain form a cluster:", (rest,)))
        if greedy.joins:
            lines = [f"{name(item)} joins {name(mate)}" for item, mate in greedy.joins[:most]]
            sentence = "Too few remain for a cluster, so each joins its nearest placed item:"
            passages.append(_passage(sentence, lines, len(greedy.joins)))
        return [*passages, Passage("This is a partition, so the optimum is at least as good.")]

    def _tell_round(self, event: Round, most: int | None) -> list[Passage]:
        passages = []
        if self.start is not None:
            sizes, triangles = len(self.start.size_rows.limit), len(self.start.triangles.limit)
            rows = f"{counted(sizes, 'size row')} and {counted(triangles, 'triangle')}"
            passages.append(Passage(f"The model starts with {rows}."))
        integral = np.abs(event.x - event.x.round()).max() < ZERO
        kind = "integral" if integral else "fractional"
        lines = point_lines(event.x, self.names, most)
        passages.append(Passage(f"The point is {kind}:", tuple(lines)))
        if event.stars and not integral:
            passages.append(self._tell_separation(event.stars, most))
        if count := len(event.cuts.limit):
            lines = [
                f"{cut.text}   (left side {fraction(cut.left_side)})" for cut in self.cuts(most)
            ]
            sentence = f"The model gets violated {event.family}s, {count:,} in all:"
            passages.append(_passage(sentence, lines, count))
            if others := len(event.other_triangles.limit):
                passages.append(
                    Passage(f"It gets the other {others:,} too, so one more run will do.")
                )
        elif self.hands_over:
            ending = "No cut is found, so branch-and-bound takes over, on the rows so far."
            passages.append(Passage(ending))
        else:
            passages.append(Passage(_ending(event, integral)))
        return passages

    def _tell_separation(self, stars: Iterable[Star], most: int | None) -> Passage:
        tries = [star for star in stars if star.candidates]
        shown = sorted(sorted(tries, key=lambda star: not star.violated)[:most])
        lines = [
            f"S = {braces(self._named([star.center]))}  "
            f"W = {braces(self._named(star.candidates), most)}  "
            f"T = {braces(self._named(star.leaves), most)}  "
            f"x(S:T) = {fraction(star.weight)}{' > 1' * star.violated}"
            for star in shown
        ]
        sentence = "Every triangle holds, so the heuristic looks for a 2-partition at each item:"
        return _passage(sentence, lines, len(tries))


def _ending(event: Round, integral: bool) -> str:
    """Of a round with no cuts. The time may have run out before any was looked for."""
    together = (event.x > 0.5) | np.eye(len(event.x), dtype=np.bool_)
    first_mate = together.argmax(axis=1)
    if integral and (together == (first_mate[:, None] == first_mate)).all():
        return "It meets every triangle, so it is a partition, and an optimal one."
    return "The run stopped here."


def steps_of(result: Result) -> list[Step]:
    """Empty unless the method was cutting-plane or greedy."""
    steps = [Step("Greedy", e, result.names) for e in result.trace if isinstance(e, Greedy)]
    start = next((event for event in result.trace if isinstance(event, Start)), None)
    rounds = [event for event in result.trace if isinstance(event, Round)]
    lps = sum(event.stage == "lp" for event in rounds)
    for index, event in enumerate(rounds):
        title = f"LP {index}"
        if event.stage != "lp":
            title = "Branch-and-bound" + f" {index - lps + 1}" * (len(rounds) > lps + 1)
        hands_over = index == lps - 1 and len(rounds) > lps
        steps.append(Step(title, event, result.names, None if index else start, hands_over))
    return steps
