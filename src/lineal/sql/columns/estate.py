"""Resolve scripts, each statement after those that give its inputs their columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lineal.model.assets import Schema
from lineal.model.names import Name, fold
from lineal.sql import SURPRISES
from lineal.sql.columns.flows import Relation
from lineal.sql.columns.inputs import UNKNOWN, Inputs, Outside, State
from lineal.sql.columns.links import Links
from lineal.sql.columns.renames import follow_renames
from lineal.sql.columns.steps import NOT_FOLLOWED, StepResolver
from lineal.sql.columns.versions import Version, Versions
from lineal.sql.definitions import Definitions
from lineal.sql.outline.parts import Function
from lineal.sql.scripts import Script
from lineal.sql.steps import Step

# The columns that a script leaves each of its tables with, and whether it creates that table.
Shapes = dict[Name, tuple[Schema, bool]]


@dataclass(slots=True)
class Resolution:
    # For each of the script's steps.
    links: list[Links]
    shapes: Shapes


@dataclass(slots=True, eq=False)
class _Task:
    script: Script
    step: Step
    # The script's own latest step on each table, where there is one.
    earlier: "dict[Name, _Task]"
    functions: dict[str, Function]
    state: State | None = None
    links: Links = field(default_factory=Links)


_Shape = _Task | Schema


class Estate:
    """`order` is a key by which files are in the order in which they would run."""

    def __init__(
        self, outside: Outside, order: Callable[[str], Any], definitions: Definitions | None = None
    ) -> None:
        self._definitions = definitions or Definitions()
        self._outside, self._versions = outside, Versions[_Shape](order)

    def declare(self, file: str, shapes: Shapes) -> None:
        """Take what an earlier `resolve` found."""
        for name, (schema, creates) in shapes.items():
            self._versions.add(Version(name, file, creates, schema))

    def resolve(self, scripts: Sequence[Script]) -> list[Resolution]:
        """Whatever they read must have been declared or resolved, or be among them."""
        if any(script.search for script in scripts):
            made = {
                fold(s.target) for script in scripts for s in script.steps if s.verb == "create"
            }
            for script in scripts:
                script.settle(lambda name: fold(name) in made or self._is_known(name))
        plans = [self._plan(script) for script in scripts]
        for tasks, _ in plans:
            for task in tasks:
                self._run(task)
        return [_resolution(tasks, versions) for tasks, versions in plans]

    def schema(self, name: Name) -> Schema:
        """The columns that the scripts leave a table with."""
        shape = self._versions.pick(self._versions.named(name), "")
        return _schema(shape) if shape is not None else UNKNOWN

    def _is_known(self, name: Name) -> bool:
        return bool(self._versions.named(name) or self._outside.table(name).names)

    def _plan(self, script: Script) -> tuple[list[_Task], list[Version[_Shape]]]:
        tasks, latest, versions = [], dict[Name, _Task](), dict[Name, Version[_Shape]]()
        for step in script.steps:
            step, functions = self._with_functions(step, script.file)
            key, names = fold(step.target), (*step.names.values(), step.target)
            earlier = {name: latest[fold(name)] for name in names if fold(name) in latest}
            task = _Task(script, step, earlier, functions)
            tasks.append(task)
            is_idle = step.verb == "create" and step.conditional and key in versions
            if step.verb == "drop":
                latest.pop(key, None)
            elif step.passes or (step.shapes and not is_idle):
                latest[key] = task
            if step.shapes and latest.get(key) is task:
                creates = step.verb == "create" or (key in versions and versions[key].creates)
                versions[key] = Version(key, script.file, creates, task)
        for version in versions.values():
            self._versions.add(version)
        return tasks, list(versions.values())

    def _with_functions(self, step: Step, file: str) -> tuple[Step, dict[str, Function]]:
        """A step also reads what the functions that it calls do."""
        functions = {}
        for definition in self._definitions.behind(step.calls, file):
            if (body := definition.effect).function:
                functions[body.target[0].lower()] = body.function
                names, files = {**body.names, **step.names}, (*step.files, *body.reads.files)
                step = step._replace(names=names, files=files)
        return step, functions

    def _run(self, goal: _Task) -> None:
        """With a stack of its own, since a chain of tables can be deeper than Python's."""
        stack, started = [goal], dict[_Task, dict[Name, _Shape | None]]()
        while stack:
            task = stack[-1]
            if task.state is None and task not in started:
                started[task] = self._providers(task)
                providers = (one for one in started[task].values() if isinstance(one, _Task))
                stack += (one for one in providers if one not in started)
            elif stack.pop().state is None:
                self._resolve(task, started[task])

    def _providers(self, task: _Task) -> dict[Name, _Shape | None]:
        step, file = task.step, task.script.file
        found: dict[Name, _Shape | None] = dict(task.earlier)
        if step.target and step.target not in found and step.verb not in ("create", "drop"):
            found[step.target] = self._versions.pick(
                self._versions.named(step.target), file, altering=step.shapes
            )
        for name in step.names.values():
            if name not in found:
                versions = self._versions.named(name)
                if not versions and not self._outside.table(name).complete:
                    versions = self._versions.ending_in(name)
                # The script's own version comes later, so it counts only if there is no other.
                others = [version for version in versions if version.file != file]
                later = [version for version in versions if version.shape is not task]
                found[name] = self._versions.pick(others or later, file)
        return found

    def _resolve(self, task: _Task, providers: dict[Name, _Shape | None]) -> None:
        states: dict[Name, State] = {}
        for name, provider in providers.items():
            # In a cycle, the provider has no state yet.
            state = provider.state if isinstance(provider, _Task) else provider
            if not isinstance(state, Relation) and not (state and state.complete):
                seen = self._outside.table(name)
                state = seen if seen.complete or not (state and state.names) else state
            states[name] = state
        inputs = Inputs(task.script, task.step, states, self._outside)
        try:
            task.state, task.links = StepResolver(task.step, inputs, task.functions).resolve()
        except SURPRISES:
            problems = {NOT_FOLLOWED: 0}
            task.state, task.links = UNKNOWN, Links(problems=problems, is_blind=True)
        # What a failed step put into a temporary table is not known to those that read it.
        task.links.is_blind |= any(
            one.step.passes and one.links.is_blind for one in task.earlier.values()
        )


def _schema(shape: _Shape) -> Schema:
    state = shape.state if isinstance(shape, _Task) else shape
    return state if isinstance(state, Schema) else UNKNOWN


def _resolution(tasks: list[_Task], versions: Iterable[Version[_Shape]]) -> Resolution:
    follow_renames([(task.step, task.links) for task in tasks])
    shapes = {}
    for version in versions:
        # The task, and through it the script and its temporary tables, can now be let go.
        version.shape = _schema(version.shape)
        shapes[version.name] = version.shape, version.creates
    return Resolution([task.links for task in tasks], shapes)
