"""Find the warehouse that a project's profile points at. Credentials are never kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lineal.clients.dbt.project import PROJECT_FILE, Project, environment_of
from lineal.clients.dbt.settings import dbt_variable, render
from lineal.files.folders import absolute, relative
from lineal.files.yaml import read_yaml
from lineal.model.errors import InputError
from lineal.model.platforms import namespace_at
from lineal.model.secrets import is_secret_name, scrub
from lineal.model.stamps import canonical, digest

_FILE = "profiles.yml"
_SPELLINGS = {"database": "dbname", "pass": "password"}
_LIBPQ = (
    "host port user password dbname role search_path sslmode sslcert sslkey sslrootcert".split()
)


@dataclass(frozen=True, slots=True)
class Profile:
    """`file` is the DuckDB file, when the warehouse is one on this machine."""

    folder: Path
    target: str
    # The target that dbt uses when it is told none.
    default_target: str
    namespace: str
    threads: int
    file: Path | None
    # It is that file, or a DuckDB in memory.
    is_local_duckdb: bool
    # dbt takes relative paths from the folder it is started in.
    cwd: Path
    # Other DuckDB files, by alias.
    attached: tuple[tuple[str, Path], ...]
    # Connecting would import the user's Python.
    has_plugins: bool
    reads_environment: bool
    fingerprint: str


class Target(NamedTuple):
    """What a model's Jinja knows as `target`. What is not known is empty."""

    # Projects that name tables by their target give them the names that others know under this one.
    name: str = "prod"
    type: str = ""
    database: str = ""
    schema: str = ""


def read_target(project: Project) -> Target:
    """As much of it as can be told: there may be no profile, or its variables may not be set."""
    try:
        path = _find(project)
        name, _, output = _output(project, path)
    except InputError:
        return Target()

    def value(*keys: str) -> str:
        try:
            raw = next((output[key] for key in keys if output.get(key)), "")
            return render(raw, path, project.given_vars)
        except InputError:
            return ""

    adapter, schema = value("type"), value("schema", "dataset")
    database = value("database", "dbname", "project", "catalog")
    if adapter == "duckdb":
        stem = Path(value("path").rpartition(":")[2]).stem
        return Target(name, adapter, database or stem or "memory", schema or "main")
    return Target(name, adapter, database, schema)


def read_profile(project: Project) -> Profile:
    path = _find(project)

    def value(raw: object) -> str:
        return render(raw, path, project.given_vars)

    target, default, output = _output(project, path)
    adapter = value(output.get("type", ""))
    file, location, cwd, attached = None, "", project.folder, []
    if adapter == "duckdb":
        location = value(output.get("path", ":memory:"))
        if _is_local(location):
            cwd = _started_in(project, location)
            file = _absolute(cwd, location)
        namespace = f"duckdb://{relative(file, project.workspace)}" if file else adapter
        for entry in output.get("attach") or ():
            other = value(entry.get("path", "")) if _attaches_duckdb(entry) else ""
            if _is_local(other):
                alias = value(entry.get("alias") or Path(other).name.split(".")[0])
                attached.append((alias, _absolute(cwd, other)))
    else:
        namespace = _namespace(adapter, output, value)
    threads = value(output.get("threads", 1))
    public = canonical(_without_secrets({**output, "threads": None}))
    return Profile(
        folder=path.parent,
        target=target,
        default_target=default,
        namespace=namespace,
        threads=max(1, int(threads)) if threads.isdigit() else 1,
        file=file,
        is_local_duckdb=file is not None or (location == ":memory:" and "remote" not in output),
        cwd=cwd,
        attached=tuple(attached),
        has_plugins=bool(output.get("plugins")),
        reads_environment="env_var" in public,
        fingerprint=digest(target, namespace, scrub(public), environment_of(public)),
    )


def postgres_settings(project: Project) -> dict[str, str] | None:
    """libpq's settings, and `role`, if the target is PostgreSQL. They are for connecting only."""
    path = _find(project)
    output = _output(project, path)[2]
    if render(output.get("type", ""), path, project.given_vars) != "postgres":
        return None
    given = {_SPELLINGS.get(key, key): value for key, value in output.items() if value is not None}
    found = {key: render(given[key], path, project.given_vars) for key in _LIBPQ if key in given}
    if search_path := found.pop("search_path", ""):
        found["options"] = "-c search_path=" + search_path.replace(" ", "\\ ")
    return {key: value for key, value in found.items() if value}


def _find(project: Project) -> Path:
    """As dbt does: the option, the environment, the folder it starts in, then `~/.dbt`."""
    if given := project.options.get("profiles_dir"):
        folders = [_absolute(project.workspace, given)]
    elif given := dbt_variable("PROFILES_DIR"):
        folders = [_absolute(project.workspace, given), _absolute(project.folder, given)]
    else:
        folders = [project.folder, project.workspace, Path.home() / ".dbt"]
    for folder in folders:
        if (folder / _FILE).is_file():
            return folder / _FILE
    raise InputError(
        f"There is no {_FILE} in {' or '.join(map(str, dict.fromkeys(folders)))}.",
        "Name its folder with `lineal scan --profiles-dir DIR`, or set DBT_PROFILES_DIR.",
    )


def _output(project: Project, path: Path) -> tuple[str, str, Mapping[str, Any]]:
    """The target's name, the default target as written, and the target's settings."""
    profiles = read_yaml(path)
    name = dbt_variable("PROFILE") or project.setting("profile")
    if not name:
        raise InputError(f"{project.folder / PROJECT_FILE} names no profile.")
    profile = profiles.get(name)
    if not isinstance(profile, dict):
        others = ", ".join(str(key) for key in profiles if key != "config") or "none"
        raise InputError(f"{path} has no profile called {name}.", f"Its profiles: {others}.")
    outputs = profile.get("outputs") if isinstance(profile.get("outputs"), dict) else {}
    default = str(profile.get("target", "default"))
    target = (
        project.options.get("target")
        or dbt_variable("TARGET")
        or render(default, path, project.given_vars)
    )
    if not outputs or not isinstance(outputs.get(target), dict):
        raise InputError(
            f"The profile {name} in {path} has no target called {target}.",
            f"Choose one with --target: {', '.join(map(str, outputs or ())) or 'it has none'}.",
        )
    return target, default, outputs[target]


def _namespace(adapter: str, output: Mapping[str, Any], value: Any) -> str:
    """The location as OpenLineage writes it, or only the platform if that cannot be told."""
    try:
        host = value(output.get("host") or output.get("account") or "")
        return namespace_at(adapter, host, value(output.get("port") or ""))
    except InputError:
        return namespace_at(adapter, "")


def _started_in(project: Project, location: str) -> Path:
    """The project's folder, unless the database shows that dbt is run from the workspace."""
    here, above = (_absolute(folder, location) for folder in (project.folder, project.workspace))
    return project.workspace if above.exists() and not here.exists() else project.folder


def _attaches_duckdb(entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("type", "duckdb") == "duckdb"


def _is_local(location: str) -> bool:
    # `md:`, `s3://` and `:memory:` are not, but `C:` is.
    return bool(location) and ":" not in location[:1] + location[2:]


def _absolute(folder: Path, path: str) -> Path:
    return absolute(folder, Path(path).expanduser())


def _without_secrets(value: object) -> object:
    if isinstance(value, dict):
        return {str(k): _without_secrets(v) for k, v in value.items() if not is_secret_name(str(k))}
    return [_without_secrets(item) for item in value] if isinstance(value, list) else value
