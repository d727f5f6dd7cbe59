"""Exports of `system.access.table_lineage` and `column_lineage`, or of any such pairs of tables."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import files_at
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context, file_stamps
from lineal.sources.databricks.recorded.accesses import Accesses
from lineal.sources.databricks.recorded.exports import is_export, read_export

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq")


class TableLineageSource:
    """Unlike events, what a file says goes when the file does."""

    options: frozenset[str] = frozenset()
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if any(_files(path, set())) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        return digest(file_stamps(spec, context, _files))

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        stamps, stored = file_stamps(spec, context, _files), context.stored.get(spec.id)
        state, files = digest(stamps), count(len(stamps), "export")
        if stored and stored.revision == state:
            summary = f"{files} as at the last scan"
            return Fragment(summary=summary, digest=state, revision=state, only=frozenset())
        accesses, findings = Accesses(), []
        for done, file in enumerate(sorted(stamps)):
            context.progress("Reading recorded lineage", done, len(stamps))
            origin = Origin(file)
            try:
                for row in read_export(context.root / file, file):
                    accesses.add(row, origin)
            except InputError as error:
                if context.path(spec).is_file():
                    raise
                findings.append(Finding("unparsed", error.with_hint, None, origin))
        fragment = accesses.fragment()
        summary = f"{count(len(fragment.edges), 'recorded edge')} in {files}"
        return replace(
            fragment,
            findings=(*findings, *fragment.findings),
            summary=summary,
            digest=state,
            revision=state,
        )


def _files(path: Path, excluded: set[Path]) -> Iterator[Path]:
    if path.is_dir():
        files = files_at(path, _SUFFIXES, excluded)
        yield from (one for one in files if is_export(one, is_likely="lineage" in one.name.lower()))
    elif path.name.lower().endswith((*_SUFFIXES, ".txt")) or not path.suffix:
        yield from [path] if path.is_file() and is_export(path, is_likely=True) else []
