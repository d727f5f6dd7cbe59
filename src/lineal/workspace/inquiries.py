"""Ask what has happened, why, what a change would do, and where data goes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.model.errors import InputError, LinealError
from lineal.model.fragments import ScannedSource
from lineal.model.inquiries import Audit, Diagnosis, Review, Symptom, Timeline
from lineal.model.times import stamp_at
from lineal.store.commits import CommitReader
from lineal.store.database import Store
from lineal.store.survey import Survey
from lineal.workspace.plans import PlanOperations

if TYPE_CHECKING:
    from lineal.explore.past.dossier import Archive

Time = str | datetime | None


class InquiryOperations(PlanOperations):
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
        if look and self._store().path:
            try:
                self._scanner().refresh({}, with_commits=True)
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

    def diff(self, ref: str) -> Review:
        """What the working tree changes, since it parted from a git ref; or what `A..B` does."""
        from tempfile import TemporaryDirectory

        from lineal.explore.review import review
        from lineal.files import mirrors
        from lineal.files.folders import absolute, relative

        with ExitStack() as stack:
            present = Survey(connection := stack.enter_context(self._store().reading()))
            commits, sources = CommitReader(connection, self.root), present.sources()
            top = self._top(commits)
            base, head = mirrors.commits_of(top, ref)
            old, new = (mirrors.overlay_of(top, one) if one else {} for one in (base, head))
            files = (relative(top / path, self.root) for path in mirrors.differing(top, old, new))
            blank = Review(base, head, tuple(files))
            if not blank.files:
                return blank
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="lineal-diff-"))).resolve()
            places = {self.root, *(absolute(self.root, one.spec.path) for one in sources)}
            sides: list[Survey] = []
            for name, overlay in (("base", old), ("head", new)):
                self._say(f"Reading the code {'as changed' if sides else f'at {base[:10]}'}")
                root = mirrors.mirror(top, self.root, places, overlay, folder / name)
                store = stack.enter_context(closing(Store(folder / f"{name}.sqlite")))
                try:
                    _draft(root, store, sources)
                except InputError as error:
                    said = error.message.replace(str(root), str(self.root))
                    if not sides:
                        raise InputError(f"At {base[:10]}: {said}", error.hint) from None
                    return replace(blank, problem=said)
                sides.append(Survey(stack.enter_context(store.reading())))
            if not any(side.files() for side in sides):
                hint = "Run it in a project that `lineal scan` reads."
                raise InputError(f"There is no code to compare in {self.root}.", hint)
            return review(blank, sides[0], sides[1], present, commits)

    def _top(self, commits: CommitReader) -> Path:
        """The workspace's repository, or else the only one that it has scanned."""
        from lineal.scan.repositories import top_of

        try:
            return top_of(self.root, ".")
        except InputError:
            if len(commits.repositories) != 1:
                raise
            return top_of(self.root, *commits.repositories)

    @contextmanager
    def _archive(self) -> Iterator["Archive"]:
        from lineal.explore.past.dossier import Archive
        from lineal.plans.history import recorded_runs
        from lineal.store.records import Records

        store = self._store()
        with store.reading() as connection:
            yield Archive(connection, self.root, recorded_runs(store, Records(connection)))


def _draft(root: Path, store: Store, like: Sequence[ScannedSource]) -> None:
    from lineal.scan.scanner import Scanner

    (state := root / ".lineal").mkdir()
    with store.reading() as connection:
        scanner = Scanner(root, state, connection, lambda: store, lambda _: None, lambda *_: None)
    scanner.draft(like)
