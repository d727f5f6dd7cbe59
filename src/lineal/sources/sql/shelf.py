"""A folder's scripts: from the cache where a file is unchanged, and parsed where it is not."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from lineal.files.folders import hash_file, natural
from lineal.files.text import read_text
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.base import Context
from lineal.sources.cache import Cache
from lineal.sources.pool import in_parallel
from lineal.sources.sql.index import Entry, entry_of
from lineal.sql.detection import detect_dialect, read_in_any_dialect
from lineal.sql.scripts import Script, read_script

# Some file systems keep times to two seconds. A file as young as that may change again unseen.
_SETTLING = 2_000_000_000
_SAMPLE = 40


class Shelf:
    """`files` are relative to the workspace. `before` are the entries of the last scan."""

    def __init__(
        self, files: Sequence[str], before: Mapping[str, Entry], cache: Cache, context: Context
    ) -> None:
        self._cache, self._context, self._before = cache, context, before
        self._scripts: dict[str, Script] = {}
        self._now, self._root = time.time_ns(), f"{context.root}{os.sep}"
        self.entries = {file: self._looked_at(file) for file in files}
        self._reader: Callable[[str, str, str], Script] = read_script
        self._dialect = ""

    def _looked_at(self, file: str) -> Entry:
        old = self._before.get(file)
        try:
            stat = os.stat(file if os.path.isabs(file) else self._root + file)  # noqa: PTH116, PTH117
            stamp: tuple[int, ...] = stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
        except OSError:
            stamp = ()
        if old is not None and stamp and old.stamp == stamp:
            return old
        if stamp and max(stamp[:2]) > self._now - _SETTLING:
            stamp = ()
        hash = hash_file(self._context.root / file)
        return old._replace(stamp=stamp) if old and old.hash == hash else Entry(stamp, hash)

    @cached_property
    def sample(self) -> dict[str, str]:
        """The files that a dialect is detected from, with their hashes."""
        files = sorted(self.entries)
        return {file: self.entries[file].hash for file in files[:: 1 + len(files) // _SAMPLE]}

    def detect(self) -> str:
        texts = (self._text(file) for file in self.sample)
        return detect_dialect([text for text in texts if isinstance(text, str)])

    def read(self, dialect: str, *, detected: bool, afresh: bool) -> set[str]:
        """Parse the files that have changed, or else all. Returns their names."""
        self._dialect, self._reader = dialect, read_in_any_dialect if detected else read_script
        changed = [file for file, entry in self.entries.items() if afresh or not entry.dialect]
        self._parse(changed)
        return set(changed)

    def scripts(self, files: Sequence[str]) -> list[Script]:
        """In natural order."""
        for file in files:
            if file not in self._scripts and (script := self._cache.get("script", file)):
                self._scripts[file] = script
        self._parse([file for file in files if file not in self._scripts])
        return [
            self._scripts[file] for file in (sorted(files, key=natural) if files[1:] else files)
        ]

    def _parse(self, files: Sequence[str]) -> None:
        jobs = []
        for file in files:
            if isinstance(text := self._text(file), str):
                jobs.append((text, file, self._dialect))
            else:
                self._keep(Script(file, self._dialect, findings=[text]))
        self._cache.forget("script", files if len(jobs) < len(files) else ())
        for done, (_, script, packed) in enumerate(
            in_parallel(self._reader, jobs) if jobs else (), 1
        ):
            self._keep(script)
            self._cache.put("script", {script.file: packed})
            self._context.progress("Reading SQL", done, len(jobs))

    def _keep(self, script: Script) -> None:
        entry = self.entries[script.file]
        self._scripts[script.file] = script
        self.entries[script.file] = entry_of(script, entry.stamp, entry.hash)

    def _text(self, file: str) -> str | Finding:
        path = self._context.root / file
        try:
            return read_text(path)
        except InputError as error:
            message = error.with_hint.replace(str(path), file)
            return Finding("unreadable", message, None, Origin(file))
