"""Compile a recovery plan: a step for each asset in scope, in waves."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import get_args

from lineal.graph.order import units
from lineal.model.assets import RELATION_KINDS
from lineal.model.errors import InputError
from lineal.model.names import DECLARED
from lineal.model.plans import CHECK, MANUAL, NONE, Plan, Step
from lineal.model.recipes import Contents, Recipe
from lineal.model.words import some
from lineal.recover.estate import Estate
from lineal.recover.expectations import Expectations
from lineal.recover.fingerprint import fingerprint
from lineal.recover.gating import add_gates
from lineal.recover.scope import scope_of
from lineal.recover.sites import Sites
from lineal.warehouses.recipes import interleaved
from lineal.warehouses.writer import choose_engine


def compile_recovery(
    estate: Estate,
    damaged: Collection[str],
    may_be_empty: Collection[str] = (),
    skipped: Collection[str] = (),
) -> Plan:
    return _Planner(estate, damaged).compile(may_be_empty, skipped)


class _Planner:
    def __init__(self, estate: Estate, damaged: Collection[str]) -> None:
        self._estate, self._scope = estate, scope_of(estate, damaged)
        self._sites = Sites(estate)
        for asset in (estate.assets[id] for id in damaged):
            if asset.kind == "sql_file":
                hint = f"Name the tables that it builds; `lineal impact {asset.name}` lists them."
                raise InputError(f"{asset.name} is code, and not something to recover.", hint)

    def compile(self, may_be_empty: Collection[str], skipped: Collection[str]) -> Plan:
        estate, scope = self._estate, self._scope
        # First, since a table that is only checked is looked at through a site that is in use.
        for id in sorted(scope.roles):
            if scope.roles[id] != "kept" and (recipe := estate.recipe(id)):
                self._sites.of_recipe(recipe)
        steps: dict[str, Step] = {}
        level: dict[str, int] = {}
        for unit in units(scope.parents):
            made = [self._step(id) for id in unit]
            made = self._as_one(made) if len(made) > 1 else made
            earlier = (level[p] for step in made for p in step.parents if p not in unit)
            wave = max(earlier, default=0) + any(step.listed for step in made)
            for step in made:
                level[step.id] = wave
                steps[step.id] = replace(step, wave=wave * step.listed)
        expected = Expectations(estate, scope, may_be_empty)
        steps = add_gates(steps, estate, expected, self._sites, skipped)
        listed = {id for id, step in steps.items() if step.listed}
        checked = {step.site for step in steps.values()} | {
            gate.site for step in steps.values() for gate in step.gates
        }
        return Plan(
            kind="recover",
            all_steps=tuple(steps.values()),
            sites={id: site for id, site in self._sites.used.items() if id in checked},
            fingerprint=fingerprint(estate, steps.keys(), scope.affected),
            warnings=tuple(self._warnings(steps, listed)),
            left_out=tuple(estate.graph.names(kinds=RELATION_KINDS, but=steps.keys())),
            also_missing=tuple(estate.missing_besides(steps.keys())),
        )

    def _step(self, id: str) -> Step:
        estate, role = self._estate, self._scope.roles[id]
        asset, recipe = estate.assets[id], estate.recipe(id)
        # What only lineal.toml knows of, and the warehouse never had, need not be a table at all.
        unseen = asset.ref.namespace == DECLARED and id not in estate.sightings
        is_table = (
            asset.kind in RELATION_KINDS and not asset.external and not (unseen and asset.task)
        )
        step = Step(
            id=id,
            asset=asset.name,
            action=CHECK,
            role=role,
            parents=tuple(self._scope.parents[id]),
            needs=self._needs(id),
            owners=asset.owners,
            table=asset.ref.parts if is_table else (),
            is_view=asset.kind == "view" if recipe and role != "kept" else estate.is_view(id),
            file=estate.local_file(id),
        )
        if recipe and step.listed:
            return self._built(step, recipe)
        step = replace(step, site=self._sites.of_table(id) if is_table else "")
        if not step.listed:
            return replace(step, note="history: never rebuilt" if asset.history else "")
        if is_table or asset.task or asset.kind in ("path", *RELATION_KINDS):
            return self._manual(step, self._why_not(id))
        return replace(step, action=NONE, note=f"{asset.kind}: nothing to rebuild or check")

    def _built(self, step: Step, recipe: Recipe) -> Step:
        asset, site = self._estate.assets[step.id], self._sites.of_recipe(recipe)
        contents: Contents = recipe.contents
        if asset.history is False and contents in ("incremental", "appended"):
            contents = "loaded"
        state, notes = self._estate.states.get(step.id), []
        # A seed is otherwise truncated and loaded, which keeps a damaged schema.
        refresh = bool(recipe.node) and recipe.contents != "derived"
        if refresh and recipe.contents == "incremental":
            notes.append("full refresh")
        if state and state.has_rows and not state.is_view and contents != "derived":
            notes.append("its present rows are set aside first")
        return replace(
            step,
            action=recipe.action,
            site=site,
            statements=recipe.statements,
            dialect=recipe.dialect,
            node=recipe.node,
            full_refresh=refresh,
            command=self._sites.command(recipe, full_refresh=refresh) if recipe.node else "",
            contents=contents,
            code=recipe.fingerprint,
            note="; ".join(notes),
        )

    def _manual(self, step: Step, why: str) -> Step:
        task = self._estate.assets[step.id].task or "restore it from a backup or its origin"
        # If it is there and has rows, no check can tell that it has been put right.
        visible = self._estate.condition(step.id) in ("missing", "emptied", "empty", "broken")
        note = f"{why}: {task}" if why else task
        return replace(step, action=MANUAL, confirm=not (visible and step.table), note=note)

    def _why_not(self, id: str) -> str:
        asset, recipes = self._estate.assets[id], self._estate.recipes.get(id, ())
        if asset.history:
            return f"history is never rebuilt ({asset.note or 'lineal.toml says it is history'})"
        if script := self._estate.overwritten.get(id):
            return (
                f"{script} also writes to it, from another source (scan a folder that holds both)"
            )
        if len(recipes) > 1:
            return f"it is built in several ways ({some([str(r.origin) for r in recipes])})"
        if asset.note:
            return f"it has no recipe ({asset.note})"
        return "" if asset.task else "it has no recipe"

    def _needs(self, id: str) -> tuple[str, ...]:
        """The assets that it reads, looking through ephemeral models."""
        estate, found, seen = self._estate, set[str](), {id}
        todo = list(estate.parents[id])
        while todo:
            if (parent := todo.pop()) not in seen:
                seen.add(parent)
                if parent not in estate.assets:
                    estate.load([parent], survey=False)
                if estate.is_inline(parent):
                    todo += estate.parents[parent]
                else:
                    found.add(estate.assets[parent].name)
        return tuple(sorted(found))

    def _as_one(self, cycle: list[Step]) -> list[Step]:
        """Tables that depend on each other are built together, by the first one's step."""
        ids = {step.id for step in cycle}
        outside = tuple(sorted({p for step in cycle for p in step.parents} - ids))
        names = some([step.asset or "" for step in cycle])
        if any(
            step.action != "sql" or not step.table or step.site != cycle[0].site for step in cycle
        ):
            why = f"it is in a cycle ({names})"
            bare = (replace(s, parents=outside, statements=(), node="", command="") for s in cycle)
            return [self._manual(step, why) if step.listed else step for step in bare]
        # A foreign key makes a cycle of tables that still have an order. Other cycles do not.
        by_id = {step.id: step for step in cycle}
        parts = units({id: self._estate.parents[id] for id in by_id})
        statements = interleaved([[by_id[id].statements for id in part] for part in parts])
        first, *rest = (by_id[id] for part in parts for id in part)
        leader = replace(
            first,
            parents=outside,
            statements=tuple(statements),
            contents=max((step.contents for step in cycle), key=get_args(Contents).index),
            also=tuple(step.table for step in rest),
            note=f"tied by a cycle or a foreign key, and built as one: {names}",
        )
        note = f"built with {first.asset}"
        return [
            leader,
            *(
                replace(s, action=CHECK, parents=(first.id,), statements=(), note=note)
                for s in rest
            ),
        ]

    def _warnings(self, steps: dict[str, Step], listed: set[str]) -> Iterator[str]:
        estate = self._estate
        for step in steps.values():
            rows = [gate for gate in step.gates if gate.kind == "rows" and not gate.advisory]
            empty = estate.condition(step.id) in ("empty", "emptied")
            if step.role == "kept" and empty and rows and not rows[0].skip:
                yield (
                    f"{step.asset} is empty, so it will fail its check and block what needs it. If "
                    f"it is damaged, name it too. If empty is right: --allow-empty {step.asset}"
                )
            if step.role == "kept" and step.id in self._scope.affected:
                yield (
                    f"{step.asset} is history, and is not rebuilt. Rows that it recorded while its "
                    "inputs were damaged stay in it."
                )
            if step.node and (script := estate.overwritten.get(step.id)):
                yield f"{script} also writes to {step.asset}. Only dbt's model is run."
        files = {s.origin.file for id in listed for s in steps[id].statements}
        for finding in (one for one in estate.graph.findings() if not one.of_columns):
            if finding.asset in steps or (finding.asset is None and finding.origin.file in files):
                yield f"{finding.origin}: {finding.message}"
        for site in {step.site for step in steps.values() if step.statements}:
            engine = choose_engine(estate.warehouses.known[site], estate.root, estate.config)
            if engine.file_version:
                made, ours = (".".join(map(str, v)) for v in (engine.file_version, engine.version))
                yield (
                    f"DuckDB {made} made this database, and Lineal's {ours} will write to it. The "
                    "file stays readable, but an expression's type can differ between versions. To "
                    "use your own DuckDB, name its `python` under [warehouse] in lineal.toml."
                )
