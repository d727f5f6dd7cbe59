"""Pentaho reports and Mondrian schemas in a folder."""

from pathlib import Path

from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.sources.base import Context, file_stamps
from lineal.sources.reports.files import report_files, stamps_of_others


class ReportsSource:
    options = frozenset({"dialect"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if any(report_files(path, set())) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        stored = context.stored.get(spec.id)
        others = stamps_of_others(stored.revision if stored else "", context.root)
        return digest(file_stamps(spec, context, report_files), others, spec.options)

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.reports.fragment import reports_fragment

        return reports_fragment(spec, context)
