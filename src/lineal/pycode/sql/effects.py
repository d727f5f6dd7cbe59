"""Note what a parsed statement reads, writes and declares."""

from lineal.model.names import Name
from lineal.pycode import data
from lineal.pycode.machine import Machine
from lineal.pycode.sql.parsing import Reading
from lineal.pycode.sql.text import as_holes, has_word
from lineal.pycode.trace import Place
from lineal.pycode.values import NONE, Sources, Unknown
from lineal.sql.effects import Effect
from lineal.sql.steps import Step

_PIPELINE_WORDS = frozenset({"live", "streaming", "materialized", "private"})


class Effects:
    """`system` is the database that runs them. If `in_place`, their lines are the file's."""

    def __init__(self, machine: Machine, system: str, in_place: bool) -> None:
        self.machine, self._system, self._in_place = machine, system, in_place

    def _apply(self, effect: Effect, reading: Reading, is_exact: bool, remote: Sources) -> Unknown:
        machine, name = self.machine, with_holes(effect.target)
        if effect.verb in ("session", "use", "begin", "commit", "rollback", "undefine"):
            return Unknown()
        frame, names = self._inputs(effect)
        frame.sources |= remote
        if reading.location is not None and reading.is_over_files:
            frame.sources = data.read(machine, self._path(reading.location, "read")).sources
        is_exact = is_exact and all(names.values()) and not effect.reads.unknown
        is_exact &= not any(map(has_word, effect.reads.files))
        step = Step(
            effect.verb, (), machine.frame.line, names, tuple(effect.reads.files), effect.puts,
            effect.columns, alterations=effect.alterations, conditional=effect.if_absent,
        )  # fmt: skip
        words = set(reading.words)
        is_temporary = effect.temporary or not words.isdisjoint({"temp", "temporary"})
        if effect.verb == "query" or (
            effect.verb == "create" and is_temporary and not words & _PIPELINE_WORDS
        ):
            if is_exact and effect.puts:
                frame.relation = (f"#{len(machine.trace.statements)}", *name[-1:])
                self._step(step._replace(verb="create", target=frame.relation, passes=True))
            if name:
                data.set_view(machine, ("global_temp",) * ("global" in words) + name[-1:], frame)
                self._declare(name, frame, is_view=bool(machine.launch.pipeline))
        elif effect.verb == "create" and (
            is_temporary or "private" in words or {"live", "view"} <= words
        ):
            self._declare(name, frame, is_view=True)
        elif effect.verb == "export":
            data.write(machine, self._path(effect.path, "write"), frame.sources)
        elif effect.verb == "drop":
            self._drop(name)
        elif effect.verb == "rename":
            old = data.read_table(machine, name, self._system)
            new = (*name[:-1], *effect.new_name) if not effect.new_name[1:] else effect.new_name
            data.write(
                machine, data.table(machine, with_holes(new), "write", self._system), old.sources
            )
        elif effect.verb != "define" and name and name[0][:1] != "@":
            self._write(effect, reading, frame, step if is_exact else None)
        return frame

    def _inputs(self, effect: Effect) -> tuple[Unknown, dict[Name, Name]]:
        """What it reads; and for each name, the relation that has its columns, if one does."""
        machine = self.machine
        tables = [name for name in effect.reads.tables if name[0][:1] != "@"]
        frames = {name: data.read_table(machine, with_holes(name), self._system) for name in tables}
        files = [data.read(machine, self._path(file, "read")) for file in effect.reads.files]
        for what in effect.reads.unknown:
            data.missed(machine, "read", "table or path", as_holes(what))
        sources = NONE.union(*(frame.sources for frame in (*frames.values(), *files)))
        return Unknown("", sources), {name: frame.relation for name, frame in frames.items()}

    def _write(self, effect: Effect, reading: Reading, frame: Unknown, step: Step | None) -> None:
        machine, name, creates = self.machine, with_holes(effect.target), effect.verb == "create"
        if creates and _PIPELINE_WORDS.intersection(reading.words):
            self._declare(name, frame, is_view=False)
        if creates:
            place = data.table(machine, name, "write", self._system)
        else:
            place = data.target(machine, name, self._system)
        is_table = place is not None and place.kind == "table" and not reading.is_over_files
        number = (
            self._step(step._replace(target=place.parts)) if step and place and is_table else None
        )
        is_view = "view" in reading.words and "materialized" not in reading.words
        data.write(
            machine, place, frame.sources, ("view" if is_view else "table") * creates, number
        )
        if reading.location is not None and not reading.is_over_files:
            data.keep_at(machine, place, as_holes(reading.location))

    def _declare(self, name: Name, frame: Unknown, *, is_view: bool) -> None:
        whole = data.qualified(self.machine, name[name[0].lower() == "live" and len(name) > 1 :])
        self.machine.trace.datasets.add(whole)
        if is_view:
            self.machine.trace.views[whole] = frame.sources

    def _drop(self, name: Name) -> None:
        if data.view(self.machine, name):
            data.set_view(self.machine, name, None)
        elif name[1:]:
            data.table(self.machine, name, "use", self._system)

    def _step(self, step: Step) -> int:
        return data.add_step(self.machine, step, in_place=self._in_place)

    def _path(self, text: str, verb: data.Verb) -> Place | None:
        return data.path(self.machine, as_holes(text), verb)


def with_holes(name: Name) -> Name:
    return tuple(map(as_holes, name))
