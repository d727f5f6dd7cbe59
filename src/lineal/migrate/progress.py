"""Say, from a mapping, what has moved, what is ready, and what is blocked by what."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from lineal.migrate.matching import Matched, is_table
from lineal.migrate.needs import Needs
from lineal.migrate.waves import Waves
from lineal.model.assets import Edge, Failure
from lineal.model.kinds import is_file
from lineal.model.migration import Migrant, Status, in_order

_NONE = frozenset[str]()


def with_progress(
    migrants: Sequence[Migrant], needs: Needs, waves: Waves, matched: Matched, outdated: Set[Edge]
) -> Iterator[Migrant]:
    """`outdated` are the edges that name a joined table as it used to be called."""
    blockers, renames = _blockers(needs, waves, matched), _renames(needs, matched, outdated)
    # The tables that each file names.
    named: dict[str, set[str]] = defaultdict(set)
    for side in (needs.readers, needs.writers):
        for id, files in side.items():
            for file in files if is_table(needs.assets[id]) else ():
                named[file].add(id)
    for one in migrants:
        failures = in_order((*one.failures, *renames.get(one.id, ())))
        blocking = blockers[waves.unit_of[one.id]]
        is_rewritten = is_file(needs.assets[one.id]) and named[one.id] and not failures
        status: Status = "blocked" if blocking else "ready"
        if matched.has_moved(one.id) or (is_rewritten and named[one.id] <= matched.arrived):
            status, blocking = "moved", _NONE
        move = matched.moves.get(one.id)
        yield replace(
            one,
            failures=() if matched.has_moved(one.id) else failures,
            status=status,
            moves_to=move.new if move else None,
            blocked_by=tuple(sorted({needs.assets[id].name for id in blocking})),
        )


def _blockers(needs: Needs, waves: Waves, matched: Matched) -> list[frozenset[str]]:
    """For each unit, the nearest tables before it that have not moved.

    A mapping tells nothing of code, or of a path that it leaves out, so those are looked through.
    """
    found: list[frozenset[str]] = []
    # What holds up those that need some code of the unit.
    beyond: list[frozenset[str]] = []

    def stays(id: str) -> bool:
        return (is_table(needs.assets[id]) or id in matched.moves) and not matched.has_moved(id)

    for at, unit in enumerate(waves.units):
        parents = {p for id in unit if not matched.has_moved(id) for p in waves.parents[id]}
        outside = [p for p in parents if waves.unit_of[p] != at and not matched.has_moved(p)]
        through = (beyond[waves.unit_of[p]] for p in outside if not stays(p))
        found.append(_NONE.union(filter(stays, outside), *through))
        beyond.append(frozenset(filter(stays, unit)) or found[at])
    return found


def _renames(needs: Needs, matched: Matched, outdated: Set[Edge]) -> dict[str, list[Failure]]:
    """For each asset, the places where it names a table that has moved by its old name."""
    places: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in (edge for edge in needs.edges if edge.basis == "code"):
        if edge.kind == "writes":
            places[edge.source, edge.target].append(edge)
        elif edge.kind == "reads" or (edge.kind == "feeds" and not edge.via):
            places[edge.target, edge.source].append(edge)
    found: dict[str, list[Failure]] = defaultdict(list)
    for (id, table), edges in places.items():
        if move := matched.moves.get(table):
            old = needs.assets[table].name
        elif move := matched.joined.get(table):
            old, edges = move.old, [edge for edge in edges if edge in outdated]
        if move is None or not move.is_done or matched.has_moved(id):
            continue
        # A caller has its files' edges too, but it is in those that the name stands.
        lent = {e.origin for file in needs.used.get(id, ()) for e in places.get((file, table), ())}
        message = f"{old} has moved. Name {move.new} instead."
        found[id] += (Failure("moved", message, e.origin) for e in edges if e.origin not in lent)
    return found
