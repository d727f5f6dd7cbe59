"""Read a folder's schemas, and then its reports, which may ask for their cubes."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from lineal.files.folders import absolute, relative
from lineal.files.text import read_text
from lineal.files.xml import BadXmlError, Element, parse_xml
from lineal.model.assets import Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context, file_stamps
from lineal.sources.draft import Draft
from lineal.sources.reports.bundles import Bundle
from lineal.sources.reports.cubes import Cube
from lineal.sources.reports.files import is_report, is_schema, report_files, stamps_of_others
from lineal.sources.reports.reading import Reading
from lineal.sources.reports.report import add_report, report_named
from lineal.sources.reports.schemas import read_schema
from lineal.sql.text.dialects import dialect_named


def reports_fragment(spec: SourceSpec, context: Context) -> Fragment:
    stamps = file_stamps(spec, context, report_files)
    folder = _Folder(spec, context)
    reports = [file for file in stamps if is_report(file)]
    for file in (file for file in stamps if not is_report(file)):
        folder.read_schema(file)
    for done, file in enumerate(reports, 1):
        folder.read_report(file)
        context.progress("Reading reports", done, len(reports))
    revision = "\n".join(sorted(folder.named - stamps.keys()))
    others = stamps_of_others(revision, context.root)
    cubes = sum(map(len, folder.cubes.values()))
    summary = f"{count(len(reports), 'report')}, {count(cubes, 'cube')}"
    return folder.draft.fragment(summary, digest(stamps, others, spec.options), revision)


class _Folder:
    def __init__(self, spec: SourceSpec, context: Context) -> None:
        self._context, self._path = context, context.path(spec)
        self._dialect = dialect_named(spec.options["dialect"]) if "dialect" in spec.options else ""
        self.draft = Draft()
        self.cubes: dict[str, list[Cube]] = {}
        # The files that reports name.
        self.named: set[str] = set()

    def read_schema(self, file: str) -> None:
        self.cubes[file] = []
        with self._reading(file, None) as reading:
            self.cubes[file] = read_schema(self._parse(file), reading)

    def read_report(self, file: str) -> None:
        """One that cannot be read is still an asset, since people use it."""
        path = absolute(self._context.root, file)
        report = report_named(file, path.name if path == self._path else relative(path, self._path))
        with self._reading(file, report.id) as reading:
            try:
                add_report(report, Bundle(path, file), reading, self)
            except InputError:
                self.draft.add(report)
                raise

    def cube(self, name: str, schema: str, beside: str) -> Cube | None:
        """In the file that the report names; or else the only one so called, in files so called."""
        file = self._named(schema, beside)
        if file and file not in self.cubes and is_schema(self._context.root / file):
            self.read_schema(file)
        base = posixpath.basename(schema.replace("\\", "/"))
        alike = [one for one in self.cubes if posixpath.basename(one) == base]
        files = [file] if file in self.cubes else alike or list(self.cubes)
        found = [
            cube for one in files for cube in self.cubes[one] if cube.name.lower() == name.lower()
        ]
        return found[0] if len(found) == 1 else None

    def xml(self, name: str, beside: str) -> tuple[str, Element]:
        file = self._named(name, beside)
        if not file or not (self._context.root / file).is_file():
            raise InputError(f"There is no {name.rpartition('@')[2]} beside the report.")
        return file, self._parse(file)

    def _named(self, name: str, beside: str) -> str:
        """A path is from the report's folder. One from another machine counts by its last part."""
        name = name.replace("\\", "/")
        folder = absolute(self._context.root, beside).parent
        is_foreign = name.startswith("/") or ":" in name
        path = absolute(folder, posixpath.basename(name) if is_foreign else name)
        if not name or "\n" in name or path.is_dir():
            return ""
        self.named.add(file := relative(path, self._context.root))
        return file

    def _parse(self, file: str) -> Element:
        return parse_xml(read_text(absolute(self._context.root, file)), file)

    @contextmanager
    def _reading(self, file: str, asset: str | None) -> Iterator[Reading]:
        """A file that cannot be read is a finding, unless it is all that was asked for."""
        reading = Reading(self.draft, self._context.schema, self._dialect, Origin(file), asset)
        try:
            yield reading
        except InputError as error:
            if absolute(self._context.root, file) == self._path:
                raise
            if not isinstance(error, BadXmlError):
                reading.doubt(error.with_hint, "unreadable")
            elif asset:
                reading.doubt(error.with_hint, error.code)
            else:
                reading.at(error.line).doubt(error.problem, error.code)
