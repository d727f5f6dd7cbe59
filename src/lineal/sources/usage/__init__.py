"""Who looked at which report, from where and when: a CSV file of such rows."""

from pathlib import Path

from lineal.files.folders import absolute, hash_file
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.sources.base import Context
from lineal.sources.listing import files_in
from lineal.sources.usage.headers import is_usage
from lineal.sources.usage.reports import Reports, scanned_reports
from lineal.sources.usage.tally import unread, usage_fragment

_SUFFIXES = (".csv", ".tsv")


class UsageSource:
    """Each file is a source of its own."""

    options: frozenset[str] = frozenset()
    by_file = False

    def find(self, path: Path, root: Path) -> list[Path]:
        if not path.is_dir():
            is_text = path.name.lower().endswith((*_SUFFIXES, ".txt"))
            return [path] if is_text and is_usage(path, named=True) else []
        files = (absolute(root, file) for file in files_in(path, _SUFFIXES, set(), root))
        return [file for file in files if is_usage(file, named=False)]

    def digest(self, spec: SourceSpec, context: Context) -> str:
        return digest(
            hash_file(context.path(spec)), scanned_reports(context), [*context.config.assets]
        )

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        stamp = self.digest(spec, context)
        try:
            return usage_fragment(context.path(spec), spec.path, Reports(context), stamp)
        except InputError as error:
            return unread(spec.path, error, stamp)
