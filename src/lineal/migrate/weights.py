"""Say what matters most: how much waits on each asset, and the longest chain."""

from collections.abc import Collection
from itertools import accumulate, pairwise

from lineal.migrate.waves import Waves

# So many assets are counted in one pass, which bounds a set to a kilobyte.
_BLOCK = 8192


def waiting(waves: Waves) -> list[int]:
    """For each unit, how many other assets need one of its own, directly or not.

    Each asset is a bit of an integer, so that to join two sets is one operation.
    """
    starts = [0, *accumulate(map(len, waves.units))]
    counts = [-1] * len(waves.units)
    for low in range(0, starts[-1], _BLOCK):
        reached = [0] * len(counts)
        # No unit leads to an earlier one.
        for at in reversed([at for at in range(len(counts)) if starts[at] < low + _BLOCK]):
            bits = reached[at]
            if starts[at + 1] > low:
                first, end = max(starts[at], low), min(starts[at + 1], low + _BLOCK)
                bits |= ((1 << (end - first)) - 1) << (first - low)
            if bits:
                counts[at] += bits.bit_count()
                reached[at] = 0
                for parent in waves.above[at]:
                    reached[parent] |= bits
    return counts


def critical_chain(waves: Waves, weights: list[int]) -> list[str]:
    """The ids on the way through most waves. Orphans only lengthen it, and never choose it.

    Of two that are as long, it is the one whose units have the greater `weights`.
    """
    best: list[tuple[int, int, int]] = []
    before: list[int | None] = []
    for at, above in enumerate(waves.above):
        parent = max(above, key=best.__getitem__, default=None)
        needed, length, weight = (0, 0, 0) if parent is None else best[parent]
        best.append((needed + (not waves.apart[at]), length + 1, weight + weights[at]))
        before.append(parent)
    last, way = max(range(len(best)), key=best.__getitem__, default=None), list[int]()
    while last is not None:
        way.append(last)
        last = before[last]
    return _through(waves, way[::-1]) if way else []


def _through(waves: Waves, way: list[int]) -> list[str]:
    """Assets for these units, such that an edge leads from each to the next."""
    chain = [waves.units[way[-1]][-1]]
    for at, earlier in pairwise(way[::-1]):
        chain += _back(waves, chain[-1], at, set(waves.units[earlier]))
    first = waves.units[way[0]][0]
    if chain[-1] != first:
        chain += _back(waves, chain[-1], way[0], {first})
    return chain[::-1]


def _back(waves: Waves, start: str, unit: int, goals: Collection[str]) -> list[str]:
    """A shortest way up from `start` to one of `goals`, within its unit until then."""
    came_from, frontier = {start: start}, [start]
    for id in frontier:
        for parent in sorted(waves.parents[id]):
            if parent in goals:
                way = [parent, id]
                while way[-1] != start:
                    way.append(came_from[way[-1]])
                return way[-2::-1]
            if parent not in came_from and waves.unit_of[parent] == unit:
                came_from[parent] = id
                frontier.append(parent)
    raise AssertionError("every asset of a unit leads to all the others")
