"""Run the seminar's farthest-pair greedy on the clock, and keep its steps for `explain`."""

from itertools import takewhile

from cpp_solver.model.run import Run
from cpp_solver.model.trace import Greedy


def farthest_pair_greedy(run: Run) -> None:
    """Offer the greedy's partition, if there is time for it and it meets the rules."""
    from cpp_solver.textbook import seminar

    problem, began = run.problem, run.budget.elapsed()
    weights, least, most = problem.weights, problem.rules.min_size, problem.rules.max_size
    pairs = list(takewhile(lambda _: run.budget.remains(), seminar.farthest_pairs(weights, least)))
    if len(pairs) < problem.n // (2 * least):
        return
    labels, rest, joins = seminar.place_the_rest(weights, pairs, least, most)
    if problem.allows(labels):
        run.offer(labels)
        seconds = run.budget.elapsed() - began
        run.journal.trace.append(Greedy(pairs, rest, joins, labels, problem.value(labels), seconds))
