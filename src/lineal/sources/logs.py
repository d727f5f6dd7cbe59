"""What sources of events share: find their files, and read those that have changed."""

import json
from collections.abc import Iterator
from pathlib import Path

from lineal.files.folders import files_at
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import canonical, digest
from lineal.model.words import count
from lineal.sources.base import Context, file_stamps

_TYPES = ("openlineage", "lineage_events")


class LogSource:
    """Its events go to `context.record`, and stay when the file goes. Its fragment has findings.

    Its revision is the cursor: the size and time of each file that was read to its end.
    """

    options: frozenset[str] = frozenset()
    by_file = True
    suffixes: tuple[str, ...]

    def is_log(self, path: Path, *, named: bool) -> bool:
        """`named`: the user gave this very file, and is owed an error if it is a broken one."""
        raise NotImplementedError

    def is_export(self, path: Path) -> bool:
        """Whether Lineal wrote it, from what scans knew."""
        raise NotImplementedError

    def load(self, path: Path, file: str, context: Context) -> tuple[int, int, list[Finding]]:
        """How many events it holds, how many of those were new, and what was wrong."""
        raise NotImplementedError

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if any(self._files(path, set())) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        return digest(file_stamps(spec, context, self._files))

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        stamps, stored = file_stamps(spec, context, self._files), context.stored.get(spec.id)
        cursor = json.loads(stored.revision) if stored and stored.revision else {}
        changed = [file for file, stamp in stamps.items() if cursor.get(file) != stamp]
        same = len(stamps) - len(changed)
        has_code = any(one.type not in _TYPES for one in context.sources)
        is_wary = has_code and context.path(spec).is_dir()
        exports = {file for file in changed if is_wary and self.is_export(context.root / file)}
        changed = [file for file in changed if file not in exports]
        events, new, findings = 0, 0, list[Finding]()
        for file in changed:
            try:
                held, added, found = self.load(context.root / file, file, context)
            except UnreadableError as error:
                if context.path(spec).is_file():
                    raise
                held, added = 0, 0
                found = [Finding("unparsed", error.problem, None, error.origin)]
            events, new, findings = events + held, new + added, findings + found
        told = [
            f"{count(events, 'event')} in {count(len(changed), 'file')}, {new:,} new"
            * bool(changed),
            f"{count(same, 'file')} as at the last scan" * bool(same),
            f"{count(len(exports), 'export')} of Lineal's passed over" * bool(exports),
        ]
        return Fragment(
            findings=tuple(findings),
            summary="; ".join(filter(None, told)),
            digest=digest(stamps),
            revision=canonical({file: stamps[file] for file in stamps.keys() - exports}),
            only=frozenset({*changed, *cursor.keys() - stamps.keys()}) if cursor else None,
        )

    def _files(self, path: Path, excluded: set[Path]) -> Iterator[Path]:
        if path.is_dir():
            files = files_at(path, self.suffixes, excluded)
            yield from (file for file in files if self.is_log(file, named=False))
        elif path.is_file() and self.is_log(path, named=True):
            yield path


class UnreadableError(InputError):
    """A file has no event that can be read. In a folder, that is a finding."""

    def __init__(self, origin: Origin, problem: str, hint: str) -> None:
        super().__init__(
            problem if problem.startswith(str(origin)) else f"{origin}: {problem}", hint
        )
        self.origin, self.problem = origin, f"{problem} {hint}"
