"""The first partition, of the farthest-pair greedy or another, told as a step."""

from dataclasses import dataclass
from typing import Any

from cpp_solver.analysis.describing import members_of
from cpp_solver.model.trace import FirstPartition, Greedy
from cpp_solver.teaching.steps import SHOWN, Passage, Step, abridged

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
