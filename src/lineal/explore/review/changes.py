"""Compare two graphs of one project: which assets and columns are gone, or are made otherwise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lineal.model.assets import Asset, Column, ColumnEdge, Origin
from lineal.model.inquiries import Alteration, ChangeKind
from lineal.model.kinds import is_machinery
from lineal.model.names import DECLARED
from lineal.model.words import some
from lineal.store.graph import GraphReader

_ORDER = ("removed", "retyped", "altered", "added")


@dataclass(slots=True)
class _Made:
    """An asset, and how code makes it. Columns are by their names in lower case."""

    asset: Asset
    code: set[str]
    # Those under None decide which rows it has.
    edges: dict[str | None, list[ColumnEdge]] = field(default_factory=lambda: defaultdict(list))
    traced: set[str] = field(default_factory=set)

    @property
    def columns(self) -> dict[str, Column]:
        named = {key: Column(e[0].target_column or "") for key, e in self.edges.items() if key}
        return named | {column.name.lower(): column for column in self.asset.columns}

    @property
    def is_certain(self) -> bool:
        """Whether it has no column but those."""
        return self.asset.schema.complete or self.traced == {"columns"}


def changes_between(base: GraphReader, head: GraphReader) -> list[tuple[str, Alteration]]:
    """Each with its asset's id, the gravest first."""
    old, new = _made(base), _made(head)
    lost = {
        (id, key)
        for id in old.keys() & new.keys()
        for key in old[id].columns.keys() - new[id].columns.keys()
    }
    found: list[tuple[str, Alteration]] = []
    for id in old.keys() | new.keys():
        if id in old and id in new:
            found += ((id, change) for change in _between(old[id], new[id], lost))
        else:
            asset = (old.get(id) or new[id]).asset
            place = asset.origin.file, asset.origin.line
            change = Alteration(
                asset.name, None, "removed" if id in old else "added", None, None, *place
            )
            found.append((id, change))
    return sorted(found, key=lambda c: (_ORDER.index(c[1].change), c[1].asset, c[1].column or ""))


def _made(graph: GraphReader) -> dict[str, _Made]:
    edges = [edge for edge in graph.edges_from(None) if edge.kind in ("feeds", "writes")]
    targets = {edge.target for edge in edges}
    assets = {
        id: asset
        for id, asset in graph.assets().items()
        if not is_machinery(asset)
        and (id in targets or (asset.defined and asset.ref.namespace != DECLARED))
    }
    recipes = graph.recipes(assets)
    made = {id: _Made(a, {r.fingerprint for r in recipes.get(id, ())}) for id, a in assets.items()}
    for edge in edges:
        if edge.kind == "feeds" and edge.target in made:
            made[edge.target].traced.add(edge.traced)
    for one in graph.column_edges_to(made):
        made[one.target].edges[one.target_column and one.target_column.lower()].append(one)
    return made


def _between(old: _Made, new: _Made, lost: set[tuple[str, str]]) -> Iterator[Alteration]:
    """To lack an input that is `lost` is an effect of that, and no change of its own."""
    name, before, after, is_told = new.asset.name, old.columns, new.columns, False
    for key in (*before, *(key for key in after if key not in before), None):
        was, now = before.get(key or ""), after.get(key or "")
        olds, news = old.edges.get(key, []), new.edges.get(key, [])
        olds = [
            e
            for e in olds
            if (e.source, e.source_column.lower()) not in lost
            or set(map(_gist, news)) - set(map(_gist, olds))
        ]
        column = (now or was or Column("")).name or None
        origin = next((edge.origin for edge in news), new.asset.origin)
        if key and now is None:
            change = _change("removed", name, column, new.asset.origin) if new.is_certain else None
        elif key and was is None:
            change = _change("added", name, column, origin) if old.is_certain else None
        elif was and now and was.type and now.type and was.type.lower() != now.type.lower():
            change = _change("retyped", name, column, origin, was.type, now.type)
        elif set(map(_gist, olds)) != set(map(_gist, news)):
            change = _change("altered", name, column, origin, _only(olds, news), _only(news, olds))
        else:
            change = None
        if change:
            is_told = True
            yield change
    # A constant has no lineage, and nor has code that is known only by table.
    if not is_told and (
        old.code != new.code or (not new.is_certain and before.keys() != after.keys())
    ):
        yield _change("altered", name, None, new.asset.origin)


def _change(
    kind: ChangeKind, name: str, column: str | None, origin: Origin, *sides: str | None
) -> Alteration:
    before, after = sides or (None, None)
    return Alteration(name, column, kind, before, after, origin.file, origin.line)


def _gist(edge: ColumnEdge) -> tuple[str, ...]:
    """Layout is no change."""
    return edge.source, edge.source_column.lower(), edge.kind, "".join(edge.expression.split())


def _only(these: Iterable[ColumnEdge], those: Iterable[ColumnEdge]) -> str | None:
    theirs = set(map(_gist, those))
    own = [edge for edge in these if _gist(edge) not in theirs]
    written = {gist[-1] for gist in theirs}
    texts = (
        e.expression
        if e.expression and _gist(e)[-1] not in written
        else f"{e.source.rpartition('/')[2].rpartition('.')[2]}.{e.source_column}"
        for e in own
    )
    return some(list(dict.fromkeys(texts)), 3) or None
