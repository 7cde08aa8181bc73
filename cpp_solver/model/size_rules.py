"""The options on sizes and numbers, as tight rules or as the arithmetic that rules them out."""

from cpp_solver.core.errors import Infeasible, InputError
from cpp_solver.model.request import Request
from cpp_solver.model.rules import Rules


def size_rules(request: Request) -> Rules:
    options, n = request.options, request.n
    total = int(request.item_weights.sum())
    unit = "items" if total == n else "units of item weight"
    low, high = options.min_size, options.max_size or total
    fewest, most = options.n_clusters or 1, options.n_clusters or n
    sizes, rooms = tuple(sorted(options.sizes or ())), request.roster.rooms
    if sizes:
        if sum(sizes) != total:
            raise Infeasible(f"the sizes add up to {sum(sizes)} {unit}, not {total}")
        if options.n_clusters not in (None, len(sizes)):
            raise Infeasible(f"{len(sizes)} sizes are given for {options.n_clusters} clusters")
        if options.balanced and sizes[-1] > sizes[0] + 1:
            raise Infeasible(f"the sizes {sizes[0]} and {sizes[-1]} are not balanced")
        if sizes[0] < low or sizes[-1] > high:
            odd = sizes[0] if sizes[0] < low else sizes[-1]
            raise Infeasible(f"the size {odd} is outside the bounds {low} to {high}")
        low, high, fewest, most = sizes[0], sizes[-1], len(sizes), len(sizes)
    if fewest > n:
        raise Infeasible(f"{fewest} clusters need {fewest} items, and there are {n}")
    if options.max_clusters is not None:
        if options.max_clusters < fewest:
            raise Infeasible(f"{fewest} clusters are more than the {options.max_clusters} allowed")
        most = min(most, options.max_clusters)
    if rooms:
        pinned = request.roster.pinned_to
        used = sum(room.least > 0 or name in pinned for name, room in rooms.items())
        if fewest > len(rooms):
            raise Infeasible(f"{fewest} clusters are more than the {len(rooms)} that are named")
        if used > most:
            raise Infeasible(f"{used} named clusters must be used, but there can be only {most}")
        fewest, most = max(fewest, used), min(most, len(rooms))
        low = max(low, min(room.least for room in rooms.values()))
        high = min(high, max(total if room.most is None else room.most for room in rooms.values()))
    if request.criterion.looks_outside:
        if most < 2:
            raise Infeasible(f"{request.criterion.name} needs at least two clusters")
        fewest = max(fewest, 2)
    if fewest * low > total:
        clusters, need = ("a cluster", "needs") if fewest == 1 else (f"{fewest} clusters", "need")
        raise Infeasible(f"{clusters} of at least {low} {need} {fewest * low} {unit}, not {total}")
    if low > high:
        raise Infeasible(f"no cluster holds at least {low} and at most {high}")
    if most * high < total:
        raise Infeasible(
            f"{most} clusters of at most {high} hold {most * high} {unit}, not {total}"
        )
    fewest, most = max(fewest, -(-total // high)), min(most, total // low)
    if fewest > most:
        raise Infeasible(
            f"{most} clusters of at most {high} hold {most * high} {unit}, and {fewest} of at "
            f"least {low} need {fewest * low}; there are {total}"
        )
    if options.balanced:
        low, high = max(low, total // most), min(high, -(-total // fewest))
    low, high = max(low, total - (most - 1) * high), min(high, total - (fewest - 1) * low)
    size, needed = request.item_weights, request.criterion.min_members
    if low <= (needed - 1) * size.max():
        raise InputError(
            f"{request.criterion.name} needs a rule that gives every cluster {needed} items or "
            f"more, such as min_size (-s) {(needed - 1) * size.max() + 1} or balanced"
        )
    # Sizes that differ by at most one follow from the bounds and the number.
    if sizes and (high > low + 1 or rooms):
        return Rules.of_sizes(size, sizes)
    return Rules.on_size(size, low, high, fewest, min(most, n))
