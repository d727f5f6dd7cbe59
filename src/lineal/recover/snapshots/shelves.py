"""Where snapshots lie: each is a folder of Parquet files, whose manifest is written last."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.clients import s3
from lineal.files.folders import absolute, sync
from lineal.model.backups import Snapshot
from lineal.model.documents import dump, load
from lineal.model.errors import InputError
from lineal.model.stamps import digest

FORMAT = 1
_MANIFEST = "manifest.json"
_ID = re.compile(r"\d{8}-\d{6}-\d{6}")


def id_at(stamp: str) -> str:
    """Ids sort as their times do."""
    digits = re.sub(r"\D", "", stamp)
    return f"{digits[:8]}-{digits[8:14]}-{digits[14:20]}"


@dataclass(frozen=True, slots=True)
class Shelf:
    """`location` is a path from the workspace, or an S3 URL. `state` is `.lineal`."""

    location: str
    root: Path
    state: Path

    @property
    def is_in_state(self) -> bool:
        return not s3.is_s3(self.location) and self._folder.is_relative_to(self.state)

    def ids(self) -> list[str]:
        if s3.is_s3(self.location):
            names = s3.names_under(self.location)
        else:
            names = [
                f"{path.parent.name}/{path.name}" for path in self._folder.glob(f"*/{_MANIFEST}")
            ]
        pairs = (name.partition("/")[::2] for name in names)
        return [id for id, rest in pairs if rest == _MANIFEST and _ID.fullmatch(id)]

    def read(self, id: str) -> Snapshot:
        home = f"{self.location}/{id}"
        where = f"{home}/{_MANIFEST}"
        try:
            data = s3.read(where) if s3.is_s3(where) else (self.root / where).read_bytes()
            document = json.loads(data)
            if document["format"] > FORMAT:
                raise InputError(f"Snapshot {id} was written by a newer Lineal.", "Upgrade Lineal.")
            if document.pop("sha256") != digest(document):
                raise ValueError
            snapshot = load(Snapshot, document)
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{where} is corrupt, so snapshot {id} cannot be used.") from None
        tables = (
            replace(one, backup=replace(one.backup, location=f"{home}/{one.backup.location}"))
            if one.backup and one.backup.location
            else one
            for one in snapshot.tables
        )
        return replace(snapshot, tables=tuple(tables), location=home)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A folder for the files of a snapshot that does not count until it is published."""
        home = self.state / "snapshots" if s3.is_s3(self.location) else self._folder
        if not home.exists():
            home.mkdir(parents=True)
            (home / ".gitignore").write_text("*\n")
        # Only one snapshot of a workspace is taken at a time, so what is here was abandoned.
        folder = home / f".partial-{digest(str(self.root))[:8]}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, snapshot: Snapshot, staged: Path) -> None:
        document = {"format": FORMAT, **dump(snapshot)}
        manifest = staged / _MANIFEST
        manifest.write_text(json.dumps({**document, "sha256": digest(document)}, indent=1))
        if s3.is_s3(self.location):
            s3.upload_folder(staged, f"{self.location}/{snapshot.id}", last=_MANIFEST)
        else:
            for file in staged.iterdir():
                sync(file)
            staged.rename(self._folder / snapshot.id)
            sync(self._folder)

    def remove(self, id: str) -> None:
        """The manifest goes first, so that no snapshot is ever listed that lacks its files."""
        home = f"{self.location}/{id}"
        if s3.is_s3(home):
            for name in sorted(s3.names_under(home), key=lambda name: name != _MANIFEST):
                s3.delete(f"{home}/{name}")
        else:
            (self._folder / id / _MANIFEST).unlink()
            shutil.rmtree(self._folder / id)

    @property
    def _folder(self) -> Path:
        return absolute(self.root, self.location)
