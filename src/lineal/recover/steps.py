"""Decide how one asset is brought back: rebuilt, restored, by a program, or by a person."""

from dataclasses import fields, replace
from functools import cached_property

from lineal.config import AssetSection, Config
from lineal.graph.order import closure
from lineal.model.assets import RELATION_KINDS
from lineal.model.backups import Backup
from lineal.model.errors import InputError
from lineal.model.kinds import files_run_by, is_catalogued, is_file
from lineal.model.plans import CHECK, MANUAL, NONE, RESTORE, Limits, Step
from lineal.model.recipes import Contents, Recipe
from lineal.model.secrets import masked_command, masked_url
from lineal.model.words import some
from lineal.recover.estate import Estate
from lineal.recover.restoring import Restores
from lineal.recover.scope import Scope
from lineal.recover.sites import Sites

# Damage that a look at the table shows.
_VISIBLE = ("missing", "emptied", "broken")


def _limits(section: AssetSection, config: Config) -> Limits:
    """An asset's own outrank those of `[recovery]`."""
    names = [one.name for one in fields(Limits)]
    pairs = ((name, getattr(one, name)) for one in (config.recovery, section) for name in names)
    return Limits(**{name: value for name, value in pairs if value is not None})


class Steps:
    def __init__(self, estate: Estate, scope: Scope, sites: Sites, restores: Restores) -> None:
        self._estate, self._scope, self._sites, self._restores = estate, scope, sites, restores

    def make(self, id: str) -> Step:
        estate, role = self._estate, self._scope.roles[id]
        asset, recipe, section = estate.assets[id], estate.recipe(id), estate.section(id)
        is_table = estate.is_table(id)
        step = Step(
            id=id,
            asset=asset.name,
            action=CHECK,
            role=role,
            parents=tuple(self._scope.parents[id]),
            needs=self._needs(id),
            owners=asset.owners,
            table=asset.ref.parts if is_table and self._sites.can_look_at(id) else (),
            is_view=asset.kind == "view" if recipe and role != "kept" else estate.is_view(id),
            file=estate.local_file(id),
            section=estate.headings.get(id, "") if section.verify or estate.job(id) else "",
            limits=_limits(section, estate.config),
        )
        if step.listed and self._is_restored(id):
            return self._restored(step)
        if step.listed and (job := estate.job(id)):
            return self._job(step, job, section)
        if step.listed and recipe and not section.manual:
            return self._built(step, recipe)
        step = replace(step, site=self._sites.of_table(id) if step.table else "")
        if not step.listed:
            return replace(step, note="history: never rebuilt" if asset.history else "")
        if role == "downstream" and not asset.task and (made := self._by_a_program(step)):
            return made
        if is_table or asset.task or asset.kind in ("path", *RELATION_KINDS):
            return self.manual(step, self._why_not(id))
        if section.verify:
            return replace(step, note=f"{asset.kind}: nothing to rebuild")
        return replace(step, action=NONE, note=f"{asset.kind}: nothing to rebuild or check")

    def manual(self, step: Step, why: str) -> Step:
        writers = self._estate.graph.assets(self._estate.writers[step.id]).values()
        jobs = some(sorted(one.name for one in writers))
        noun = "" if any(map(is_file, writers)) else "the job "
        usual = f"run {noun}{jobs} again" if jobs else "restore it from a backup or its origin"
        task = self._estate.assets[step.id].task or usual
        # If it is there and has rows, no check can tell that it has been put right.
        visible = self._estate.presence(step.id) in (*_VISIBLE, "empty")
        note = f"{why}: {task}" if why else task
        return replace(step, action=MANUAL, confirm=not (visible and step.table), note=note)

    def _by_a_program(self, step: Step) -> Step | None:
        """The step of what a notebook or a script writes, unless a person must be waited for."""
        estate = self._estate
        programs = [estate.programs[id] for id in estate.writers[step.id] if id in estate.programs]
        files = {one.origin.file for one in programs}
        makers = [
            id
            for id, run in self._commands.items()
            if run & files and step.id not in closure([id], self._scope.parents)
        ]
        if makers:
            return replace(
                step,
                action=CHECK if step.table else NONE,
                parents=tuple(sorted({*step.parents, *makers})),
                note=f"made with {some([estate.assets[id].name for id in makers])}",
            )
        if programs and estate.is_elsewhere(step.id) and step.id not in self._built_from:
            names = some(sorted(one.name for one in programs))
            note = f"outside the warehouse, and no step needs it: to renew it, run {names}"
            return replace(step, action=NONE, note=note)
        return None

    @cached_property
    def _commands(self) -> dict[str, set[str]]:
        """The files that each step of the plan may run."""
        listed = (id for id, role in sorted(self._scope.roles.items()) if role != "kept")
        sections = {id: self._estate.section(id) for id in listed if self._estate.job(id)}
        return {id: files_run_by(one.run or one.call or "") for id, one in sections.items()}

    @cached_property
    def _built_from(self) -> set[str]:
        """All that a step builds, and all that those need."""
        built = (id for id in self._scope.roles if self._estate.recipe(id) or self._estate.job(id))
        return closure(built, self._scope.parents)

    def _is_restored(self, id: str) -> bool:
        estate, section = self._estate, self._estate.section(id)
        recipe = estate.recipe(id)
        is_set_up = recipe and recipe.contents == "appended" and self._is_set_up(id)
        is_made = (recipe and not is_set_up) or estate.job(id)
        if section.restore and not estate.warehouse(id):
            name = estate.assets[id].name
            hint = "Name the warehouse under [warehouse], or bring it back with `run` or `manual`."
            raise InputError(
                f"{name} has a `restore`, but is no table that Lineal can reach.", hint
            )
        if self._scope.roles[id] == "downstream":
            # A backup of what follows from the damage would be out of date. History cannot be.
            is_own = estate.assets[id].history or is_set_up
            if is_made or not (is_own or estate.presence(id) in _VISIBLE):
                return False
        elif is_made and not section.restore:
            return False
        is_asked_for = section.restore or not section.manual or estate.library.is_chosen
        return bool(is_asked_for and self._restores.backup(id))

    def _is_set_up(self, id: str) -> bool:
        """Whether scripts give only the first rows of it, and of the tables that it refers to."""
        estate = self._estate
        family = closure([id], estate.parents)
        recipes = (estate.recipe(one) if one in estate.assets else None for one in family)
        return all(recipe and recipe.contents == "appended" for recipe in recipes) and all(
            (parent, one) in estate.foreign_keys for one in family for parent in estate.parents[one]
        )

    def _restored(self, step: Step) -> Step:
        backup = self._restores.backup(step.id)
        assert backup is not None
        note, state = self._restores.note(step.id), self._estate.states.get(step.id)
        if step.role == "downstream" and self._estate.presence(step.id) not in _VISIBLE:
            note = (
                "it is history, and may have recorded the bad rows (to leave it as it is: "
                f"--keep {step.asset}); {note}"
            )
        return replace(
            step,
            action=RESTORE,
            # Unlike a rebuild, it has no need of the tables that refer to it.
            parents=tuple(p for p in step.parents if (step.id, p) not in self._estate.foreign_keys),
            site=self._sites.of_restore(step.id),
            backups=(backup,),
            is_view=not backup.location,
            rows=state.rows if state else 0,
            note=note,
        )

    def _job(self, step: Step, action: str, section: AssetSection) -> Step:
        http = section.http
        command = masked_command(section.run or section.call or section.action or "")
        if http:
            command = f"{http.method.upper()} {masked_url(http.url)}"
            command += f", until {http.status} is {' or '.join(http.done)}" if http.status else ""
        site = self._sites.of_job(action, step.id)
        return replace(step, action=action, site=site, command=command)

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
        if not self._sites.can_look_at(step.id) and contents == "incremental":
            notes.append("its present rows are copied to a table beside it first")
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
            baseline=self._baseline(step.id) if contents in ("incremental", "appended") else None,
            code=recipe.fingerprint,
            note="; ".join(notes),
        )

    def _baseline(self, id: str) -> Backup | None:
        found, state = self._estate.healthy(id), self._estate.states.get(id)
        return found[1].backup if found and not (state and state.has_rows) else None

    def _why_not(self, id: str) -> str:
        estate = self._estate
        asset, recipes = estate.assets[id], estate.recipes.get(id, ())
        if estate.section(id).manual:
            return ""
        if is_catalogued(asset) and not self._sites.can_look_at(id):
            return "only DataHub knows of it"
        if asset.recorded and not estate.warehouse(id):
            return "only lineage events know of it"
        if estate.is_elsewhere(id) and estate.writers[id]:
            return "it has no recipe, and lies outside the warehouse"
        if asset.history:
            why = f"history is never rebuilt ({asset.note or 'lineal.toml says it is history'})"
        elif script := estate.overwritten.get(id):
            why = f"{script} also writes to it, from another source (scan a folder that holds both)"
        elif len(recipes) > 1:
            why = f"it is built in several ways ({some([str(r.origin) for r in recipes])})"
        else:
            why = f"it has no recipe ({asset.note})" if asset.note else "it has no recipe"
        if self._restores.backup(id):
            return f"{why}, and its backup would be out of date (name it to restore that)"
        return f"{why}, and {self._restores.why_none(id)}"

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
