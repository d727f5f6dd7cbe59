"""Bring the log of commits up to date, for each repository that scanned code is in."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from lineal.files.folders import absolute, relative
from lineal.files.git import GitError, Tops, git
from lineal.model.answers import ScanReport, SourceReport
from lineal.model.commits import GIT, Cursor
from lineal.model.errors import InputError
from lineal.model.words import count
from lineal.scan.derived import derive
from lineal.scan.garbage import few_collections
from lineal.sources.git.log import MOST_COMMITS, mapped, read_log
from lineal.store.commits import CommitLog, CommitReader
from lineal.store.database import Store
from lineal.store.graph import GraphReader


class Repositories:
    def __init__(self, root: Path, store: Store, say: Callable[[str], None]) -> None:
        self._root, self._store, self._say = root, store, say

    def scan(self, paths: Sequence[str]) -> ScanReport:
        """Only the commits and CODEOWNERS, which is cheap enough for a hook."""
        read = () if paths else tuple(self.follow())
        tops = dict.fromkeys(top_of(self._root, path) for path in paths or ["."] * (not read))
        return self._report((*read, *map(self._read, tops)))

    def forget(self, paths: Sequence[str]) -> ScanReport:
        self._clear([top_of(self._root, path) for path in paths or ["."]])
        return self._report(())

    def follow(self) -> Iterator[SourceReport]:
        """One that git cannot read is passed over, since the scan was not about it."""
        with self._store.reading() as connection:
            known = {
                absolute(self._root, p) for p in CommitReader(connection, self._root).repositories
            }
            files = GraphReader(connection).files()
        self._clear([top for top in known if not (top / ".git").exists()])
        inside, tops = dict[str, set[str]](), Tops()
        for top, path in filter(None, (tops.place(self._root, file) for file in files)):
            inside.setdefault(top, set()).add(path)
        for top, paths in sorted(inside.items()):
            try:
                if Path(top) in known or _tracks_any(top, paths):
                    yield self._read(Path(top))
            except GitError as error:
                self._say(f"The commits were not read. {error.with_hint}")

    @few_collections()
    def _read(self, top: Path) -> SourceReport:
        path = relative(top, self._root)
        with self._store.reading() as connection:
            log = CommitLog(connection, path)
            cursor, known = log.cursor, log.people()
            update = read_log(top, cursor)
            if update.lost and log.has_renames(update.lost):
                update = read_log(top, Cursor())
        authors = sorted(known.keys() | {(one.name, one.email) for one in update.commits})
        people = dict(zip(authors, mapped(top, authors), strict=True))
        with self._store.writing_graph() as connection:
            log = CommitLog(connection, path)
            # Otherwise another scan has read them meanwhile.
            if log.cursor == cursor and (update.cursor != cursor or people != known):
                if update.lost is None:
                    log.clear()
                log.remove(update.lost or ())
                log.append(update.commits, update.cursor, people)
            total = log.count()
        shown = {email.lower() or name for name, email in people.values()}
        said = (
            f"{count(total, 'commit')} by {count(len(shown), 'author')}",
            f", {len(update.commits):,} new" * bool(cursor.head),
            "; the clone is shallow, and `git fetch --unshallow` gets the rest"
            * bool(update.cursor.depth),
            "; older ones are past the limit" * (len(update.commits) == MOST_COMMITS),
        )
        return SourceReport(GIT, path, "".join(said))

    def _report(self, read: tuple[SourceReport, ...]) -> ScanReport:
        with self._store.writing_graph() as connection:
            derive(connection, self._root)
            return ScanReport(read, *GraphReader(connection).size(), findings=())

    def _clear(self, tops: Collection[Path]) -> None:
        for top in tops:
            with self._store.writing_graph() as connection:
                CommitLog(connection, relative(top, self._root)).clear()


def top_of(root: Path, path: str) -> Path:
    place = absolute(root, Path(path).expanduser())
    top = Tops().of(str(place)) if place.exists() else None
    if top is None:
        raise InputError(f"{place} is not in a git repository.", "Give the folder of a clone.")
    return Path(top)


def _tracks_any(top: str, paths: set[str]) -> bool:
    """A project may lie in another's repository by chance, as in a home folder that is one."""
    return not paths.isdisjoint(git(top, "ls-files", "-z").decode(errors="replace").split("\0"))
