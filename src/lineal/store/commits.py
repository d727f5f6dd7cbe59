"""Append to the log of commits, and read it by file.

A file has a number that it keeps through renames. `paths` gives it for each path that there has
been, so to ask for a file's commits is one lookup.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import basename
from typing import Any

from sqlalchemy import Connection

from lineal.files.folders import absolute, relative
from lineal.files.git import Tops
from lineal.model.commits import Change, Commit, Cursor, Logged
from lineal.model.stamps import stamp_of
from lineal.store import tables as t
from lineal.store.dialects import dialect_of

Person = tuple[str, str]
_COMMIT = "hash, shown_name, shown_email, time, landed, subject"
_AUTHORS = "JOIN authors ON authors.id = author"


class CommitLog:
    """Of the repository whose top is at `path`, from the workspace."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._connection, self._run, self._path = connection, dialect_of(connection).run, path
        row = self._run("SELECT id, head, depth FROM repositories WHERE path = ?", path).first()
        self._id: int | None = row[0] if row else None
        self.cursor = Cursor(*row[1:]) if row else Cursor()

    def count(self) -> int:
        query = "SELECT count(*) FROM commits WHERE repository = ?"
        return int(self._run(query, self._id).scalar_one())

    def people(self) -> dict[Person, Person]:
        """Each author as the commits have them, and as they are shown."""
        query = "SELECT name, email, shown_name, shown_email FROM authors WHERE repository = ?"
        return {(a, b): (c, d) for a, b, c, d in self._run(query, self._id)}

    def has_renames(self, hashes: Collection[str]) -> bool:
        """Commits that have cannot be taken out again."""
        renames = "SELECT 1 FROM commits JOIN changes ON commit_id = id AND status = 'R'"
        return any(t.rows_among(self._connection, f"{renames} WHERE hash IN (?)", hashes))

    def clear(self) -> None:
        own = "SELECT id FROM commits WHERE repository = ?"
        self._run(f"DELETE FROM changes WHERE commit_id IN ({own})", self._id)
        self._run("DELETE FROM repositories WHERE id = ?", self._id)
        self._id = None

    def remove(self, hashes: Collection[str]) -> None:
        query = "SELECT id FROM commits WHERE repository = ? AND hash IN (?)"
        ids = [id for (id,) in t.rows_among(self._connection, query, hashes, self._id)]
        t.run_among(self._connection, "DELETE FROM changes WHERE commit_id IN (?)", ids)
        t.run_among(self._connection, "DELETE FROM commits WHERE id IN (?)", ids)

    def append(
        self, commits: Sequence[Logged], cursor: Cursor, people: dict[Person, Person]
    ) -> None:
        """`people` has every author, old and new."""
        self._id = self._id or self._last("repositories", "id") + 1
        moved = "ON CONFLICT (id) DO UPDATE SET head = excluded.head, depth = excluded.depth"
        row = self._id, self._path, cursor.head, cursor.depth
        t.insert_rows(self._connection, t.repositories, [row], moved)
        authors, first = self._save_authors(people), self._last("commits", "id") + 1
        rows = [
            (
                id,
                self._id,
                one.hash,
                authors[one.name, one.email],
                one.time,
                one.landed,
                one.subject,
            )
            for id, one in enumerate(commits, first)
        ]
        t.insert_rows(self._connection, t.commits, rows)
        files = self._files(
            {path for one in commits for c in one.changes for path in c[1:] if path}
        )
        changes = [
            (id, file, status)
            for id, one in enumerate(commits, first)
            for file, status in files.apply(one.changes)
        ]
        t.insert_rows(self._connection, t.changes, changes)
        ending = (
            f"ON CONFLICT (repository, {dialect_of(self._connection).indexed('path')}) DO UPDATE "
            "SET file = excluded.file, is_former = excluded.is_former"
        )
        paths = [(self._id, path, *state) for path, state in sorted(files.paths.items())]
        t.insert_rows(self._connection, t.paths, paths, ending)

    def _save_authors(self, people: dict[Person, Person]) -> dict[Person, int]:
        query = "SELECT name, email, id FROM authors WHERE repository = ?"
        ids = {(name, email): id for name, email, id in self._run(query, self._id)}
        fresh = sorted(people.keys() - ids.keys())
        ids |= {one: id for id, one in enumerate(fresh, self._last("authors", "id") + 1)}
        self._run("DELETE FROM authors WHERE repository = ?", self._id)
        rows = [(id, self._id, *one, *people.get(one, one)) for one, id in ids.items()]
        t.insert_rows(self._connection, t.authors, rows)
        return ids

    def _files(self, paths: set[str]) -> "_Files":
        query = "SELECT path, file, is_former FROM paths WHERE repository = ? AND path IN (?)"
        rows = t.rows_among(self._connection, query, paths, self._id)
        last = max(self._last("paths", "file"), self._last("changes", "file"))
        return _Files({path: (file, bool(is_former)) for path, file, is_former in rows}, last)

    def _last(self, table: str, column: str) -> int:
        return int(self._run(f"SELECT max({column}) FROM {table}").scalar() or 0)


class _Files:
    """`paths` has each one's file, and whether that has since been renamed."""

    def __init__(self, paths: dict[str, tuple[int, bool]], last: int) -> None:
        self.paths, self._last = paths, last

    def apply(self, changes: list[Change]) -> Iterator[tuple[int, str]]:
        for status, path, former in changes:
            known = self.paths.get(former or path)
            # A branch may go on changing a file under the name that another has taken from it.
            if known is None or (known[1] and status == "A"):
                self._last += 1
                known = self.paths[former or path] = self._last, False
            if former:
                self.paths[former], self.paths[path] = (known[0], True), (known[0], False)
            yield known[0], status


class CommitReader:
    """Files, in and out, are as the graph names them: from the workspace."""

    def __init__(self, connection: Connection, root: Path) -> None:
        self._connection, self._root, self._tops = connection, root, Tops()
        self._run = dialect_of(connection).run
        rows = self._run("SELECT path, id FROM repositories ORDER BY path")
        self.repositories: dict[str, int] = dict(map(tuple, rows))
        self._ids = {str(absolute(root, path)): id for path, id in self.repositories.items()}

    def revision(self) -> str:
        """Changes whenever a commit or an author's name does."""
        queries = "SELECT * FROM repositories ORDER BY id", "SELECT * FROM authors ORDER BY id"
        return repr([self._run(query).all() for query in queries])

    def changing(self, files: Collection[str]) -> list[Commit]:
        """Those that changed any of them, the last to land first."""
        query = (
            f"SELECT file, commits.id, {_COMMIT} FROM changes "
            f"JOIN commits ON commits.id = commit_id {_AUTHORS} WHERE file IN (?)"
        )
        numbered = self._numbered(files)
        found: dict[tuple[int, int], tuple[Any, set[str]]] = {}
        for file, id, *row in t.rows_among(self._connection, query, numbered):
            found.setdefault((row[4], id), (row, set()))[1].add(numbered[file])
        return [_commit(*found[key]) for key in sorted(found, reverse=True)]

    def authors(self, files: Collection[str]) -> Iterator[tuple[str, Person, list[int], str]]:
        """For each file, each author, the numbers of their commits, and the time of the last."""
        query = (
            "SELECT file, shown_name, shown_email, commit_id, time FROM changes "
            f"JOIN commits ON commits.id = commit_id {_AUTHORS} WHERE file IN (?)"
        )
        numbered, found = self._numbered(files), defaultdict(list)
        for file, name, email, id, time in t.rows_among(self._connection, query, numbered):
            found[numbered[file], (name, email)].append((id, time))
        for (file, person), rows in sorted(found.items()):
            yield file, person, [id for id, _ in rows], _stamp(max(time for _, time in rows))

    def starting_with(self, start: str) -> list[Commit]:
        """A few whose hash does, with every file that they changed."""
        query = (
            f"SELECT commits.id, {_COMMIT} FROM commits {_AUTHORS} "
            "WHERE hash >= ? AND hash < ? ORDER BY hash LIMIT 10"
        )
        rows = self._run(query, start, f"{start}g").all()
        found = {row[0]: replace(_commit(row, ()), files=self._changed_by(id)) for id, *row in rows}
        return list(found.values())

    def _changed_by(self, commit: int) -> tuple[str, ...]:
        query = (
            "SELECT repositories.path, paths.path FROM changes JOIN paths USING (file) "
            "JOIN repositories ON id = repository WHERE commit_id = ? AND NOT is_former"
        )
        rows = self._run(query, commit)
        return tuple(sorted(relative(self._root / top / path, self._root) for top, path in rows))

    def _numbered(self, files: Collection[str]) -> dict[int, str]:
        inside: dict[str, dict[str, str]] = defaultdict(dict)
        for file in files if self._ids else ():
            if (place := self._tops.place(self._root, file)) and place[0] in self._ids:
                inside[place[0]][place[1]] = file
        query = "SELECT path, file FROM paths WHERE repository = ? AND path IN (?)"
        numbered: dict[int, str] = {}
        for top, paths in inside.items():
            found = dict(t.rows_among(self._connection, query, paths, self._ids[top]))
            found |= self._moved(top, paths.keys() - found.keys())
            numbered |= {number: paths[path] for path, number in found.items()}
        return numbered

    def _moved(self, top: str, paths: set[str]) -> dict[str, int]:
        """A merge, or a move that is not committed, may have taken a file to another folder."""
        query = "SELECT path, file FROM paths WHERE repository = ? AND NOT is_former"
        names, gone = Counter(map(basename, paths)), defaultdict(list)
        for path, file in self._run(query, self._ids[top]) if paths else ():
            if names[basename(path)] == 1 and not Path(top, path).exists():
                gone[basename(path)].append(file)
        return {path: own[0] for path in paths if len(own := gone[basename(path)]) == 1}


def _commit(row: Sequence[Any], files: Collection[str]) -> Commit:
    hash, name, email, time, landed, subject = row
    return Commit(hash, name, email, _stamp(time), _stamp(landed), subject, tuple(sorted(files)))


def _stamp(seconds: int) -> str:
    return stamp_of(seconds * 1_000_000)
