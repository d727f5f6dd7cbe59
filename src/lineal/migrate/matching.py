"""Find the assets that a mapping's rows are about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lineal.graph.naming import storage_named
from lineal.migrate.mapping import Move, parts_of
from lineal.model.assets import RELATION_KINDS, Asset
from lineal.model.errors import InputError
from lineal.model.migration import Unmatched
from lineal.model.names import Name, Ref, fold, is_tail
from lineal.model.words import some

_METASTORE = ("hive_metastore", "spark_catalog")
# Every workspace with Unity Catalog has these.
_BUILT_IN = frozenset({"system", "samples"})


@dataclass(slots=True)
class Matched:
    """`moves` is by the id of the old asset. Those in `arrived` have a new name already.

    A scan joins `sales.orders` to `main.sales.orders` if nothing says that they differ. `joined`
    has the moves of which only the new name is an asset, by its id.
    """

    moves: dict[str, Move] = field(default_factory=dict)
    joined: dict[str, Move] = field(default_factory=dict)
    arrived: set[str] = field(default_factory=set)
    unmatched: list[Unmatched] = field(default_factory=list)

    def has_moved(self, id: str) -> bool:
        return self.moves[id].is_done if id in self.moves else id in self.arrived

    @property
    def old_spellings(self) -> set[str]:
        """The ids that code gives the `joined` tables where it leaves out the catalog."""
        return {Ref("", _typed(move.old)).id for move in self.joined.values()}


def is_table(asset: Asset) -> bool:
    return (asset.kind or "table") in RELATION_KINDS


def match(moves: Sequence[Move], assets: Mapping[str, Asset], shown: str) -> Matched:
    _refuse_contradictions(moves, shown)
    keys = {id: _key(asset.ref.parts) for id, asset in assets.items() if is_table(asset)}
    by_leaf: dict[str, list[str]] = defaultdict(list)
    for id in sorted(keys):
        by_leaf[keys[id][-1]].append(id)
    olds, news = {_typed(m.old) for m in moves}, {_typed(m.new) for m in moves if m.new}

    def called(name: str) -> list[str]:
        if "/" in name:
            return [id for id in (storage_named(name).id,) if id in assets]
        return [id for id in by_leaf.get(_typed(name)[-1], ()) if keys[id] == _typed(name)]

    def loosely(name: str) -> list[str]:
        """Those that are qualified more or less than the name, and that no other row claims."""
        parts = fold(parts_of(name))
        free = (id for id in by_leaf.get(parts[-1], ()) if keys[id] not in olds | news)
        return [id for id in free if is_tail(parts, keys[id]) or is_tail(keys[id], parts)]

    found = Matched()
    for move in moves:
        exact, new = called(move.old), called(move.new) if move.new else []
        near = [] if exact or "/" in move.old else loosely(move.old)
        found.arrived.update(new if move.is_done else ())
        if exact or len(near) == 1:
            found.moves |= dict.fromkeys(exact or near, move)
        elif near:
            why = f"it could be any of {some([assets[id].name for id in near])}"
            found.unmatched.append(Unmatched(move.line, move.old, move.new, why))
        elif not new:
            found.unmatched.append(
                Unmatched(move.line, move.old, move.new, "no asset has its name")
            )
        else:
            (found.joined if move.is_done else found.moves).update(dict.fromkeys(new, move))
    catalogs = {key[0] for key in news if key[2:]} - {key[0] for key in olds if key[2:]}
    found.arrived.update(
        id
        for id, key in keys.items()
        if key[2:] and key[0] in catalogs | _BUILT_IN and id not in found.moves
    )
    return found


def _refuse_contradictions(moves: Sequence[Move], shown: str) -> None:
    first: dict[Name, Move] = {}
    for move in moves:
        other = first.setdefault(_typed(move.old), move)
        if (_typed(other.new or ""), other.is_done) != (_typed(move.new or ""), move.is_done):
            message = f"{shown} says different things of {move.old}, on lines {other.line} and "
            raise InputError(f"{message}{move.line}.", "Keep one row for each table.")


def _typed(name: str) -> Name:
    return (name,) if "/" in name else _key(parts_of(name))


def _key(name: Name) -> Name:
    """One spelling for a table of the Hive metastore, however fully it was named."""
    parts = fold(name)
    if parts[2:] and parts[0] in _METASTORE:
        return parts[1:]
    return parts if parts[1:] else ("default", *parts)
