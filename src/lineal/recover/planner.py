"""Compile a recovery plan: a step for each asset in scope, in waves."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import get_args

from lineal.graph.order import closure, units
from lineal.model.assets import RELATION_KINDS
from lineal.model.errors import InputError
from lineal.model.kinds import COMPUTE_KINDS
from lineal.model.names import fold
from lineal.model.plans import CHECK, RESTORE, Plan, Step
from lineal.model.recipes import Contents
from lineal.model.words import about, command, some
from lineal.recover.estate import Estate
from lineal.recover.expectations import Expectations
from lineal.recover.fingerprint import fingerprint
from lineal.recover.gating import add_gates
from lineal.recover.restoring import Restores
from lineal.recover.scope import scope_of
from lineal.recover.sites import Sites
from lineal.recover.steps import Steps
from lineal.warehouses.access import Readers
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.postgres.database import INSTALL
from lineal.warehouses.recipes import interleaved
from lineal.warehouses.writer import choose_engine


@dataclass(frozen=True, slots=True)
class Incident:
    """What a plan is for. Assets are given by their ids, and checks by their names."""

    damaged: Collection[str]
    may_be_empty: Collection[str] = ()
    skipped: Collection[str] = ()
    # History that stays as it is, whatever it may have recorded.
    kept: Collection[str] = ()
    findings: Mapping[str, str] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()


def compile_recovery(estate: Estate, incident: Incident) -> Plan:
    with Readers(estate.root, estate.config) as readers:
        return _Planner(estate, incident, Restores(estate, readers)).compile()


class _Planner:
    def __init__(self, estate: Estate, incident: Incident, restores: Restores) -> None:
        def is_rewound(id: str) -> bool:
            return id not in incident.kept and bool(restores.has_moved_on(id))

        self._estate, self._incident, self._restores = estate, incident, restores
        self._scope, self._sites = scope_of(estate, incident.damaged, is_rewound), Sites(estate)
        self._steps = Steps(estate, self._scope, self._sites, restores)
        for asset in (estate.assets[id] for id in incident.damaged):
            if asset.kind == "sql_file" or asset.id in estate.programs:
                impact = command(*about("impact", asset.name))
                hint = f"Name the tables that it builds; `{impact}` lists them."
                what = "compute" if asset.kind in COMPUTE_KINDS else "code"
                raise InputError(f"{asset.name} is {what}, and not something to recover.", hint)
        for id in incident.kept:
            if self._scope.roles.get(id) != "kept":
                message = f"{estate.graph.assets([id])[id].name} cannot be kept as it is."
                raise InputError(message, "--keep is for history downstream of the damage.")

    def compile(self) -> Plan:
        estate, scope, incident = self._estate, self._scope, self._incident
        # First, since a table that is only checked is looked at through a site that is in use.
        for id in sorted(scope.roles):
            if scope.roles[id] != "kept" and (recipe := estate.recipe(id)):
                self._sites.of_recipe(recipe)
        made = {id: self._steps.make(id) for id in sorted(scope.roles)}
        made = _tie_restores(made)
        steps: dict[str, Step] = {}
        level: dict[str, int] = {}
        for unit in units({id: step.parents for id, step in made.items()}):
            joined = self._as_one([made[id] for id in unit]) if unit[1:] else [made[unit[0]]]
            earlier = (level[p] for step in joined for p in step.parents if p not in unit)
            wave = max(earlier, default=0) + any(step.listed for step in joined)
            for step in joined:
                level[step.id] = wave
                finding = incident.findings.get(step.id, "")
                steps[step.id] = replace(step, wave=wave * step.listed, finding=finding)
        expected = Expectations(estate, scope, incident.may_be_empty)
        steps = add_gates(steps, estate, expected, self._sites, incident.skipped)
        used = {site for s in steps.values() for site in (s.site, *(g.site for g in s.gates))}
        sites = {id: site for id, site in self._sites.used.items() if id in used}
        strays = self._strays(steps)
        return Plan(
            kind="recover",
            all_steps=tuple(steps.values()),
            sites=sites,
            fingerprint=fingerprint(estate, steps.keys(), scope.affected),
            warnings=(
                *incident.doubts,
                *self._warnings(steps, strays),
                *self._site_warnings(steps, used),
            ),
            left_out=tuple(estate.graph.names(kinds=RELATION_KINDS, but={*steps, *strays})),
            also_missing=tuple(estate.missing_besides(steps.keys())),
        )

    def _as_one(self, cycle: list[Step]) -> list[Step]:
        """Tables that depend on each other are built together, by the first one's step."""
        by_id, action = {step.id: step for step in cycle}, cycle[0].action
        outside = tuple(sorted({p for step in cycle for p in step.parents} - by_id.keys()))
        names = some([step.asset or "" for step in cycle])
        if action not in ("sql", RESTORE) or any(
            step.action != action or not step.table or step.site != cycle[0].site for step in cycle
        ):
            why = f"it is in a cycle ({names})"
            bare = (
                replace(s, parents=outside, statements=(), node="", command="", backups=())
                for s in cycle
            )
            return [self._steps.manual(step, why) if step.listed else step for step in bare]
        # A foreign key makes a cycle of tables that still have an order. Other cycles do not.
        parts = units(_referred(by_id) if action == RESTORE else self._lineage(by_id))
        statements = interleaved([[by_id[id].statements for id in part] for part in parts])
        first, *rest = (by_id[id] for part in parts for id in part)
        verb = "restored" if action == RESTORE else "built"

        def noted(step: Step, note: str) -> str:
            return f"{note}; {step.note}" if action == RESTORE else note

        leader = replace(
            first,
            parents=outside,
            statements=tuple(statements),
            backups=tuple(backup for step in (first, *rest) for backup in step.backups),
            contents=max((step.contents for step in cycle), key=get_args(Contents).index),
            also=tuple(step.table for step in rest),
            note=noted(first, f"tied by a cycle or a foreign key, and {verb} as one: {names}"),
        )
        followers = (replace(s, action=CHECK, parents=(first.id,), statements=()) for s in rest)
        return [
            leader,
            *(replace(s, note=noted(s, f"{verb} with {first.asset}")) for s in followers),
        ]

    def _lineage(self, ids: Collection[str]) -> dict[str, list[str]]:
        return {id: self._estate.parents[id] for id in ids}

    def _strays(self, steps: Collection[str]) -> set[str]:
        """What follows from the damage, and stays out since it was never seen to exist."""
        estate, affected = self._estate, self._scope.affected
        strays = filter(estate.is_stray, estate.assets.keys() - steps)
        return {id for id in strays if not affected.isdisjoint(closure([id], estate.parents))}

    def _warnings(self, steps: dict[str, Step], strays: Collection[str]) -> Iterator[str]:
        estate = self._estate
        if strays:
            made = some(sorted(estate.assets[id].name for id in strays))
            yield f"Also downstream, but made by scripts that are not run: {made}."
        for step in steps.values():
            rows = [gate for gate in step.gates if gate.kind == "rows" and not gate.advisory]
            empty = estate.presence(step.id) in ("empty", "emptied")
            if step.role == "kept" and empty and rows and not rows[0].skip:
                yield (
                    f"{step.asset} is empty, so it will fail its check and block what needs it. If "
                    f"it is damaged, name it too. If empty is right: --allow-empty {step.asset}"
                )
            is_history = step.role == "kept" and step.id in self._scope.affected
            if is_history and self._restores.has_moved_on(step.id) is not False:
                yield (
                    f"{step.asset} is history, and is not rebuilt. Rows that it recorded while its "
                    "inputs were damaged stay in it."
                )
            if step.node and (script := estate.overwritten.get(step.id)):
                yield f"{script} also writes to {step.asset}. Only dbt's model is run."
            if (step.node or step.statements) and step.acts:
                others = (estate.programs.get(id) for id in estate.writers[step.id])
                if names := sorted(one.name for one in others if one):
                    yield f"{step.asset} is also written by {some(names)}, which is not run."
        files = {s.origin.file for step in steps.values() for s in step.statements}
        for finding in (one for one in estate.graph.findings() if not one.of_columns):
            if finding.asset in steps or (finding.asset is None and finding.origin.file in files):
                yield f"{finding.origin}: {finding.message}"
        yield from self._restores.warnings
        yield from estate.library.warnings
        named = estate.library.named
        if named and not next(one for one in estate.library.all() if one.id == named).healthy:
            yield f"Snapshot {named} failed its checks when it was taken."

    def _site_warnings(self, steps: dict[str, Step], used: Collection[str]) -> Iterator[str]:
        estate = self._estate
        sites = [site for id, site in sorted(self._sites.used.items()) if id in used]
        for site in (
            one for one in sites if one.action == "dbt" and "warehouse" not in one.settings
        ):
            place = site.settings["database"]
            yield (
                f"Only dbt can reach {place}. Its tests are the only checks there, a missing input "
                "shows only when dbt fails, and a full refresh is not checked for lost history."
                + (f" {INSTALL}" if place.startswith("postgres") else "")
            )
        written = {step.site for step in steps.values() if step.statements or step.backups}
        for id in sorted({self._sites.used[site].settings["warehouse"] for site in written}):
            warehouse = estate.warehouses.known[id]
            if not isinstance(warehouse, DuckDBFile):
                continue
            engine = choose_engine(warehouse, estate.root, estate.config)
            if engine.file_version:
                made, ours = (".".join(map(str, v)) for v in (engine.file_version, engine.version))
                yield (
                    f"DuckDB {made} made this database, and Lineal's {ours} will write to it. The "
                    "file stays readable, but an expression's type can differ between versions. To "
                    "use your own DuckDB, name its `python` under [warehouse] in lineal.toml."
                )


def _referred(steps: Mapping[str, Step]) -> dict[str, list[str]]:
    """For each of these restores, the others that its foreign keys or its view's query name."""
    by_name = {(s.site, fold(s.backups[0].table[-2:])): id for id, s in steps.items()}
    found: dict[str, list[str]] = {id: [] for id in steps}
    for id, step in steps.items():
        if shape := step.backups[0].shape:
            names = {(step.site, fold(name[-2:])) for name in shape.references}
            if step.is_view:
                words = set(re.findall(r"\w+", shape.create.lower()))
                names = {key for key in by_name if key[0] == step.site and key[1][-1] in words}
            found[id] = sorted({by_name[name] for name in names & by_name.keys()} - {id})
    return found


def _tie_restores(steps: dict[str, Step]) -> dict[str, Step]:
    """Tables that are tied by a foreign key hold together only if they are restored together."""
    referred = _referred({id: step for id, step in steps.items() if step.action == RESTORE})
    parents: dict[str, set[str]] = {}
    for id, others in referred.items():
        for other in others:
            parents.setdefault(id, set(steps[id].parents if steps[id].is_view else ())).add(other)
            if not steps[id].is_view:
                parents.setdefault(other, set()).add(id)
    return steps | {id: replace(steps[id], parents=tuple(sorted(p))) for id, p in parents.items()}
