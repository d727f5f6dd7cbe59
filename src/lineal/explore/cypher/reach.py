"""Work out how long a path through the graph can be, so that `*` never stops short."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from lineal.graph.order import units
from lineal.model.answers import Graph

# The engine counts hops in 16 bits.
MOST_HOPS = 65_534
# Room for the steps to and from owners, tags and runs.
_SPARE = 24

Pair = tuple[str, str]


def longest_path(graph: Graph) -> int:
    """No path along the arrows has more hops. Round a cycle, the engine pays for each spare one."""
    pairs = Counter((edge.source, edge.target) for edge in graph.edges)
    pairs |= Counter({(edge.source, edge.target) for edge in graph.column_edges})
    parents = _parents(pairs)
    ordered = units(parents)
    unit_of = {id: number for number, unit in enumerate(ordered) for id in unit}
    # Within a cycle of tables, a path can go on from column to column.
    inner: dict[int, Counter[Pair]] = defaultdict(Counter)
    for edge in graph.column_edges:
        if edge.target_column is not None and unit_of[edge.source] == unit_of[edge.target]:
            source, target = (edge.source, edge.source_column), (edge.target, edge.target_column)
            inner[unit_of[edge.source]][repr(source).lower(), repr(target).lower()] += 1
    extra = {number: _longest(flows, units(_parents(flows)), {}) for number, flows in inner.items()}
    # From one table to the next can take two hops: HAS_COLUMN, then SHAPES.
    return min(MOST_HOPS, 2 * _longest(pairs, ordered, extra) + _SPARE)


def _parents(pairs: Iterable[Pair]) -> dict[str, list[str]]:
    parents: dict[str, list[str]] = {}
    for source, target in pairs:
        parents.setdefault(source, [])
        parents.setdefault(target, []).append(source)
    return parents


def _longest(pairs: Counter[Pair], ordered: list[list[str]], extra: Mapping[int, int]) -> int:
    """A path uses no edge twice, so in a cycle it can use at most all of them."""
    unit_of = {id: number for number, unit in enumerate(ordered) for id in unit}
    within = [extra.get(number, 0) for number in range(len(ordered))]
    before: dict[int, list[int]] = defaultdict(list)
    for (source, target), edges in pairs.items():
        if unit_of[source] == unit_of[target]:
            within[unit_of[target]] += edges
        else:
            before[unit_of[target]].append(unit_of[source])
    lengths: list[int] = []
    for number, own in enumerate(within):
        lengths.append(own + max((lengths[one] + 1 for one in before.get(number, ())), default=0))
    return max(lengths, default=0)
