"""Find what nothing uses."""

from collections import defaultdict
from collections.abc import Iterator

from lineal.graph.order import closure, cycles, units
from lineal.migrate.needs import Needs
from lineal.model.kinds import (
    COMPUTE_KINDS,
    DATA_KINDS,
    files_run_by,
    is_file,
    is_machinery,
    is_runner,
)

ONLY_FOR_ORPHANS = "only orphans run it"


def orphans(needs: Needs) -> dict[str, str]:
    """Why each is one, by id. Jobs, pipelines, queries and dashboards are ends in themselves.

    What an orphan uses is no orphan: someone may run that one by hand.
    """
    found = dict(_unread(needs))
    running = _known_to_run(needs, found)
    cycle_of = cycles(needs.used)
    # Files that only run each other are run by nothing.
    called = {
        cycle
        for id, cycle in cycle_of.items()
        if id in running
        or not is_file(needs.assets[id])
        or any(cycle_of.get(user) != cycle for user in needs.users[id])
    }
    for id, asset in needs.assets.items():
        is_used = cycle_of[id] in called if id in cycle_of else bool(needs.users.get(id))
        if is_used or id in running or not is_machinery(asset):
            continue
        if is_file(asset):
            found[id] = "nothing runs or imports it"
        elif asset.kind in COMPUTE_KINDS:
            found[id] = "nothing uses it"
    return found


def only_for_orphans(needs: Needs, found: dict[str, str]) -> set[str]:
    """The files that would be orphans once those are gone."""
    files = {id: needs.users[id] for id in list(needs.users) if is_file(needs.assets[id])}
    running, idle = _known_to_run(needs, found), set(found)
    for unit in units(files):
        users = {user for id in unit for user in files[id]}.difference(unit)
        if users <= idle and running.isdisjoint(unit):
            idle.update(unit)
    return idle - found.keys()


def _unread(needs: Needs) -> Iterator[tuple[str, str]]:
    read = set(needs.users)
    read.update(e.source for e in needs.edges if e.kind == "feeds" and e.source != e.target)
    read.update(id for id, readers in needs.readers.items() if readers - needs.writers[id])
    # To read a folder is to read what is in it, and to read a part of it is to use it.
    read.update([a for pair in needs.nested for a, b in (pair, pair[::-1]) if b in read])
    scheduled = closure((id for id, a in needs.assets.items() if a.kind == "job"), needs.used)
    for id, asset in needs.assets.items():
        if asset.kind in DATA_KINDS and id not in read:
            if needs.readers[id]:
                yield id, "only the code that writes it reads it"
            elif not scheduled.isdisjoint(needs.writers[id]):
                yield id, "a job writes it, but nothing reads it"
            else:
                yield id, "nothing reads it"


def _known_to_run(needs: Needs, unread: dict[str, str]) -> set[str]:
    """Code that was seen to run, or that something outside the graph's edges is known to run."""
    assets = needs.assets
    seen = (e for e in needs.edges if e.basis != "code" and e.kind != "uses")
    running = {id for edge in seen for id in (edge.source, edge.target, edge.via) if id}
    commanded = {file for one in assets.values() if one.task for file in files_run_by(one.task)}
    running.update(id for id, a in assets.items() if a.origin.file in commanded and is_file(a))
    # Something outside Hop starts its workflows, and where there are none, its pipelines.
    workflows = [id for id, one in assets.items() if one.kind == "workflow"]
    running.update(workflows or (id for id, one in assets.items() if one.kind == "pipeline"))
    # Where no scheduler is known, a SQL file is its tables' definition, as a dbt model's file is.
    if not any(map(is_runner, assets.values())):
        made: dict[str, set[str]] = defaultdict(set)
        for id, writers in needs.writers.items():
            for writer in writers:
                made[writer].add(id)
        running.update(
            id
            for id, tables in made.items()
            if assets[id].kind == "sql_file" and not tables <= unread.keys()
        )
    return running
