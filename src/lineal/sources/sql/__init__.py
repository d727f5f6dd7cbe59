"""Folders of `.sql` files: which table feeds which, and each table's recipe."""

from dataclasses import replace
from pathlib import Path

from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.folders import hash_files, natural, relative, walk
from lineal.files.text import read_text
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.sql.fragment import build_fragment, namespace_of
from lineal.sql.dialects import detect_dialect
from lineal.sql.scripts import read_script
from lineal.sql.statements import dialect_named


class SqlSource:
    options = frozenset({"dialect"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        if any(path.is_relative_to(folder) for up in path.parents for folder in _dbt_code(up)):
            return []
        return [path] if _files(path, set()) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        files = hash_files(_own_files(spec, context), context.root)
        return digest(files, spec.options, namespace_of(context))

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        texts: dict[str, str] = {}
        findings = []
        for path in _own_files(spec, context):
            file = relative(path, context.root)
            try:
                texts[file] = read_text(path)
            except InputError as error:
                message = f"{error.message} {error.hint}".replace(str(path), file).strip()
                findings.append(Finding("unreadable", message, None, Origin(file)))
        if "dialect" in spec.options:
            dialect, how = dialect_named(spec.options["dialect"]), ""
        elif context.warehouses.default:
            dialect, how = "duckdb", ", the warehouse's dialect"
        else:
            dialect, how = detect_dialect(list(texts.values())), " (detected; --dialect overrides)"
        scripts = [read_script(texts[file], file, dialect) for file in sorted(texts, key=natural)]
        scanned = context.path(spec)
        folder = scanned if scanned.is_dir() else scanned.parent
        fragment = build_fragment(scripts, folder, dialect, context)
        summary = f"{count(len(texts), 'file')}, read as {dialect}{how}"
        return replace(fragment, findings=(*findings, *fragment.findings), summary=summary)


def _own_files(spec: SourceSpec, context: Context) -> list[Path]:
    others = (other for other in context.sources if other.type == spec.type and other.id != spec.id)
    return _files(context.path(spec), {context.path(other) for other in others})


def _files(path: Path, excluded: set[Path]) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix.lower() == ".sql" else []
    excluded = excluded | _dbt_folders(path)

    def skip(folder: Path) -> bool:
        excluded.update(_dbt_folders(folder))
        return folder in excluded

    found = walk(path, skip) if path.is_dir() else ()
    return [file for file in found if file.suffix.lower() == ".sql" and file not in excluded]


def _dbt_code(folder: Path) -> list[Path]:
    """Where a dbt project in `folder` keeps its code, which is dbt's to read."""
    return Project.open(folder, folder).code_folders() if (folder / PROJECT_FILE).is_file() else []


def _dbt_folders(folder: Path) -> set[Path]:
    if not (folder / PROJECT_FILE).is_file():
        return set()
    project = Project.open(folder, folder)
    return {
        *project.code_folders(),
        project.target_folder,
        project.packages_folder,
        folder / "target",
    }
