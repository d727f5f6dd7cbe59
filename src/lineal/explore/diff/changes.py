"""Compare two drafts of one project: which assets and columns are gone, or are made otherwise."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineal.explore.diff import texts
from lineal.explore.diff.faults import Faults
from lineal.explore.diff.sides import Sides
from lineal.graph.walk import downstream
from lineal.model.assets import ColumnEdge, Origin
from lineal.model.inquiries import Alteration, ChangeKind
from lineal.model.kinds import is_defined, is_machinery, own_file
from lineal.model.words import some
from lineal.sql.essence import Essence, words_of
from lineal.sql.scripts import is_numbered

_ORDER = ("removed", "renamed", "retyped", "altered", "added")


class Change(NamedTuple):
    """`id` is the base's. A removal is not `sure` where the column or table may yet be there."""

    id: str
    alteration: Alteration
    sure: bool = True
    # A statement removes it, at some point in a run.
    is_drop: bool = False


def changes_between(sides: Sides, faults: Faults) -> list[Change]:
    """The gravest first."""
    old, new = sides.old, sides.new
    both = {
        id
        for id in old.keys() & new.keys()
        if is_defined(new[id].asset) or not is_defined(old[id].asset)
    }
    unknown, comparison = _unknown(sides, faults), _Comparison(sides, both, faults)
    found = list(_dropped(sides, faults))
    for id in (old.keys() | new.keys()) - unknown - {change.id for change in found}:
        if id in both:
            found += comparison.of(id)
        else:
            asset = (old.get(id) or new[id]).asset
            kind: ChangeKind = "removed" if id in old else "added"
            found.append(Change(id, _alteration(kind, asset.name, None, asset.origin)))
    found += _programs(sides, faults)
    return sorted(found, key=lambda c: (_ORDER.index(c[1].change), c[1].asset, c[1].column or ""))


class _Comparison:
    def __init__(self, sides: Sides, ids: set[str], faults: Faults) -> None:
        self._sides, self._broken = sides, {one.asset for one in faults.mistakes}
        self._lost = _lost(sides, ids)

    def of(self, id: str) -> Iterator[Change]:
        sides = self._sides
        old, new = sides.old[id], sides.new[id]
        name, origin = new.asset.name, new.asset.origin
        if id in sides.moved and old.asset.kind != "ephemeral":
            after = "an ephemeral model" if new.asset.kind == "ephemeral" else name
            yield Change(id, _alteration("renamed", old.asset.name, None, origin, None, after))
        was = now = Essence()
        if sides.base.sql(id) != sides.head.sql(new.asset.id):
            was, now = sides.base.essence(id), sides.head.essence(new.asset.id)
        columns = list(self._columns(id, was, now))
        yield from columns
        is_rewritten = texts.differ(sides, old.files, new.files)
        if is_rewritten and not new.is_certain:
            told = {(change.alteration.column or "").lower() for change in columns}
            for column in texts.vanished_columns(sides, id) - told:
                yield Change(id, _alteration("removed", name, column, origin), sure=False)
        # A value that is no listed column may be one that a `*` passes on.
        unlisted = (was.values.keys() & now.values.keys()) - now.used - new.columns.keys()
        is_other = (
            is_rewritten
            or was.rows != now.rows
            or any(was.values[key] != now.values[key] for key in unlisted)
            or {r.fingerprint for r in old.recipes} != {r.fingerprint for r in new.recipes}
        )
        if rows := self._altered(id, None, None, is_other):
            yield rows

    def _columns(self, id: str, was: Essence, now: Essence) -> Iterator[Change]:
        old, new = self._sides.old[id], self._sides.new[id]
        name, before, after = new.asset.name, old.columns, new.columns
        for key, column in (before | after).items():
            origin = next((edge.origin for edge in new.edges.get(key, ())), new.asset.origin)
            is_computed = key in was.values, key in now.values
            # Where there may be others, a column can be listed only because YAML describes it.
            is_undone = not new.is_certain and is_computed == (True, False) and key not in new.edges
            if (id, key) in self._lost or is_undone:
                removal = _alteration("removed", name, column.name, new.asset.origin)
                yield Change(id, removal, new.is_certain)
            elif key not in before:
                is_new = old.is_certain or key in new.edges or is_computed == (False, True)
                # A `*` adds nothing to what it has broken.
                if is_new and (now.rows or id not in self._broken):
                    yield Change(id, _alteration("added", name, column.name, origin))
            elif key in after:
                types = before[key].type or "", column.type or ""
                if all(types) and types[0].lower() != types[1].lower():
                    yield Change(id, _alteration("retyped", name, column.name, origin, *types))
                elif change := self._altered(
                    id, key, column.name, was.values.get(key) != now.values.get(key)
                ):
                    yield change

    def _altered(
        self, id: str, key: str | None, column: str | None, is_other: bool
    ) -> Change | None:
        """To lack an input that is lost, or no longer traced, is no change of its own."""
        old, new = self._sides.old[id], self._sides.new[id]
        olds, news = old.edges.get(key, []), new.edges.get(key, [])
        origin = next((edge.origin for edge in news), new.asset.origin)
        if id in self._broken:  # Its lineage stops at the mistake.
            olds = news = []
        # SQL's own text has been compared, and more closely than an edge's excerpt of it can be.
        gist = _ends if old.recipes and new.recipes and not new.files else _gist
        if not set(map(gist, news)) - set(map(gist, olds)):
            blurred = {source for source, traced in new.inputs.items() if traced == "table"}
            blurred -= {source for source, traced in old.inputs.items() if traced == "table"}
            olds, news = (
                [e for e in edges if e.source not in blurred and _ends(e)[:2] not in self._lost]
                for edges in (olds, news)
            )
        if not is_other and set(map(gist, olds)) == set(map(gist, news)):
            return None
        sides = _only(olds, news), _only(news, olds)
        return Change(id, _alteration("altered", new.asset.name, column, origin, *sides))


def _lost(sides: Sides, ids: set[str]) -> set[tuple[str, str]]:
    """The columns that are gone. One that a `*` may still pass on is only if its source is."""
    lost, passed = set(), dict[tuple[str, str], set[tuple[str, str]]]()
    for id in ids:
        old, new = sides.old[id], sides.new[id]
        starred = {source for source, traced in new.inputs.items() if traced == "star"}
        for key in old.columns.keys() - new.columns.keys():
            ends = {(edge.source, edge.source_column.lower()) for edge in old.edges.get(key, ())}
            if new.is_certain:
                lost.add((id, key))
            elif ends and ends <= {(source, key) for source in starred}:
                passed[id, key] = ends
            elif ends and starred:
                lost.add((id, key))
    while more := {column for column, ends in passed.items() if ends <= lost} - lost:
        lost |= more
    return lost


def _unknown(sides: Sides, faults: Faults) -> set[str]:
    """What comes from code that could not be read only seems to have changed."""
    files, graph = {one.origin.file for one in faults.unread}, sides.base.graph
    starts = {one.asset for one in faults.unread if one.asset}
    starts.update(sides.base.nodes.values() if faults.uncompiled else ())
    for id, old in sides.old.items():
        behind = {old.asset.origin.file, *old.files}
        behind |= {one.origin.file for recipe in old.recipes for one in recipe.statements}
        new = sides.new.get(id)
        if behind & files and (
            new is None
            or old.files
            or len(sides.head.sql(new.asset.id)) < len(sides.base.sql(id))
            or not new.inputs.keys() >= old.inputs.keys()
            or (old.is_certain and not new.is_certain)
        ):
            starts.add(id)
    return {*starts, *downstream(starts, graph.edges_from).depth}


def _dropped(sides: Sides, faults: Faults) -> Iterator[Change]:
    """Only a numbered file is known to run after the one that makes the table."""
    for one in faults.drops:
        id = one.asset or ""
        alteration = _alteration("removed", sides.base.assets[id].name, None, one.origin)
        yield Change(id, alteration, is_numbered(one.origin.file or ""), is_drop=True)


def _programs(sides: Sides, faults: Faults) -> Iterator[Change]:
    """Changed code that makes no asset, such as a query or a job, stands for itself."""
    told = {file for made in (*sides.old.values(), *sides.new.values()) for file in made.files}
    told.update(one.origin.file or "" for one in faults.unread)
    base, head = (
        {own_file(one): one for one in side.assets.values() if is_machinery(one)}
        for side in (sides.base, sides.head)
    )
    for file in sorted(sides.files - told):
        old, new = base.get(file), head.get(file)
        if not (asset := new or old):
            continue
        if file in sides.base.scripts or file in sides.head.scripts:
            is_other = old and new and sides.base.essence(old.id) != sides.head.essence(new.id)
        else:
            is_other = texts.differ(sides, [file], [file])
        if is_other:
            kind: ChangeKind = "altered" if old and new else "added" if new else "removed"
            yield Change(asset.id, _alteration(kind, file, None, Origin(file)))


def _alteration(
    kind: ChangeKind, name: str, column: str | None, origin: Origin, *sides: str | None
) -> Alteration:
    before, after = sides or (None, None)
    return Alteration(name, column, kind, before, after, origin.file, origin.line)


def _ends(edge: ColumnEdge) -> tuple[str, ...]:
    return edge.source, edge.source_column.lower(), edge.kind


def _gist(edge: ColumnEdge) -> tuple[str, ...]:
    return *_ends(edge), words_of(edge.expression)


def _only(these: Iterable[ColumnEdge], those: Iterable[ColumnEdge]) -> str | None:
    theirs = set(map(_gist, those))
    own = [edge for edge in these if _gist(edge) not in theirs]
    written = {gist[-1] for gist in theirs}
    shown = (
        e.expression
        if e.expression and _gist(e)[-1] not in written
        else f"{e.source.rpartition('/')[2].rpartition('.')[2]}.{e.source_column}"
        for e in own
    )
    return some(list(dict.fromkeys(shown)), 3) or None
