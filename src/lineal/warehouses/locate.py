"""Work out which databases a workspace's tables are in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lineal.clients.dbt.profile import Profile, read_profile
from lineal.clients.dbt.project import Project
from lineal.config import Config, expand
from lineal.files.folders import absolute, relative
from lineal.model.assets import RELATION_KINDS, Asset
from lineal.model.errors import InputError
from lineal.model.fragments import SourceSpec
from lineal.model.names import DECLARED
from lineal.warehouses.duckdb import DuckDBFile


@dataclass(frozen=True, slots=True)
class Warehouses:
    """`default` holds the tables whose source names no database."""

    known: dict[str, DuckDBFile]
    default: DuckDBFile | None

    def of(self, asset: Asset) -> DuckDBFile | None:
        """The file that holds this asset, if it is a table or view in one."""
        if asset.ref.exact or asset.external or (asset.kind or "table") not in RELATION_KINDS:
            return None
        namespace = asset.ref.namespace
        return self.default if namespace in ("", DECLARED) else self.known.get(namespace)


def locate(
    root: Path, config: Config, sources: Iterable[SourceSpec], seen: Sequence[str]
) -> Warehouses:
    """The default is the configured one, else dbt's only one, else the only file here.

    `seen` are the namespaces in which tables were seen before. They come before any search: once
    the warehouse is deleted, the only file here may be its backup.
    """
    known: dict[str, DuckDBFile] = {}
    for spec in sources:
        if spec.type == "dbt" and (root / spec.path).is_dir():
            try:
                found = profile_warehouse(read_profile(Project.at(spec.path, root, spec.options)))
            except InputError:
                continue  # Scanning that source reports it.
            if found:
                known[found.namespace] = found
    if config.warehouse:
        default = _from_url(root, expand(config.warehouse.url))
    else:
        earlier = [root / namespace.removeprefix("duckdb://") for namespace in seen]
        files = [*known.values()] or [_file(root, path) for path in earlier or _files_in(root)]
        default = files[0] if len(files) == 1 else None
    if default:
        default = known.setdefault(default.namespace, default)
    return Warehouses(known, default)


def profile_warehouse(profile: Profile) -> DuckDBFile | None:
    if profile.file is None:
        return None
    return DuckDBFile(profile.namespace, profile.file, profile.cwd, profile.attached)


def _files_in(root: Path) -> list[Path]:
    patterns = ("*.*db", "data/*.duckdb", "db/*.duckdb")
    found = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    named = [path for path in found if path.suffix in (".duckdb", ".ddb", ".db") and path.is_file()]
    return [path for path in named if path.suffix != ".db" or _starts_as_duckdb(path)]


def _starts_as_duckdb(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _from_url(root: Path, url: str) -> DuckDBFile | None:
    """None for another kind of database: its SQL is still scanned."""
    scheme, separator, rest = url.partition("://")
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
    return DuckDBFile(f"duckdb://{relative(path, root)}", path, root)
