"""Find which columns of the inputs the project joins, and which its tests hold to be unique."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

from lineal.fuzz.pipeline import Pipeline
from lineal.graph.order import closure
from lineal.model.assets import ColumnEdge

# An asset's id, and a column in lower case.
Place = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Hints:
    """`pairs` holds a join both ways round. Only the data can bear a hint out."""

    keys: set[Place]
    pairs: set[tuple[Place, Place]]


def hints(pipeline: Pipeline, edges: Iterable[ColumnEdge]) -> Hints:
    sources: dict[Place, set[Place]] = defaultdict(set)
    conditions: dict[object, set[Place]] = defaultdict(set)
    for edge in edges:
        source = edge.source, edge.source_column.lower()
        if edge.kind == "direct" and edge.target_column:
            sources[edge.target, edge.target_column.lower()].add(source)
        elif edge.expression.lower().startswith(("on", "using")):
            conditions[edge.target, edge.origin, edge.expression].add(source)
    inputs = {one.relation.id for one in pipeline.inputs}
    beyond_inputs = {place: found for place, found in sources.items() if place[0] not in inputs}

    def origins(place: Place) -> set[Place]:
        """The inputs' columns whose values flow into one."""
        reached = closure([(place[0], place[1].lower())], beyond_inputs)
        return {one for one in reached if one[0] in inputs}

    pairs = {pair for sides in conditions.values() for pair in permutations(sides, 2)}
    return Hints(
        {origin for key in pipeline.keys for origin in origins(key)},
        {
            (child, parent)
            for left, right in pairs | pipeline.references
            for child in origins(left)
            for parent in origins(right)
            if child != parent
        },
    )
