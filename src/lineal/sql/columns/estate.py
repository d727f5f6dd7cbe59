"""Resolve scripts, each statement after those that give its inputs their columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, Protocol

from lineal.model.assets import Schema
from lineal.model.names import DEFAULT_SCHEMAS, Name, fold, is_tail
from lineal.sql import SURPRISES
from lineal.sql.columns.flows import Relation
from lineal.sql.columns.links import Links
from lineal.sql.columns.steps import NOT_FOLLOWED, UNKNOWN, State, StepResolver
from lineal.sql.definitions import Definitions
from lineal.sql.habits import habits_of
from lineal.sql.outline.parts import Function
from lineal.sql.scripts import Script, is_numbered
from lineal.sql.steps import Step

# The columns that a script leaves each of its tables with, and whether it creates that table.
Shapes = dict[Name, tuple[Schema, bool]]

_DEFAULTS = {(), *((schema,) for schema in DEFAULT_SCHEMAS)}


class Outside(Protocol):
    """What is known apart from the scripts. A schema with no columns says that nothing is."""

    def table(self, name: Name) -> Schema: ...

    def file(self, path: str, script: str) -> Schema: ...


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


@dataclass(slots=True)
class _Version:
    """A table as one file leaves it."""

    name: Name
    file: str
    creates: bool
    shape: _Task | Schema


class Estate:
    """`order` is a key by which files are in the order in which they would run."""

    def __init__(
        self, outside: Outside, order: Callable[[str], Any], definitions: Definitions | None = None
    ) -> None:
        self._definitions = definitions or Definitions()
        self._outside, self._order = outside, order
        # By the last part of the name, and by the last two.
        self._versions: dict[Name, list[_Version]] = defaultdict(list)

    def declare(self, file: str, shapes: Shapes) -> None:
        """Take what an earlier `resolve` found."""
        for name, (schema, creates) in shapes.items():
            self._add(_Version(name, file, creates, schema))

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
        shape = self._pick(self._named(name), "", altering=False)
        return _schema(shape) if shape is not None else UNKNOWN

    def _is_known(self, name: Name) -> bool:
        return bool(self._named(name) or self._outside.table(name).names)

    def _plan(self, script: Script) -> tuple[list[_Task], list[_Version]]:
        tasks, latest, versions = [], dict[Name, _Task](), dict[Name, _Version]()
        for step in script.steps:
            key, functions = fold(step.target), {}
            for definition in self._definitions.behind(step.calls, script.file):
                if (body := definition.effect).function:
                    functions[body.target[0].lower()] = body.function
                    step = step._replace(
                        names={**body.names, **step.names}, files=(*step.files, *body.reads.files)
                    )
            names = (*step.names.values(), step.target)
            task = _Task(
                script, step, {n: latest[fold(n)] for n in names if fold(n) in latest}, functions
            )
            tasks.append(task)
            if step.verb == "drop":
                latest.pop(key, None)
            elif step.passes or (
                step.shapes and not (step.conditional and key in versions and step.verb == "create")
            ):
                latest[key] = task
            if step.shapes and latest.get(key) is task:
                creates = step.verb == "create" or (key in versions and versions[key].creates)
                versions[key] = _Version(key, script.file, creates, task)
        for version in versions.values():
            self._add(version)
        return tasks, list(versions.values())

    def _add(self, version: _Version) -> None:
        for key in {version.name[-1:], version.name[-2:]}:
            self._versions[key].append(version)

    def _run(self, goal: _Task) -> None:
        """With a stack of its own, since a chain of tables can be deeper than Python's."""
        stack, started = [goal], dict[_Task, dict[Name, _Task | Schema | None]]()
        while stack:
            task = stack[-1]
            if task.state is None and task not in started:
                started[task] = self._providers(task)
                providers = (one for one in started[task].values() if isinstance(one, _Task))
                stack += (one for one in providers if one not in started)
            elif stack.pop().state is None:
                self._resolve(task, started[task])

    def _providers(self, task: _Task) -> dict[Name, _Task | Schema | None]:
        step, file = task.step, task.script.file
        found: dict[Name, _Task | Schema | None] = dict(task.earlier)
        if step.target and step.target not in found and step.verb not in ("create", "drop"):
            found[step.target] = self._pick(self._named(step.target), file, altering=step.shapes)
        for name in step.names.values():
            if name not in found:
                versions = self._named(name) or self._like(name)
                # The script's own version comes later, so it counts only if there is no other.
                others = [version for version in versions if version.file != file]
                found[name] = self._pick(
                    others or [v for v in versions if v.shape is not task], file
                )
        return found

    def _resolve(self, task: _Task, providers: dict[Name, _Task | Schema | None]) -> None:
        states: dict[Name, State] = {}
        for name, provider in providers.items():
            # In a cycle, the provider has no state yet.
            state = provider.state if isinstance(provider, _Task) else provider
            if not isinstance(state, Relation) and not (state and state.complete):
                seen = self._outside.table(name)
                state = seen if seen.complete or not (state and state.names) else state
            states[name] = state
        habits, file = (
            habits_of(task.script.dialect),
            partial(self._outside.file, script=task.script.file),
        )
        try:
            resolver = StepResolver(
                task.step, habits, states, task.functions, self._outside.table, file
            )
            task.state, task.links = resolver.resolve()
        except SURPRISES:
            problems = {NOT_FOLLOWED: 0}
            task.state, task.links = UNKNOWN, Links(problems=problems, is_blind=True)
        # What a failed step put into a temporary table is not known to those that read it.
        task.links.is_blind |= any(
            one.step.passes and one.links.is_blind for one in task.earlier.values()
        )

    def _named(self, name: Name) -> list[_Version]:
        """The versions of the table with this name, however fully each is qualified."""
        name = fold(name)
        if len(name) == 1:
            return [v for v in self._versions.get(name, ()) if v.name[-2:-1] in _DEFAULTS]
        bare = self._versions.get(name[-1:], ()) if name[-2] in DEFAULT_SCHEMAS else ()
        found = [
            v
            for v in self._versions.get(name[-2:], ())
            if is_tail(name, v.name) or is_tail(v.name, name)
        ]
        if len({version.name for version in found if len(version.name) > 2}) > 1:
            found = [version for version in found if version.name == name]
        return found + [version for version in bare if len(version.name) == 1]

    def _like(self, name: Name) -> list[_Version]:
        """A bare name that nothing else has is that of the one table which ends in it."""
        versions = self._versions.get(fold(name), []) if len(name) == 1 else []
        is_one = len({version.name[-2:] for version in versions}) == 1
        return versions if is_one and not self._outside.table(name).complete else []

    def _pick(
        self, versions: list[_Version], file: str, *, altering: bool = False
    ) -> _Task | Schema | None:
        if not altering and len(versions) < 2:
            return versions[0].shape if versions else None
        ordered = sorted(versions, key=lambda version: self._order(version.file))
        first = next((place for place, version in enumerate(ordered) if version.creates), 0)
        ordered = ordered[first:] + ordered[:first]
        if altering:
            ordered = ordered[: next((n for n, v in enumerate(ordered) if v.file == file), None)]
        elif is_numbered(file):
            # A migration sees the table as the earlier ones left it.
            ordered = [v for v in ordered if self._order(v.file) < self._order(file)] or ordered
        if all(version.creates for version in ordered):
            # Where several folders make a table, each in its own way, the nearest counts.
            ordered.sort(key=lambda version: _shared_folders(version.file, file))
        return ordered[-1].shape if ordered else None


def _shared_folders(file: str, other: str) -> int:
    pairs = zip(file.split("/")[:-1], other.split("/")[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _schema(shape: _Task | Schema) -> Schema:
    state = shape.state if isinstance(shape, _Task) else shape
    return state if isinstance(state, Schema) else UNKNOWN


def _resolution(tasks: list[_Task], versions: Iterable[_Version]) -> Resolution:
    _follow_renames(tasks)
    shapes = {}
    for version in versions:
        # The task, and through it the script and its temporary tables, can now be let go.
        version.shape = _schema(version.shape)
        shapes[version.name] = version.shape, version.creates
    return Resolution([task.links for task in tasks], shapes)


def _follow_renames(tasks: list[_Task]) -> None:
    """A column that the script makes and then renames is known by its last name."""
    made: dict[Name, int] = {}
    for place, task in enumerate(tasks):
        step, table = task.step, fold(task.step.target)
        if step.verb == "create" and not step.conditional:
            made[table] = place
        if step.passes or table not in made or not step.alterations:
            continue
        task.links.links.clear()
        for old, new, *_ in step.alterations:
            if old and old != new:
                _rename(tasks[made[table] : place], table, old.lower(), new)


def _rename(tasks: list[_Task], table: Name, old: str, new: str) -> None:
    """With no new name the column is dropped, and its links go unless something has read it."""
    is_read = False
    for task in tasks:
        for place, link in enumerate(task.links.links):
            if (
                link.column.lower() == old
                and isinstance(link.place, tuple)
                and fold(link.place) == table
            ):
                is_read = True
                task.links.links[place] = link._replace(column=new or link.column)
    for task in tasks if new or not is_read else ():
        if fold(task.step.target) == table:
            links = (
                k._replace(target=new) if (k.target or "").lower() == old else k
                for k in task.links.links
            )
            task.links.links = [link for link in links if link.target != ""]
