"""Follow each change downstream, but not into code that the same change has brought in line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from lineal.explore.columns import ColumnWalk, Node, column_walk
from lineal.explore.review.overlay import Overlay
from lineal.model.answers import Hop
from lineal.model.inquiries import Alteration, Effect
from lineal.store.graph import GraphReader

EFFECTS: tuple[Effect, ...] = ("breaks", "may_break", "changes")


@dataclass(slots=True)
class Hit:
    effect: Effect = "changes"
    columns: set[str] = field(default_factory=set)
    because: set[str] = field(default_factory=set)


def effects_of(
    changes: Sequence[tuple[str, Alteration]], before: Overlay, head: GraphReader
) -> dict[str, Hit]:
    """By id. `because` and `columns` are those of an asset's worst effect."""
    steps, hits = column_walk(before, downstream=True), dict[str, Hit]()
    gone = {id for id, one in changes if one.change == "removed" and one.column is None}
    for id, change in changes:
        cause = f"{change.asset}.{change.column}" if change.column else change.asset
        for effect, hop in _reach(steps, id, change, before, head, gone):
            hit = hits.setdefault(hop.target, Hit(effect))
            if EFFECTS.index(effect) < EFFECTS.index(hit.effect):
                hit = hits[hop.target] = Hit(effect)
            if effect == hit.effect:
                hit.because.add(cause)
                hit.columns.update(filter(None, [hop.target_column]))
    return hits


def _reach(
    steps: ColumnWalk,
    id: str,
    change: Alteration,
    before: Overlay,
    head: GraphReader,
    gone: set[str],
) -> Iterator[tuple[Effect, Hop]]:
    if change.change == "added":
        return
    first = [
        hop for hop in steps.spread([(id, change.column)], lambda _: False) if hop.target != id
    ]
    if change.change == "removed":
        first = [hop for hop in first if before.is_outside(hop.target) or _still(hop, head)]
    # Of a step that is known only by table, there is no telling whether it needs the column.
    sure = [hop for hop in first if change.column is None or hop.kind != "table"]
    groups: dict[Effect, list[Hop]] = {
        "changes" if change.change == "altered" else "may_break": first
    }
    if change.change == "removed":
        groups = {"breaks": sure, "may_break": [hop for hop in first if hop not in sure]}
    for effect, hops in groups.items():
        onward = steps.spread(_targets(hops, gone), lambda hop: hop.target not in gone)
        yield from ((effect, hop) for hop in (*hops, *onward) if hop.target not in (id, *gone))


def _targets(hops: Iterable[Hop], gone: set[str]) -> list[Node]:
    return [(hop.target, hop.target_column) for hop in hops if hop.target not in gone]


def _still(hop: Hop, head: GraphReader) -> bool:
    """Whether the changed code still asks for what is gone."""
    if not any(edge.source == hop.source for edge in head.edges_to([hop.target])):
        return False
    if hop.source_column is None or hop.kind == "table":
        return True
    column = hop.source_column.lower()
    edges = (e for e in head.column_edges_to([hop.target]) if e.source == hop.source)
    named = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)", re.I)
    return any(edge.source_column.lower() == column for edge in edges) or any(
        named.search(finding.message) for finding in head.findings([hop.target])
    )
