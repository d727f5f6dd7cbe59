"""Take a snapshot: check every table, record it, and copy those that cannot be rebuilt."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import hash_file
from lineal.graph.order import closure
from lineal.model.backups import BACKUP, Backup, Recorded, Snapshot
from lineal.model.errors import InputError, LinealError, QueryError
from lineal.model.recipes import CheckResult
from lineal.model.sightings import TableState
from lineal.model.stamps import now
from lineal.model.words import count, some
from lineal.plans.evidence import file_name
from lineal.recover.estate import Estate
from lineal.recover.gating import check_names, refuse_unknown
from lineal.recover.health import Health
from lineal.recover.scope import no_warehouse
from lineal.recover.snapshots.shelves import id_at
from lineal.warehouses.access import Readers
from lineal.warehouses.base import Connection
from lineal.warehouses.extents import ranges_of


def take_snapshot(
    estate: Estate,
    named: Collection[str],
    may_be_empty: Collection[str],
    skipped: Collection[str],
    say: Callable[[str], None],
) -> Snapshot:
    """Of the named assets and all that they are made from, or else of everything."""
    estate.load(estate.graph.assets())
    wanted = closure(named, estate.parents) if named else estate.assets.keys()
    ids = sorted(id for id in wanted if id in estate.states)
    if not ids:
        raise no_warehouse(estate, next(iter(named), None), "take a snapshot of")
    unseen = [id for id in ids if estate.states[id] is None and id not in estate.sightings]
    ids = [id for id in ids if id not in unseen]
    unseen = [id for id in unseen if not estate.is_elsewhere(id)]
    if not ids:
        hint = "Build the project, or check the warehouse's location."
        raise InputError("None of the tables exists, so there is nothing to record.", hint)
    if skipped:
        refuse_unknown(skipped, check_names(estate, ids))
    shelf = estate.library.shelf
    with shelf.staging() as staged, Readers(estate.root, estate.config) as readers:
        health = Health(estate, readers, may_be_empty, skipped, say)
        health.freeze(ids)
        time = now()
        say(f"Reading {count(len(ids), 'table')}")
        tables = {id: _record(estate, health.connection(id), id, staged, time) for id in ids}
        checks = health.check(ids)
        tables = {id: replace(t, checks=(*t.checks, *checks[id])) for id, t in tables.items()}
        snapshot = Snapshot(
            id_at(time),
            time,
            healthy=not any(table.failures for table in tables.values()),
            tables=tuple(tables.values()),
            warnings=tuple(_warnings(estate, tables, unseen)),
        )
        shelf.publish(snapshot, staged)
    return shelf.read(snapshot.id)


def _record(estate: Estate, db: Connection, id: str, staged: Path, time: str) -> Recorded:
    asset, warehouse, recipe = estate.assets[id], estate.warehouse(id), estate.recipe(id)
    assert warehouse is not None
    table, code = asset.ref.parts, recipe.fingerprint if recipe else ""
    record = Recorded(asset.name, warehouse.id, warehouse.key(table), code=code)
    if estate.presence(id) in ("missing", "broken"):
        return record
    needs_backup, file = _needs_backup(estate, id), None
    try:
        with db.tolerating():
            known = "view" if estate.is_view(id) else "table"
            kind, columns = db.kind(table) if needs_backup else known, db.columns(table)
            if needs_backup and kind == "table":
                file = staged / f"{file_name(id)}.parquet"
            rows, checksum = db.save(table, file) if file else db.measure(table, columns)
            backup = None
            if needs_backup and kind != "foreign table":
                name, shape = db.shape(table)
                ranges = ranges_of(db, table, columns) if recipe else {}
                backup = Backup(name, taken=time, shape=shape, snapshot=id_at(time), ranges=ranges)
    except QueryError as error:
        said = error.gist
        if file or not estate.is_view(id):
            hint = "No snapshot was made, and the earlier ones are as they were."
            raise LinealError(f"Cannot copy or read {asset.name}: {said}", hint) from None
        # It may need an extension or a function that only the project has.
        return replace(record, checks=(CheckResult("readable", "warned", said),))
    if backup and file:
        sha256 = hash_file(file)
        backup = replace(backup, location=file.name, sha256=sha256, rows=rows, checksum=checksum)
    # The checks must judge the rows that were copied, and not those seen a moment before.
    estate.states[id] = TableState(kind == "view", columns, rows > 0, rows=rows)
    checks = tuple(_doubts(estate, id, backup)) if backup else ()
    return replace(
        record, columns=columns, rows=rows, checksum=checksum, checks=checks, backup=backup
    )


def _doubts(estate: Estate, id: str, backup: Backup) -> Iterator[CheckResult]:
    if backup.shape and backup.shape.caveat:
        yield CheckResult(BACKUP, "warned", backup.shape.caveat)
    # Rows are also deleted on purpose, so this does not make it unhealthy.
    found, rows = estate.healthy(id), backup.rows or 0
    if found and found[1].backup and 0 < rows < (found[1].backup.rows or 0):
        said = f"it has {count(rows, 'row')}, and had {found[1].rows:,} in snapshot {found[0].id}"
        yield CheckResult(BACKUP, "warned", said)


def _needs_backup(estate: Estate, id: str) -> bool:
    """A table that is added to may hold rows that its inputs no longer have."""
    recipe, asset = estate.recipe(id), estate.assets[id]
    if recipe:
        return recipe.contents in ("incremental", "appended") and asset.history is not False
    return not estate.job(id)


def _warnings(estate: Estate, tables: dict[str, Recorded], unseen: list[str]) -> Iterator[str]:
    names = defaultdict(list)
    for id, table in tables.items():
        if table.backup and table.rows == 0 and not estate.assets[id].may_be_empty:
            names["Empty, and backed up as such"].append(table.asset)
    for id in (id for id in unseen if estate.should_exist(id) or not estate.assets[id].task):
        names["Never seen in the warehouse, and so not recorded"].append(estate.assets[id].name)
    yield from (f"{what}: {some(listed)}." for what, listed in names.items())
    yield from estate.library.warnings
    if estate.library.shelf.is_in_state and any(table.backup for table in tables.values()):
        yield (
            "The only backups lie in .lineal/, and would be lost with this folder. Keep them "
            'elsewhere: under [snapshots] in lineal.toml, set path = "FOLDER" or "s3://BUCKET".'
        )
