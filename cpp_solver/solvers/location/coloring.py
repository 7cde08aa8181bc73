"""Can a graph be coloured with k colours? Backtracking that learns which vertices are hard."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.run import Run
from cpp_solver.solvers.location.set_cover import Lists, containers, lists_of


class PartialColoring(NamedTuple):
    color: Ints  # or -1
    preferred: Ints  # the colour that each vertex had last
    blame: Floats  # grows with the dead ends that a vertex takes part in
    clashes: Ints  # by colour and vertex: the neighbours that have it
    options: Ints  # how many colours each vertex has left
    uses: Ints  # of each colour
    path: Ints  # the vertex at each depth
    tried: Flags  # by depth and colour


class ColorSizes(NamedTuple):
    """Limits on the sizes of the colour classes."""

    size: Ints  # of each vertex
    limit: Ints  # by a set of colours, as bits: the most that they can hold together
    confined: Ints  # by the same sets: scratch for the size that has no other colour left


NO_LIMITS = ColorSizes(*np.empty((3, 0), np.int64))


def room_for_sizes(size: Ints, k: int, low: int, high: int) -> ColorSizes:
    colors = np.array([subset.bit_count() for subset in range(2**k)])
    limit = np.minimum(colors * high, size.sum() - (k - colors) * low)
    return ColorSizes(size, limit, np.empty_like(limit))


class ColoringQuestion:
    """The question for one graph, given as a symmetric matrix with a false diagonal."""

    def __init__(
        self, run: Run, graph: Flags, k: int, effort: int, room: ColorSizes = NO_LIMITS
    ) -> None:
        self._run, self._graph, self._k, self._effort = run, graph, k, effort
        self._room, self.impossible = room, False

    def find(self, hint: Ints) -> Ints | None:
        """A colouring, like `hint` if that is easy, or None if the effort finds none."""
        core, removed = self._reduce()
        color = np.full(len(self._graph), -1)
        if len(core):
            found = self._search(self._graph[core][:, core], hint[core])
            if found is None:
                return None
            color[core] = found
        for vertex, model in reversed(removed):
            if model != vertex:
                color[vertex] = color[model]
                continue
            free = np.ones(self._k + 1, np.bool_)  # the last stands for "no colour yet"
            free[color[self._graph[vertex]]] = False
            color[vertex] = hint[vertex] if free[hint[vertex]] else free.argmax()
        return color

    def _reduce(self) -> tuple[Ints, list[tuple[int, int]]]:
        """Set aside vertices that can always be coloured afterwards, in reverse order.

        One with fewer than k neighbours has a colour left. One whose neighbours are all another's
        can take that one's colour. Each comes with that model, or else with itself.
        """
        core = np.arange(len(self._graph))
        removed: list[tuple[int, int]] = []
        while len(core) and self._room is NO_LIMITS and self._run.goes_on():
            graph = self._graph[core][:, core]
            easy, model = np.count_nonzero(graph, axis=1) < self._k, core
            if not easy.any():
                model = core[containers(graph)]
                easy = model != core
            if not easy.any():
                break
            removed += zip(core[easy].tolist(), model[easy].tolist(), strict=True)
            core = core[~easy]
        return core, removed

    def _search(self, graph: Flags, hint: Ints) -> Ints | None:
        count, k, neighbors = len(graph), self._k, lists_of(graph)
        search = PartialColoring(
            color=np.full(count, -1),
            preferred=hint,
            blame=np.diff(neighbors.start) / count,
            clashes=np.zeros((k, count), np.int64),
            options=np.full(count, k),
            uses=np.zeros(k, np.int64),
            path=np.full(count + 1, -1),
            tried=np.zeros((count + 1, k), np.bool_),
        )
        depth = 0
        for spent in range(0, self._effort, WORK_PER_POLL):
            if not self._run.goes_on():
                break
            work = min(WORK_PER_POLL, self._effort - spent)
            depth = _backtrack(neighbors, self._room, search, depth, work)
            if depth in (-1, count):
                self.impossible = depth < 0
                return None if self.impossible else search.color
        return None


@inner_kernel
def _backtrack(
    neighbors: Lists, room: ColorSizes, search: PartialColoring, depth: int, work: int
) -> int:
    """Search on from this depth. It ends at -1 if there is no colouring, or with all coloured."""
    count = len(search.color)
    while 0 <= depth < count and work > 0:
        work -= count
        vertex = search.path[depth]
        if vertex < 0:
            vertex = search.path[depth] = _hardest(search)
            for color in range(len(search.uses)):
                search.tried[depth, color] = search.clashes[color, vertex] > 0
        else:
            _paint(neighbors, search, vertex, search.color[vertex], -1)
        color = _next_color(search, search.tried[depth], search.preferred[vertex])
        if color < 0:
            search.blame[vertex] += 1
            search.path[depth] = -1
            depth -= 1
        else:
            _paint(neighbors, search, vertex, color, 1)
            work -= len(search.uses) * (len(room.limit) + len(room.size))
            depth += _has_room(room, search)
    return depth


@inner_part
def _has_room(room: ColorSizes, search: PartialColoring) -> bool:
    """Hall's condition: no set of colours must take more than it can hold."""
    confined, k, fits = room.confined, len(search.uses), True
    for subset in range(len(confined)):
        confined[subset] = 0
    for vertex, size in enumerate(room.size):
        subset = 0
        for color in range(k):
            subset |= (search.clashes[color, vertex] == 0) << color
        confined[subset if search.color[vertex] < 0 else 1 << search.color[vertex]] += size
    for color in range(k):
        for subset in range(len(confined)):
            confined[subset] += confined[subset ^ (1 << color)] * (subset >> color & 1)
    for subset in range(len(confined)):
        fits &= confined[subset] <= room.limit[subset]
    return fits


@inner_part
def _hardest(search: PartialColoring) -> int:
    """A vertex with no colour left, or one, or else the most blame for the colours it has left."""
    chosen, most = -1, -1.0
    for vertex in range(len(search.color)):
        if search.color[vertex] < 0:
            options = search.options[vertex]
            if options == 0:
                return vertex
            penalty_weight = (1 + search.blame[vertex]) / (options - 1 + 1e-9) ** 2
            if penalty_weight > most:
                chosen, most = vertex, penalty_weight
    return chosen


@inner_part
def _next_color(search: PartialColoring, tried: Flags, preferred: int) -> int:
    """Take an untried colour, or -1. Colours that nothing has yet are alike: one stands for all."""
    chosen = -1
    for color in range(len(tried)):
        if not tried[color] and (chosen < 0 or color == preferred):
            chosen = color
    if chosen >= 0:
        for color in range(len(tried)):
            tried[color] |= color == chosen or search.uses[color] + search.uses[chosen] == 0
    return chosen


@inner_part
def _paint(neighbors: Lists, search: PartialColoring, vertex: int, color: int, sign: int) -> None:
    """Give the vertex this colour, or with a negative sign take it away."""
    search.color[vertex] = color if sign > 0 else -1
    search.preferred[vertex] = color
    search.uses[color] += sign
    for entry in range(neighbors.start[vertex], neighbors.start[vertex + 1]):
        neighbor = neighbors.entries[entry]
        search.options[neighbor] -= sign * (search.clashes[color, neighbor] == (sign < 0))
        search.clashes[color, neighbor] += sign
