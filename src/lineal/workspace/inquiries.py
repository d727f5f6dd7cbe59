"""Ask what has happened, why, and where data goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from lineal.model.errors import LinealError
from lineal.model.inquiries import Audit, Diagnosis, Symptom, Timeline
from lineal.model.times import stamp_at
from lineal.workspace.planning import Planning

if TYPE_CHECKING:
    from lineal.explore.past.dossier import Archive

Time = str | datetime | None


class InquiryOperations(Planning):
    """A time is a `datetime`, ISO 8601 text, or an age such as `6h`. With no zone, it is local."""

    def why(
        self, asset: str, *, since: Time = None, at: Time = None, look: bool = True
    ) -> Diagnosis:
        """The likely root causes of trouble in an asset or a column, now or `at` a time.

        With `look`, and no time, it first scans what has changed, and then looks at the tables
        upstream and runs their checks, read-only.
        """
        from lineal.explore.past.causes import diagnose, suspects

        start, end = stamp_at(since), stamp_at(at)
        symptoms, notes, look = list[Symptom](), list[str](), look and at is None
        if look and not self._store().is_in_memory:
            try:
                self._scanner().refresh({}, for_question=True)
            except LinealError as error:
                notes.append(f"The code has changed, and cannot be scanned. {error.message}")
        with self._graph() as graph:
            among = suspects(graph, asset)
        if look:
            symptoms, unseen = self._recoveries().symptoms(among.assets)
            notes += unseen
        with self._archive() as archive:
            found = diagnose(archive, among, symptoms, start, end)
        return replace(found, notes=(*notes, *found.notes))

    def history(
        self, asset: str, *, since: Time = None, at: Time = None, limit: int = 50
    ) -> Timeline:
        """An asset's runs, commits and changes of shape, up to `at`; or a commit's first runs."""
        from lineal.explore.past.timeline import timeline

        with self._archive() as archive:
            return timeline(archive, asset, stamp_at(since), stamp_at(at), limit)

    def audit(self, column: str | None = None, *, tag: str | None = None) -> Audit:
        """Everywhere that a column, an asset's columns or those with a tag come from and go."""
        from lineal.explore.audit import audit

        with self._archive() as archive:
            return audit(archive, column, tag)

    @contextmanager
    def _archive(self) -> Iterator["Archive"]:
        from lineal.explore.past.dossier import Archive
        from lineal.plans.history import recorded_runs
        from lineal.store.records import Records

        store = self._store()
        with store.reading() as connection:
            yield Archive(connection, self.root, recorded_runs(store, Records(connection)))
