"""Send sealed evidence to S3, and get it back. A folder there may have a copy on this machine."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lineal.clients import s3
from lineal.files.folders import write_whole
from lineal.model.errors import InputError
from lineal.model.stamps import digest
from lineal.plans import evidence
from lineal.plans.evidence import MANIFEST


@dataclass(frozen=True, slots=True)
class Bucket:
    """A `url` ends in a run's id and a number, as does the path of its copy under `copies`."""

    copies: Path

    def copy_of(self, url: str) -> Path:
        return self.copies.joinpath(*url.split("/")[-2:])

    def send(self, url: str) -> None:
        """With it goes any that could not be sent before."""
        self._note(url).parent.mkdir(exist_ok=True)
        write_whole(self._note(url), url)
        self._upload(url)
        for note in self._note(url).parent.glob("*.unsent"):
            with suppress(InputError, OSError):  # It keeps its note, and `verify` tells of it.
                self._upload(note.read_text())

    def is_unsent(self, url: str) -> bool:
        return self._note(url).exists()

    def fetch(self, url: str, sealed: str) -> Path:
        if (copy := self.copy_of(url)).exists():
            return copy
        self.copies.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fetching-", dir=self.copies) as scratch:
            folder, there = Path(scratch, "folder"), set(s3.names_under(url))
            # Only names that the sealed manifest has are trusted as paths.
            expected = evidence.listed(_manifest(url, there), sealed)
            names = sorted(there & expected.keys())
            for name, content in zip(names, s3.read_all(url, names), strict=True):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            if evidence.problems(folder, sealed):
                hint = f"See `lineal verify {copy.parent.name}`."
                raise InputError(f"{url} is not as it was sealed, or is yet to be uploaded.", hint)
            copy.parent.mkdir(exist_ok=True)
            with suppress(OSError):  # Another request may have been quicker.
                folder.rename(copy)
        return copy

    def problems(self, url: str, sealed: str) -> Iterator[str]:
        """Of what is on S3 now."""
        if self.is_unsent(url):
            try:
                self._upload(url)
            except InputError as error:
                yield f"{url} is yet to be uploaded from this machine. {error.message}"
                return
        names = _files(url)
        hashes = (hashlib.sha256(content).hexdigest() for content in s3.read_all(url, names))
        found = dict(zip(names, hashes, strict=True))
        expected = evidence.listed(_manifest(url, set(names)), sealed)
        yield from (f"{url}/{one}" for one in evidence.differences(expected, found))

    def names_in(self, home: str) -> list[str]:
        return sorted({name.partition("/")[0] for name in _files(home)})

    def _upload(self, url: str) -> None:
        s3.upload_folder(self.copy_of(url), url, last=MANIFEST)
        self._note(url).unlink(missing_ok=True)

    def _note(self, url: str) -> Path:
        return self.copies / ".unsent" / f"{digest(url)[:16]}.unsent"


def _files(url: str) -> list[str]:
    """Some tools mark a folder with an object."""
    return [name for name in s3.names_under(url) if name and not name.endswith("/")]


def _manifest(url: str, names: set[str]) -> bytes:
    return s3.read(f"{url}/{MANIFEST}") if MANIFEST in names else b""
