"""Follow each change downstream, but not into code that the same change has brought in line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lineal.explore.columns import ColumnWalk, column_walk
from lineal.explore.diff.changes import Change
from lineal.explore.diff.overlay import Overlay
from lineal.explore.diff.sides import Sides
from lineal.explore.diff.texts import mentions
from lineal.files.folders import natural
from lineal.model.answers import Hop
from lineal.model.assets import Finding
from lineal.model.inquiries import Effect
from lineal.model.kinds import BOX_KINDS, DIAGRAM_KINDS, is_product
from lineal.model.mistakes import missing_column
from lineal.model.names import path_ref
from lineal.sql.scripts import is_numbered

EFFECTS: tuple[Effect, ...] = ("breaks", "may_break", "changes")


@dataclass(slots=True)
class Hit:
    """`because` and `columns` are those of an asset's worst effect."""

    effect: Effect = "changes"
    columns: set[str] = field(default_factory=set)
    because: set[str] = field(default_factory=set)


class Effects:
    """`hits` are by the base's ids."""

    def __init__(
        self, sides: Sides, changes: Sequence[Change], before: Overlay, after: Overlay
    ) -> None:
        self.hits: dict[str, Hit] = {}
        self.gone = {
            c.id for c in changes if c.alteration.change == "removed" and not c.alteration.column
        }
        self._sides, self._changes, self._before = sides, changes, before
        self._old, self._new = (column_walk(graph, downstream=True) for graph in (before, after))

    def follow(self, change: Change) -> None:
        id, alteration = change.id, change.alteration
        if alteration.change == "added" or not (id in self._sides.old or change.is_drop):
            return
        first = _first(self._old, id, alteration.column)
        if alteration.change in ("altered", "retyped"):
            effect: Effect = "changes" if alteration.change == "altered" else "may_break"
            self._spread(self._old, first, effect, {cause_of(change)}, id)
        elif alteration.column:
            self._without_column(change, alteration.column, first)
        else:
            self._without_table(change, first)

    def fail(self, mistake: Finding, effect: Effect = "breaks") -> None:
        """Code that cannot run gives no rows, so all that comes from it breaks too."""
        id, head = mistake.asset or "", self._sides.head
        hit, own = self.hits.get(id), self._sides.in_head(id)
        inputs = [edge.source for edge in head.graph.edges_to([own])]
        because = self.causes(mistake.message, [id, *map(self._sides.in_base, inputs)])
        if hit and hit.effect == "breaks":
            because = because or hit.because
        because = because or {head.assets[own].name}
        self._hit(id, effect, None, because)
        hops = _first(self._new, own, None)
        if head.assets[own].kind in DIAGRAM_KINDS | BOX_KINDS:  # It stops as a whole.
            edges = head.graph.edges_from([path_ref(mistake.origin.file or "").id, own])
            written = (edge for edge in edges if edge.kind == "writes")
            hops += (Hop(e.source, None, e.target, None, "table", "", e.origin) for e in written)
        self._spread(self._new, hops, effect, set(because), id)

    def causes(self, mistake: str, ids: Sequence[str]) -> set[str]:
        """The changes to these assets that may have led to a mistake."""
        column = missing_column(mistake)
        return {
            cause_of(change)
            for change in self._changes
            if change.id in ids and change.alteration.change in ("removed", "added")
            if (name := change.alteration.column) and column in (None, name.lower())
        }

    def _without_column(self, change: Change, column: str, first: list[Hop]) -> None:
        own, causes = self._sides.in_head(change.id), {cause_of(change)}
        asking = [hop for hop in first if self._before.is_outside(hop.target) or self._still(hop)]
        # Of a step that is known only by table, there is no telling whether it needs the column.
        sure = [hop for hop in asking if change.sure and hop.kind != "table"]
        self._spread(self._old, sure, "breaks", causes, change.id)
        doubtful = [hop for hop in asking if hop not in sure]
        self._spread(self._old, doubtful, "may_break", causes, change.id)
        written = self._sides.new[change.id].edges.get(column.lower(), ()) if change.sure else ()
        files = {edge.origin.file for edge in written}
        for edge in self._sides.head.graph.edges_to([own]) if files else ():
            if edge.kind == "writes" and edge.origin.file in files:
                self._hit(edge.source, "breaks", None, causes)
        named = (hop for hop in _first(self._new, own, column) if hop.kind != "table")
        fresh = [hop for hop in named if hop.expression != "*"]
        self._spread(self._new, fresh, "breaks" if change.sure else "may_break", causes, change.id)

    def _without_table(self, change: Change, first: list[Hop]) -> None:
        sides, causes = self._sides, {cause_of(change)}
        effect: Effect = "breaks" if change.sure else "may_break"
        outside = [hop for hop in first if self._before.is_outside(hop.target)]
        self._spread(self._old, outside, effect, causes, change.id)
        for name in sides.namesakes(change.id):
            hops = (hop for hop in _first(self._new, name, None) if not self._has_run(hop, change))
            self._spread(self._new, list(hops), effect, causes, change.id)
            is_unmade = not sides.head.assets[name].defined
            for edge in sides.head.graph.edges_to([name]) if is_unmade else ():
                if edge.kind == "writes":
                    self._hit(edge.source, "may_break", None, causes)
        # dbt brings an exposure's `ref` in line, and not the dashboard that it stands for.
        if change.alteration.change == "renamed":
            exposed = [hop for hop in first if self._is_exposure(hop.target)]
            self._spread(self._old, exposed, "may_break", causes, change.id)

    def _is_exposure(self, id: str) -> bool:
        asset = self._sides.base.assets.get(id)
        return bool(asset and asset.ref.namespace == "exposure")

    def _has_run(self, hop: Hop, drop: Change) -> bool:
        """Whether a migration copies from a table before it is dropped. A view goes on reading."""
        file, reader = drop.alteration.file or "", self._sides.head.assets.get(hop.target)
        if not drop.is_drop or not reader or reader.kind == "view":
            return False
        if hop.origin.file == file:
            return (hop.origin.line or 0) <= (drop.alteration.line or 0)
        other = hop.origin.file or ""
        return is_numbered(file) and is_numbered(other) and natural(other) < natural(file)

    def _still(self, hop: Hop) -> bool:
        """Whether the changed code still asks for a column that is gone."""
        head = self._sides.head.graph
        source, target = map(self._sides.in_head, (hop.source, hop.target))
        if not any(edge.source == source for edge in head.edges_to([target])):
            return False
        if hop.source_column is None or hop.kind == "table":
            return True
        # A report's layout names its fields, whatever its query now gives.
        reader = self._sides.head.assets[target]
        if is_product(reader) and reader.origin.file not in self._sides.files:
            return True
        column, file = hop.source_column.lower(), hop.origin.file or ""
        # Pipelines and notebooks pass over a column that does not arrive, and leave no finding.
        made = self._sides.new.get(hop.target)
        if made and file in made.files:
            is_kept = file not in self._sides.files or made.inputs.get(hop.source) == "table"
            if is_kept and mentions(self._sides.head, file, column):
                return True
        edges = (e for e in head.column_edges_to([target]) if e.source == source)
        named = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)", re.I)
        return any(edge.source_column.lower() == column for edge in edges) or any(
            named.search(finding.message) for finding in head.findings([target])
        )

    def _spread(
        self, walk: ColumnWalk, hops: list[Hop], effect: Effect, because: set[str], start: str
    ) -> None:
        nodes = [(hop.target, hop.target_column) for hop in hops if hop.target not in self.gone]
        for hop in (*hops, *walk.spread(nodes, lambda hop: hop.target not in self.gone)):
            id = self._sides.in_base(hop.target) if walk is self._new else hop.target
            if id != start and id not in self.gone:
                self._hit(id, effect, hop.target_column, because)

    def _hit(self, id: str, effect: Effect, column: str | None, because: Iterable[str]) -> None:
        hit = self.hits.setdefault(id, Hit(effect))
        if EFFECTS.index(effect) < EFFECTS.index(hit.effect):
            hit = self.hits[id] = Hit(effect)
        if effect == hit.effect:
            hit.because.update(because)
            hit.columns.update(filter(None, [column]))


def cause_of(change: Change) -> str:
    return ".".join(filter(None, (change.alteration.asset, change.alteration.column)))


def _first(walk: ColumnWalk, id: str, column: str | None) -> list[Hop]:
    return [hop for hop in walk.spread([(id, column)], lambda _: False) if hop.target != id]
