"""Folders of `.sql` files: which table feeds which, and each table's recipe."""

import glob
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.folders import hash_files, natural, relative, walk
from lineal.files.text import MEGABYTE, read_text
from lineal.graph.identity import merge
from lineal.model.assets import Asset, Edge, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.names import Name, Ref, path_ref
from lineal.model.recipes import Recipe, Statement
from lineal.model.secrets import scrub
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sql.dialects import detect_dialect
from lineal.sql.recipes import Build, build_of, statements_of
from lineal.sql.scripts import Script, Write, read_script
from lineal.sql.statements import dialect_named

FILE_LIMIT = 16 * MEGABYTE

_CHANGES_ROWS = ("create", "add", "overwrite", "clear", "change")


class SqlSource:
    options = frozenset({"dialect"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        if any(path.is_relative_to(folder) for up in path.parents for folder in _dbt_code(up)):
            return []
        return [path] if _files(path, set()) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        files = hash_files(_own_files(spec, context), context.root)
        return digest(files, spec.options, _namespace(context))

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        texts: dict[str, str] = {}
        findings = []
        for path in _own_files(spec, context):
            file = relative(path, context.root)
            try:
                texts[file] = read_text(path, FILE_LIMIT)
            except InputError as error:
                message = f"{error.message} {error.hint}".replace(str(path), file).strip()
                findings.append(Finding("unreadable", message, None, Origin(file)))
        if "dialect" in spec.options:
            dialect, how = dialect_named(spec.options["dialect"]), ""
        elif context.warehouses.default:
            dialect, how = "duckdb", ", the warehouse's dialect"
        else:
            dialect, how = detect_dialect(list(texts.values())), " (detected; --dialect overrides)"
        builder = _Builder(spec, context, dialect, findings)
        scripts = [read_script(texts[file], file, dialect) for file in sorted(texts, key=natural)]
        return builder.build(scripts, f"{count(len(texts), 'file')}, read as {dialect}{how}")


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


def _namespace(context: Context) -> str:
    """Only a configured warehouse is evidence of where these tables are."""
    default = context.warehouses.default
    return default.namespace if default and context.config.warehouse else ""


class _Builder:
    def __init__(
        self, spec: SourceSpec, context: Context, dialect: str, findings: list[Finding]
    ) -> None:
        self._root, self._dialect, self._findings = context.root, dialect, findings
        scanned = context.path(spec)
        self._folder = scanned if scanned.is_dir() else scanned.parent
        self._namespace = _namespace(context)
        self._assets: dict[str, Asset] = {}
        self._edges: dict[tuple[str, str, str, str | None], Edge] = {}
        self._writes: dict[str, list[Write]] = defaultdict(list)
        self._definitions: dict[str, Write] = {}

    def build(self, scripts: list[Script], summary: str) -> Fragment:
        for script in scripts:
            self._findings += script.findings
            self._definitions |= {one.effect.target[0].lower(): one for one in script.definitions}
        for script in scripts:
            for write in script.writes:
                self._add(write)
        # `orders` in one file and `main.orders` in the next are one table, with one recipe.
        asset_of = merge(self._assets.values()).asset_of
        by_table: dict[str, list[Write]] = defaultdict(list)
        for id, writes in self._writes.items():
            if id in asset_of:
                by_table[asset_of[id]] += writes
        recipes = [
            recipe for id, writes in by_table.items() if (recipe := self._recipe(id, writes))
        ]
        for script in scripts:
            self._find_overtaken(script, asset_of)
        return Fragment(
            assets=tuple(self._assets.values()),
            edges=tuple(self._edges.values()),
            recipes=tuple(recipes),
            findings=tuple(self._findings),
            summary=summary,
        )

    def _add(self, write: Write) -> None:
        effect, origin = write.effect, write.statement.origin
        if effect.verb == "drop":
            # To drop a table is not to have one, so this alone makes no asset.
            self._writes[Ref(self._namespace, effect.target).id].append(write)
            return
        inputs = self._inputs(write)
        target = self._table(effect.target, origin) if effect.target else None
        if effect.verb == "export":
            target = self._path(effect.path, origin)
        if not inputs and target is None:
            return
        script = self._script(origin)
        for source in inputs:
            self._edge(Edge(source, script, "reads", None, origin))
            if target is not None:
                self._edge(Edge(source, target, "feeds", script, origin))
        for what in effect.reads.unknown:
            message = f"What this reads through {what} is only known when it runs."
            self._findings.append(Finding("unresolved", scrub(message), target, origin))
        if target is not None:
            self._edge(Edge(script, target, "writes", None, origin))
            self._writes[target].append(write)
            asset = self._assets[target]
            if effect.verb in ("create", "export") and not asset.defined:
                kind = asset.kind or ("view" if effect.is_view else "table")
                ref = Ref(self._namespace, effect.target) if effect.target else asset.ref
                name = ref.name if effect.target else asset.name
                self._assets[target] = Asset(ref, name, kind, origin, True, columns=effect.columns)

    def _inputs(self, write: Write) -> list[str]:
        """What a statement reads, itself or through the macros that it calls."""
        ids, todo, seen = [], [write.effect.reads], set[str]()
        while todo:
            reads = todo.pop()
            ids += [self._table(name, write.statement.origin) for name in reads.tables]
            ids += [self._path(path, write.statement.origin) for path in reads.files]
            called = sorted((reads.objects & self._definitions.keys()) - seen)
            seen.update(called)
            todo += (self._definitions[name].effect.reads for name in called)
        return ids

    def _recipe(self, id: str, writes: list[Write]) -> Recipe | None:
        writes.sort(key=lambda write: (natural(write.statement.origin.file or ""), write.place))
        asset = self._assets[id]
        build = _export(writes) if asset.kind == "path" else build_of(writes)
        self._assets[id] = replace(asset, history=build.history or None, note=build.why_not)
        if not build.writes:
            if build.doubt:
                message = f"{asset.name} has no recipe: {build.why_not}."
                self._findings.append(Finding("unresolved", message, id, asset.origin))
            return None
        statements = tuple(statements_of(build.writes, self._definitions))
        return Recipe(
            asset=id,
            action="sql",
            fingerprint=_fingerprint(statements),
            origin=build.writes[0].statement.origin,
            contents=build.contents,
            statements=statements,
            dialect=self._dialect,
        )

    def _find_overtaken(self, script: Script, asset_of: dict[str, str]) -> None:
        """A table built from another that the script then changes: a rebuild would differ."""

        def id_of(name: Name) -> str | None:
            return asset_of.get(Ref(self._namespace, name).id)

        readers: dict[str | None, dict[str | None, Write]] = defaultdict(dict)
        made: set[str | None] = set()
        for write in script.writes:
            target = id_of(write.effect.target) if write.effect.target else None
            if write.effect.verb not in _CHANGES_ROWS:
                continue
            inputs = {id_of(name) for name in write.effect.reads.tables}
            for reader, earlier in readers.pop(target, {}).items() if target in made else ():
                if reader not in inputs and target is not None:
                    message = (
                        f"It is built from {self._assets[target].name}, which line "
                        f"{write.statement.origin.line} then changes. A rebuild reads the result."
                    )
                    self._findings.append(
                        Finding("order", message, reader, earlier.statement.origin)
                    )
            made.add(target)
            for source in (inputs - {target}) & made:
                readers[source][target] = write

    def _table(self, name: Name, origin: Origin) -> str:
        ref = Ref(self._namespace, name)
        return self._assets.setdefault(ref.id, Asset(ref, ref.name, origin=origin)).id

    def _path(self, location: str, origin: Origin) -> str:
        location = scrub(location)
        if "://" not in location:
            # Scripts are run from the workspace, from the scanned folder or from their own.
            starts = self._root, self._folder, (self._root / (origin.file or "")).parent
            start = next((s for s in starts if any(glob.iglob(location, root_dir=s))), self._root)  # noqa: PTH207
            location = (
                location if Path(location).is_absolute() else relative(start / location, self._root)
            )
        ref = path_ref(location)
        name = location.rstrip("/")
        return self._assets.setdefault(ref.id, Asset(ref, name, "path", origin)).id

    def _script(self, origin: Origin) -> str:
        file = origin.file or ""
        ref = path_ref(file)
        if ref.id not in self._assets:
            name = relative(self._root / file, self._folder)
            aliases = (Ref("file", (name,), exact=True),)
            self._assets[ref.id] = Asset(ref, name, "sql_file", Origin(file), True, aliases)
        return ref.id

    def _edge(self, edge: Edge) -> None:
        self._edges.setdefault((edge.source, edge.target, edge.kind, edge.via), edge)


def _export(writes: list[Write]) -> Build:
    return Build((writes[0],)) if len(writes) == 1 else Build(why_not="several statements write it")


def _fingerprint(statements: tuple[Statement, ...]) -> str:
    # Without files and lines: a statement that only moves is the same recipe.
    return digest([statement.sql for statement in statements])
