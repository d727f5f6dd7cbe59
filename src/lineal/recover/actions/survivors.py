"""Give PostgreSQL back the views, grants and indexes that dbt drops with a table it replaces.

They are noted on disk before dbt starts, so that a run that is killed does not lose them.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import closing, suppress

from lineal.files.folders import write_whole
from lineal.model.documents import dump, load
from lineal.model.errors import LinealError
from lineal.model.names import Name, fold
from lineal.model.plans import Step
from lineal.model.stamps import digest
from lineal.recover.actions.place import Place
from lineal.warehouses.postgres import catalog, dependents
from lineal.warehouses.postgres.database import Postgres
from lineal.warehouses.postgres.dependents import Dependent


class Survivors:
    def __init__(self, place: Place) -> None:
        assert isinstance(place.warehouse, Postgres)
        self._database = place.warehouse.named(place.copy) if place.copy else place.warehouse
        self._tables = [
            s.table for s in place.plan.steps if s.site == place.id and s.node and s.table
        ]
        self._file = place.scratch / "dependents" / f"{digest(place.warehouse.id)[:16]}.json"
        self._held: dict[Name, Dependent] = {}
        self._built: set[Name] = set()
        self._lock = threading.Lock()

    def start(self) -> None:
        with self._lock, closing(self._database.connect(read_only=False)) as session:
            if self._file.exists():
                left = [load(Dependent, one) for one in json.loads(self._file.read_bytes())]
                dependents.mend(session, left, strictly=False)
                self._held = {fold(one.name): one for one in left if one.create}
            found = [one for table in self._tables if (one := catalog.find(session, table))]
            present = {fold(one.name): one for one in dependents.capture(session, found)}
            self._held = present | {k: one for k, one in self._held.items() if k not in present}
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._file, json.dumps([dump(one) for one in self._held.values()]))

    def after(self, step: Step) -> None:
        """A view that dbt has yet to build is left to it: it would not expect to find one."""
        name = fold(step.table[-2:])
        with self._lock:
            self._built.add(name)
            waiting = {fold(table[-2:]) for table in self._tables} - self._built
            waiting &= {key for key, one in self._held.items() if one.create}
            due, reached = [], {name}
            for key, one in self._held.items():
                reads = set(map(fold, one.reads))
                if key in waiting or reads & waiting:
                    waiting.add(key)
                elif key == name or reads & reached:
                    reached.add(key)
                    due.append(one)
            # Anything that fails now is tried again at the end, and reported then.
            with suppress(LinealError):
                self._mend(due)

    def finish(self) -> list[str]:
        with self._lock:
            try:
                warnings = self._mend(self._held.values())
            except LinealError as error:
                return [
                    f"Views, grants and indexes are yet to be put back; a resume does so. {error}"
                ]
            self._file.unlink(missing_ok=True)
            self._held = {}
            return warnings

    def _mend(self, held: Iterable[Dependent]) -> list[str]:
        with closing(self._database.connect(read_only=False)) as session:
            session.query("set lock_timeout = '60s'")
            return dependents.mend(session, held, strictly=False)
