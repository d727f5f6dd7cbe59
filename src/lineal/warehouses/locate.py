"""Work out which databases a workspace's tables are in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lineal.clients.dbt.profile import Profile, postgres_settings, read_profile
from lineal.clients.dbt.project import Project
from lineal.config import Config, expand
from lineal.files.folders import absolute, relative
from lineal.model.assets import RELATION_KINDS, Asset
from lineal.model.errors import InputError
from lineal.model.fragments import SourceSpec
from lineal.model.kinds import is_catalogued
from lineal.model.names import DECLARED, fold
from lineal.warehouses.base import Warehouse
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.postgres.database import Postgres, has_driver

_DUCKDB = "duckdb://"


@dataclass(frozen=True, slots=True)
class Warehouses:
    """`known` is by id. `default` holds the tables whose source names no database."""

    known: dict[str, Warehouse]
    default: Warehouse | None

    def of(self, asset: Asset) -> Warehouse | None:
        """The database that holds this asset, if it is a table or view in one."""
        namespace, parts = asset.ref.namespace, asset.ref.parts
        # A table that some code names stays one, whatever kind `lineal.toml` gives it.
        kinds = ("", *RELATION_KINDS)
        is_other = asset.kind not in kinds if namespace == DECLARED else asset.kind == "function"
        if asset.ref.exact or asset.external or is_other:
            return None
        # Only a scan of its database knows of it, which does not make it the project's.
        if asset.recorded and asset.observed and "://" in namespace:
            return None
        if namespace in self.known or namespace in ("", DECLARED):
            return self.known.get(namespace, self.default)
        # A catalog gives only the platform, and so the name must tell the rest.
        if self.default and namespace == self.default.dialect and is_catalogued(asset):
            return self.default if fold(parts[:-2]) in ((), fold((self.default.catalog,))) else None
        # A server has several databases, and only a full name says which.
        named = self.known.get(f"{namespace}/{parts[0]}") if parts[2:] else None
        return named or (
            self.default if self.default and self.default.namespace == namespace else None
        )


def locate(
    root: Path, config: Config, sources: Iterable[SourceSpec], seen: Sequence[str]
) -> Warehouses:
    """The default is the configured one, else dbt's only one, else the only file here.

    `seen` are the namespaces in which tables were seen before. They come before any search: once
    the warehouse is deleted, the only file here may be its backup.
    """
    known: dict[str, Warehouse] = {}
    for spec in sources:
        if spec.type == "dbt" and (root / spec.path).is_dir():
            try:
                found = project_warehouse(Project.at(spec.path, root, spec.options))
            except InputError:
                continue  # Scanning that source reports it.
            if found:
                known[found.id] = found
    if config.warehouse:
        default = _from_url(root, expand(config.warehouse.url))
    else:
        earlier = [root / name.removeprefix(_DUCKDB) for name in seen if name.startswith(_DUCKDB)]
        files = [*known.values()] or [_file(root, path) for path in earlier or _files_in(root)]
        default = files[0] if len(files) == 1 else None
    if default:
        default = known.setdefault(default.id, default)
    return Warehouses(known, default)


def project_warehouse(project: Project) -> Warehouse | None:
    """None if only dbt can reach it."""
    profile = read_profile(project)
    settings = postgres_settings(project) if profile.file is None and has_driver() else None
    if settings is None or "dbname" not in settings:
        return profile_warehouse(profile)
    return Postgres(profile.namespace, settings["dbname"], settings, settings.pop("role", ""))


def profile_warehouse(profile: Profile) -> DuckDBFile | None:
    if profile.file is None:
        return None
    return DuckDBFile(profile.namespace, profile.file, profile.cwd, profile.attached)


def _files_in(root: Path) -> list[Path]:
    near = _matching(root, "*.*db", "data/*.duckdb", "db/*.duckdb")
    deeper = [] if near else _matching(root, "data/*/*.duckdb")
    return near or [path for path in deeper if not re.search("back|bak|arch|old", path.parent.name)]


def _matching(root: Path, *patterns: str) -> list[Path]:
    found = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    named = [path for path in found if path.suffix in (".duckdb", ".ddb", ".db") and path.is_file()]
    return [path for path in named if path.suffix != ".db" or starts_as_duckdb(path)]


def starts_as_duckdb(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _from_url(root: Path, url: str) -> Warehouse | None:
    """None for another kind of database: its SQL is still scanned."""
    scheme, separator, rest = url.partition("://")
    if separator and scheme.lower().partition("+")[0] in ("postgres", "postgresql"):
        return Postgres.at(f"postgresql://{rest}")
    if separator and scheme.lower() != "duckdb":
        return None
    if not separator or not rest.startswith("/") or rest == "/":
        raise InputError(
            f"The warehouse url in lineal.toml names no file: {url}",
            'Write url = "duckdb:///warehouse.duckdb", with a fourth slash for an absolute path.',
        )
    return _file(root, Path(rest[1:]).expanduser())


def _file(root: Path, path: Path) -> DuckDBFile:
    path = absolute(root, path)
    return DuckDBFile(f"{_DUCKDB}{relative(path, root)}", path, root)
