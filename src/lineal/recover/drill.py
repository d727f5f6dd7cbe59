"""Rehearse a recovery: destroy its assets in a copy of the warehouse, and recover them there."""

import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from lineal.model.backups import differ
from lineal.model.errors import InputError, LinealError
from lineal.model.plans import MANUAL, NOT_REHEARSED, Gate, Plan, Step
from lineal.model.runs import Drill, Run, StepResult
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.recover.actions.place import Rehearsal
from lineal.recover.estate import Estate
from lineal.recover.planner import Incident, compile_recovery
from lineal.recover.scope import no_warehouse
from lineal.warehouses.access import connector_for
from lineal.warehouses.base import Warehouse
from lineal.warehouses.postgres.copies import drop_copy, make_copy
from lineal.warehouses.postgres.database import Postgres

_UNSAFE = "it is not declared safe to rehearse (rehearse = true)"


def compile_drill(estate: Estate, incident: Incident) -> Plan:
    """With no damaged asset, every table is destroyed."""
    named = incident.damaged
    estate.load(named or estate.graph.assets())
    damaged = set(named or (id for id, state in estate.states.items() if state))
    if estate.states and not damaged:
        raise InputError("None of the tables exists, so there is nothing to rehearse the loss of.")
    if not damaged:
        raise no_warehouse(estate, None, "rehearse the recovery of")
    estate.pretend_missing(damaged)
    plan = compile_recovery(estate, replace(incident, damaged=damaged))
    for site in plan.sites.values():
        if site.action == "dbt" and "warehouse" not in site.settings:
            message = (
                f"A drill needs a copy of {site.settings['database']}, which only dbt can reach."
            )
            raise InputError(message, "Drills work on a DuckDB file and on PostgreSQL.")
    steps = tuple(_rehearsed(step, estate) for step in plan.all_steps)
    used = {site for s in steps for site in (s.site, *(g.site for g in s.gates if not g.skip))}
    sites = {id: site for id, site in plan.sites.items() if id in used}
    return replace(plan, kind="drill", all_steps=steps, sites=sites)


def _rehearsed(step: Step, estate: Estate) -> Step:
    """What is not rehearsed is not destroyed either, and what follows it goes ahead."""
    section, recipe, why = estate.section(step.id), estate.recipe(step.id), ""
    is_python_model = step.node and recipe and (recipe.origin.file or "").endswith(".py")
    if step.acts and (estate.job(step.id) or is_python_model) and not step.backups:
        why = "" if section.rehearse else _UNSAFE
    elif step.acts and step.file:
        why = "it would write a real file"
    elif step.action == MANUAL and section.manual:
        why = f"a person does it ({section.manual})"
    elif step.action == MANUAL and not step.table:
        is_far = estate.assets[step.id].recorded or estate.is_elsewhere(step.id)
        why = "it is in another system" if is_far else ""
    if why:
        return replace(step, action=NOT_REHEARSED, note=why, site="", gates=(), confirm=False)

    def gate(one: Gate) -> Gate:
        is_unsafe = one.kind == "verify" and not section.rehearse
        return replace(one, skip=f"{NOT_REHEARSED}: {_UNSAFE}") if is_unsafe else one

    # A restore's note says what is lost, and a drill loses nothing.
    note = f"in a real recovery, {step.note}" if step.backups else step.note
    return replace(step, gates=tuple(map(gate, step.gates)), note=note)


class Stage:
    """The copies that one invocation of a drill works on. Each starts from new ones."""

    def __init__(self, plan: Plan, state: Path, say: Callable[[str], None]) -> None:
        self._plan, self._say = plan, say
        self._folder = state / "drill" / plan.id
        self._databases: list[tuple[Postgres, str]] = []
        self._before: dict[str, tuple[int, str]] = {}
        self._warnings: list[str] = []
        self._is_set = False

    def set(self, estate: Estate) -> Rehearsal:
        self._is_set = True
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True, mode=0o700)
        rehearsal = Rehearsal(self._folder.resolve(), {}, {})
        ids = {site.settings.get("warehouse") for site in self._plan.sites.values()}
        default = estate.warehouses.default
        for id, warehouse in estate.warehouses.known.items():
            if id in ids or (warehouse is default and None in ids):
                warehouse.ensure_readable()
                self._say(f"Copying {warehouse.label}")
                rehearsal.copies[id] = self._copy(warehouse)
                rehearsal.addresses[id] = self._destroy(estate, warehouse, rehearsal.copies[id])
        return rehearsal

    def close(self) -> None:
        # If it was never set, another process may be at work in the folder.
        if self._is_set:
            shutil.rmtree(self._folder, ignore_errors=True)
        for database, name in self._databases:
            with suppress(LinealError):  # The next drill of this plan drops it.
                drop_copy(database, name)

    def conclude(self, run: Run) -> tuple[Run, dict[str, str]]:
        # Nobody is going to do a manual step in a copy.
        steps = [replace(r, status="failed") if r.status == "waiting" else r for r in run.steps]
        planned = {step.id: step for step in self._plan.all_steps}
        skipped = {s.id: s.note for s in planned.values() if s.action == NOT_REHEARSED}
        steps = [
            replace(r, message=f"{NOT_REHEARSED}: {skipped[r.id]}")
            if r.done and r.id in skipped
            else r
            for r in steps
        ]
        unverified = {
            s.asset or s.id: "its `verify` command is not declared safe to rehearse"
            for s in planned.values()
            if any(gate.skip.startswith(NOT_REHEARSED) for gate in s.gates)
        }
        results = {result.id: result for result in (*run.kept, *steps)}
        path, seconds = _critical_path(self._plan, results)
        drill = Drill(
            unrecoverable={r.name: r.message for r in steps if not r.done},
            not_rehearsed={planned[id].asset or id: why for id, why in skipped.items()}
            | unverified,
            losses={r.name: loss for r in steps if (loss := self._loss(planned[r.id], r))},
            critical_path=path,
            seconds=seconds,
        )
        status = "failed" if drill.unrecoverable else run.status
        warnings = (*run.warnings, *self._warnings)
        return replace(run, status=status, steps=tuple(steps), drill=drill, warnings=warnings), {}

    def _copy(self, warehouse: Warehouse) -> str:
        if not isinstance(warehouse, Postgres):
            return str(self._folder.resolve())
        name = f"lineal_drill_{digest(str(self._folder), warehouse.id)[:12]}"
        self._databases.append((warehouse, name))
        make_copy(warehouse, name)
        return name

    def _destroy(self, estate: Estate, warehouse: Warehouse, copy: str) -> str:
        """Gives the copy's address."""
        steps = [step for step in self._plan.steps if self._warehouse_of(step) == warehouse.id]
        connector = connector_for(warehouse, estate.root, estate.config, copy=copy)
        with closing(connector), connector.connect() as db:
            for step in steps:
                with suppress(LinealError):
                    self._before |= {} if step.is_view else {step.id: db.measure(step.table)}
            doomed = [step.table for step in steps if step.role == "damaged"]
            self._warnings += db.destroy(doomed)
            return db.address()

    def _warehouse_of(self, step: Step) -> str | None:
        sites = (self._plan.sites[g.site] for g in step.gates if g.kind == "exists" and not g.skip)
        return next((site.settings["warehouse"] for site in sites), None)

    def _loss(self, step: Step, result: StepResult) -> str:
        if not result.done or result.rows is None or step.id not in self._before:
            return ""
        rows, checksum = self._before[step.id]
        if result.rows != rows:
            return f"it came back with {count(result.rows, 'row')}, and has {rows:,}"
        is_behind = step.backups and differ(checksum, result.checksum)
        return "it has changed since its backup" if is_behind else ""


def _critical_path(plan: Plan, results: dict[str, StepResult]) -> tuple[tuple[str, ...], float]:
    """The chain of steps that took longest: no number of jobs makes a recovery quicker."""
    total: dict[str, float] = {}
    slowest: dict[str, str | None] = {}
    for step in plan.all_steps:
        above = slowest[step.id] = max(step.parents, key=total.__getitem__, default=None)
        own = results[step.id].seconds if step.id in results else 0
        total[step.id] = own + (total[above] if above else 0)
    id = max(total, key=total.__getitem__, default=None)
    seconds, path = total[id] if id else 0, []
    while id:
        path += [results[id].name] if id in results else []
        id = slowest[id]
    return tuple(reversed(path)), round(seconds, 3)
