"""Put events into the store, and bring the graph up to date with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import Connection

from lineal.graph.naming import JOBS, dataset_named, feed_named, system_of
from lineal.model.fragments import Fragment
from lineal.model.history import Write
from lineal.sources.feed.fragments import feed_fragments
from lineal.sources.openlineage.datasets import (
    Fate,
    dataset_fragment,
    fate_of,
    other_names,
    schema_of,
)
from lineal.sources.openlineage.events import Event, encode, short_digest
from lineal.sources.openlineage.jobs import job_fragment, needs_parsing
from lineal.sources.openlineage.tally import (
    RunTally,
    Shape,
    Subject,
    Tally,
    absorb,
    decode_shape,
    decode_state,
    decode_subject,
    renamed_from,
    run_key,
)
from lineal.store import tables as t
from lineal.store.events import ADDS, REPLACES, SILENT, EventLog
from lineal.store.fragments import replace_recorded

# A run that goes on naming datasets leaves behind a shape with each event. Small ones recur.
_LARGE_SHAPE = 20


class Collector:
    """Works inside the caller's transaction. `due` are the subjects that are yet to be derived."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._log = connection, EventLog(connection)
        self.due: set[str] = set()
        self._has_mortals = self._log.has_mortals()

    def add_events(self, events: Sequence[Event]) -> int:
        """Returns how many were new."""
        rows = [(e.time, _subject_of(e), e.digest, e.body.decode()) for e in events]
        new = self._log.add(t.events, rows)
        if new:
            tally, large = Tally({}), dict[int, set[str]]()
            for id, job, state, key, data in self._log.runs({row[1] for row in rows}):
                shape = decode_shape(data)
                tally.runs[id, job] = RunTally(decode_state(state), shape.facets)
                if len(shape.inputs) + len(shape.outputs) > _LARGE_SHAPE:
                    large[key] = {ref for ref, _ in _touches(shape)}
            for event in events:
                tally.add(event)
            self._save_runs(tally.runs)
            self._save_subjects(tally)
            self._log.put_schemas(
                [
                    (id, reader, short_digest(raw), *span, raw.decode())
                    for (id, reader, raw), span in tally.schemas.items()
                ]
            )
            for key, refs in large.items():
                self._log.forget_if_unused(key, refs)
        return new

    def add_writes(self, writes: Sequence[Write]) -> int:
        """Returns how many were new."""
        rows = []
        for one in writes:
            read = one.input_table and feed_named(
                one.source_system, one.source_instance, one.input_table
            )
            target = feed_named(one.target_system, one.target_instance, one.output_table)[0].id
            rows.append(
                (*one, read[0].id if read else None, target, short_digest(encode(tuple(one))))
            )
        new = self._log.add(t.writes, rows)
        if new:
            replace_recorded(self._connection, feed_fragments(writes))
        return new

    def postpone(self) -> None:
        """In a long file a job comes up again and again, and need be derived only at the end."""
        self._log.add(t.pending, [(id,) for id in sorted(self.due)])

    def derive_pending(self, most: int) -> int:
        """Returns how many there were."""
        self.due.update(taken := self._log.take_pending(most))
        self.derive()
        return len(taken)

    def derive(self) -> None:
        jobs = {id for id in self.due if id.startswith(JOBS)}
        # Whether a dropped dataset stays depends on who reads it, before and after.
        readers = jobs if self._has_mortals else ()
        datasets = self.due - jobs | self._log.mortals_read_by(readers)
        replace_recorded(self._connection, dict(self._jobs(jobs)))
        datasets |= self._log.mortals_read_by(readers)
        replace_recorded(self._connection, dict(self._datasets(datasets)))
        self.due.clear()

    def _save_runs(self, runs: dict[tuple[str, str], RunTally]) -> None:
        rows, shapes = [], dict[int, tuple[Shape, bytes]]()
        for (id, job), run in runs.items():
            shape, (time, status) = run.shape(job), run.end()
            text = encode(shape)
            key = short_digest(text)
            shapes[key] = shape, text
            # A run that names no datasets is no evidence that its job has ceased to use them.
            tells = shape.inputs or shape.outputs or shape.facets
            weight = (REPLACES if status in ("complete", "declared") else ADDS) if tells else SILENT
            rows.append((id, job, status, time, weight, key, encode(run.state).decode()))
        self._log.put_runs(rows)
        fresh = sorted(shapes.keys() - self._log.known_shapes(shapes))
        self._log.add(
            t.shapes, [(key, shapes[key][0].job, shapes[key][1].decode()) for key in fresh]
        )
        touches = [(*touch, key) for key in fresh for touch in _touches(shapes[key][0])]
        self._log.add(t.touches, sorted(touches))
        self.due.update(job for _, job in runs)
        self.due |= self._mortals(ref for shape, _ in shapes.values() for ref, _ in _touches(shape))

    def _save_subjects(self, tally: Tally) -> None:
        subjects, reshaped = tally.subjects, set[str]()
        stored = self._subjects(subjects)
        self.due |= subjects.keys() - stored.keys() | tally.mortal
        for id, old in stored.items():
            before = Subject(old.namespace, old.name, dict(old.facets))
            if absorb(old, subjects[id]):
                self.due.add(id)
                reshaped.update([id] if _for_parsing(before) != _for_parsing(old) else ())
            subjects[id] = old
        self.due |= self._log.parsing_jobs(reshaped)
        mortal = tally.mortal | self._mortals(subjects) & subjects.keys()
        self.due |= mortal
        names = [(ref, id) for id in mortal for ref in _names(id, subjects[id])]
        self._log.add(t.mortals, names)
        self._has_mortals |= bool(names)
        self._log.put_subjects(
            [
                (
                    id,
                    None if id.startswith(JOBS) else system_of(one.namespace),
                    encode(one).decode(),
                )
                for id, one in subjects.items()
            ]
        )

    def _jobs(self, ids: Collection[str]) -> Iterator[tuple[str, Fragment]]:
        current: dict[str, set[int]] = defaultdict(set)
        for job, key in self._log.current_shapes(ids):
            current[job].add(key)
        shapes = dict(self._log.shapes({key for keys in current.values() for key in keys}))
        for id, subject in self._subjects(ids).items():
            own = [decode_shape(shapes[key]) for key in sorted(current[id])]
            yield id, job_fragment(subject, own, self._subjects)

    def _datasets(self, ids: Collection[str]) -> Iterator[tuple[str, Fragment]]:
        mortal = self._mortals(ids)
        for id, subject in self._subjects(ids).items():
            fate, heir = Fate(), None
            if id in mortal:
                newest = self._log.newest_use(id)
                fate = fate_of(id, subject, newest and (newest[0], decode_shape(newest[1])))
                heir = self._subjects([fate.successor])[fate.successor] if fate.successor else None
            # A table that is dropped and still read is what someone will be looking for.
            is_gone = fate.state == "dropped" and not self._log.is_read(_names(id, subject))
            yield id, Fragment() if is_gone else dataset_fragment(subject, fate, heir)

    def _mortals(self, refs: Iterable[str]) -> set[str]:
        return self._log.mortals(set(refs)) if self._has_mortals else set()

    def _subjects(self, ids: Collection[str]) -> dict[str, Subject]:
        return {id: decode_subject(data) for id, data in self._log.subjects(ids)}


def _subject_of(event: Event) -> str:
    run, job, dataset = event.message.run, event.message.job, event.message.dataset
    if job is not None:
        return run_key(event)[run is None]
    assert dataset is not None
    return dataset_named(dataset.namespace, dataset.name).id


def _touches(shape: Shape) -> Iterator[tuple[str, str]]:
    yield shape.job, "job"
    yield from ((id, "in") for id in shape.inputs)
    for id in shape.outputs:
        yield id, "out"
        if old := renamed_from(shape.facets.get(id)):
            yield old, "old"
    if needs_parsing(shape):
        yield from ((id, "sql") for id in {*shape.inputs, *shape.outputs})


def _for_parsing(subject: Subject) -> object:
    """All of a dataset that the SQL of a job is read with."""
    schema = schema_of(subject)
    return schema.names, schema.complete, other_names(subject)


def _names(id: str, subject: Subject) -> list[str]:
    return [id, *(one.id for one in other_names(subject))]
