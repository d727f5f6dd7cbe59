"""Folders of `.sql` files: which table feeds which, and each table's recipe."""

from pathlib import Path

from lineal.files.folders import hash_file
from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context
from lineal.sources.cache import open_cache
from lineal.sources.code.folders import sql_taken
from lineal.sources.listing import files_in, is_of_dbt

_SUFFIXES = (".sql",)


class SqlSource:
    options = frozenset({"dialect"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if not is_of_dbt(path) and any(files_in(path, _SUFFIXES, set(), root)) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        from lineal.sources.sql.reading import digest_of

        hashes = {file: hash_file(context.root / file) for file in _own_files(spec, context)}
        return digest_of(hashes, spec, context)

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.sql.reading import read_files

        with open_cache(context.state, spec.id) as cache:
            return read_files(_own_files(spec, context), spec, context, cache)


def _own_files(spec: SourceSpec, context: Context) -> list[str]:
    others = (other for other in context.sources if other.type == spec.type and other.id != spec.id)
    excluded = {context.path(one) for one in others}
    files = list(files_in(context.path(spec), _SUFFIXES, excluded, context.root))
    taken = sql_taken(context, files)
    return [file for file in files if file not in taken]
