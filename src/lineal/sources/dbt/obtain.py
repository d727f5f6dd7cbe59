"""Get a manifest that matches the project as it is on disk, starting dbt only if need be."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from lineal.clients.dbt.command import Dbt, find_dbt
from lineal.clients.dbt.manifest import Manifest, Node, read_artifact, read_manifest
from lineal.clients.dbt.profile import Profile, read_profile
from lineal.clients.dbt.project import Project, environment_in
from lineal.files.folders import relative
from lineal.graph.order import closure
from lineal.model.errors import InputError
from lineal.model.platforms import platform_named
from lineal.model.words import count, some
from lineal.sources.base import Context
from lineal.sources.dbt.sketch import sketch
from lineal.warehouses.locate import profile_warehouse

_AGAIN = "Fix the project, and run `lineal scan` again."
_NOT_SET_UP = {
    r"dbt found \d+ package.*?installed in \w+": "Run `dbt deps`, and scan again.",
    r"Could not find adapter type \w+": "Install it beside dbt, or name another with LINEAL_DBT.",
    r"Env var required but not provided: \S+": "Set it as you do for dbt, and scan again.",
    r"Credentials in profile .*? invalid": "`dbt debug` says what is wrong with them.",
    r"This version of dbt is not supported with the \S+ package": "Name another with LINEAL_DBT.",
}


@dataclass(frozen=True, slots=True)
class Obtained:
    """`caveat` says in what way the manifest falls short of a fresh, compiled one."""

    manifest: Manifest
    how: str
    project: Project | None = None
    profile: Profile | None = None
    caveat: str = ""
    is_sketch: bool = False

    @property
    def namespace(self) -> str:
        platform = platform_named(self.manifest.metadata.adapter_type)
        return self.profile.namespace if self.profile else platform


class _NotSetUpError(InputError):
    """dbt cannot start for want of something on this machine, and the code is not at fault."""


def obtain_manifest(project: Project, context: Context, state: str, *, has_graph: bool) -> Obtained:
    """`state` is the digest of its files and profile. `has_graph`: dbt made the stored one."""
    theirs = project.target_folder / "manifest.json"
    shown = relative(theirs, context.root)
    # A graph that dbt made is not given up because this shell is not set up for dbt.
    may_sketch = context.may_sketch and not has_graph

    def without_dbt(error: InputError, profile: Profile | None, lacks: str) -> Obtained:
        if not theirs.is_file() or (may_sketch and _read_if_whole(theirs) is None):
            if not may_sketch:
                raise error
            return _sketched(project, profile, error)
        caveat = f"{error.message} The graph is that of {shown}, which {lacks}."
        return Obtained(read_manifest(theirs), f"from {shown}", project, profile, caveat)

    try:
        profile = read_profile(project)
    except InputError as error:
        if project.options.keys() - {"vars"} or (project.options and theirs.is_file()):
            raise
        return without_dbt(error, None, "may be out of date")

    folder = project.state_folder(context.state)
    stamp, ours = folder / "digest", folder / "manifest.json"
    if stamp.is_file() and stamp.read_text() == state and (cached := _read_if_whole(ours)):
        return Obtained(cached, "unchanged since dbt compiled it", project, profile)
    manifest = _read_if_whole(theirs)
    current = manifest is not None and _is_current(manifest, project, profile)
    if manifest is not None and current and manifest.compiled:
        return Obtained(manifest, f"from {shown}", project, profile)
    lacks = "is not compiled" if current else "may be out of date"
    try:
        dbt = find_dbt(project, profile, context.state)
    except InputError as error:
        return without_dbt(error, profile, lacks)
    if manifest is None and theirs.is_file():
        context.say(f"{shown} cannot be read (it may be half written), so it is not used.")
    stamp.unlink(missing_ok=True)
    try:
        obtained = _compile(dbt, has_graph, context)
    except _NotSetUpError as error:
        if not may_sketch:
            raise
        return without_dbt(error, profile, lacks)
    if not obtained.caveat:
        stamp.write_text(state)
    return obtained


def _sketched(project: Project, profile: Profile | None, why: InputError) -> Obtained:
    manifest, is_placed, doubts, disabled = sketch(project)
    models = count(sum(number for _, number in doubts), "model")
    said = (
        why.message,
        why.hint,
        "The project was read without dbt, which is enough to ask but not to recover or fuzz.",
        "Names lack the target's database and schema." * (not is_placed),
        f"Lineage is by table in {models}, for want of {some([name for name, _ in doubts])}."
        * bool(doubts),
    )
    how = f"read without dbt, as {manifest.metadata.adapter_type}"
    how += f"; {count(disabled, 'model')} disabled" * bool(disabled)
    return Obtained(manifest, how, project, profile, " ".join(filter(None, said)), is_sketch=True)


def _compile(dbt: Dbt, has_graph: bool, context: Context) -> Obtained:
    warehouse, path = profile_warehouse(dbt.profile), dbt.folder / "manifest.json"
    hint = "" if context.drafting else "The stored graph is unchanged. " * has_graph + _AGAIN
    offline = dbt.profile.has_plugins or (warehouse is not None and not warehouse.path.exists())
    if warehouse is not None and not offline:
        warehouse.ensure_readable()
    context.say(f"Compiling {dbt.project.setting('name')} with dbt (target {dbt.profile.target})")
    path.unlink(missing_ok=True)
    # To connect would create a missing file, or import the plugins of the user's profile.
    flags = ("--no-introspect", "--no-populate-cache") if offline else ()
    # Tests may be most of a project's nodes, and only a diff reads their SQL.
    untested = () if context.drafting else ("--exclude", "resource_type:test")
    # The default selector, if there is one, must not narrow what is compiled.
    failure = dbt.run("compile", "--select", "fqn:*", *untested, *flags)
    if failure is None:
        return Obtained(read_manifest(path), "compiled by dbt", dbt.project, dbt.profile)

    # dbt writes the manifest once it has parsed, so there is mostly no need to start it again.
    manifest = _read_if_whole(path)
    if manifest is None:
        for pattern, remedy in _NOT_SET_UP.items():
            if found := re.search(pattern, " ".join(failure.split())):
                raise _NotSetUpError(
                    f"dbt cannot start: {found[0].removeprefix('dbt found ')}.", remedy
                )
        if unparsed := dbt.run("parse"):
            raise InputError(f"dbt cannot parse the project:\n{unparsed}", hint)
        manifest = read_manifest(path)
    parsed = Obtained(manifest, "parsed by dbt, not compiled", dbt.project, dbt.profile)
    tables = [node for node in manifest.resources().values() if _is_table(node)]
    states = warehouse.survey({node.table for node in tables}) if warehouse else {}
    lacking = {
        node.unique_id: node.name
        for node in tables
        if node.table in states
        and ((seen := states[node.table]) is None or seen.broken or seen.has_rows is False)
    }
    causes = sorted(lacking[id] for id in _feeding(manifest, failure) if id in lacking)
    in_code = "Compilation Error" in failure and (not causes or "is undefined" in failure)
    # With damage and no graph yet, a broken model elsewhere must not stand in the way of recovery.
    if in_code and (has_graph or context.drafting or not lacking):
        raise InputError(f"dbt cannot compile the project:\n{failure}", hint)
    if offline and not in_code:
        why = "the profile has plugins" if dbt.profile.has_plugins else "the database is missing"
        said = f"dbt could not compile without connecting, and {why}."
    else:
        gone = f" while {some(causes)} {'is' if len(causes) == 1 else 'are'} missing or empty"
        lines = [line.strip() for line in failure.splitlines() if line.strip() != "Runtime Error"]
        said = f"dbt compile failed{gone if causes else ''}: {' '.join(lines[:3])}"
    return replace(parsed, caveat=f"{said.rstrip('.')}. The graph comes from dbt parse instead.")


def _feeding(manifest: Manifest, failure: str) -> set[str]:
    """The nodes that dbt names in an error, and all that they depend on."""
    nodes = manifest.resources()
    files = set(re.findall(r"Error in [\w ]+ \S+ \((.+?)\)", failure))
    failed = [id for id, node in nodes.items() if node.original_file_path in files]
    return closure(failed or nodes, {id: node.depends_on.nodes for id, node in nodes.items()})


def _is_table(node: Node) -> bool:
    kinds = ("model", "seed", "snapshot", "source")
    return (
        node.resource_type in kinds
        and node.materialized not in ("ephemeral", "table_function")
        and not node.is_external
    )


def _read_if_whole(path: Path) -> Manifest | None:
    try:
        return read_manifest(path)
    except InputError:
        return None


def _is_current(manifest: Manifest, project: Project, profile: Profile) -> bool:
    """Whether dbt would write this manifest now. In doubt it is not: that only costs a compile."""
    try:
        results = read_artifact(project.target_folder / "run_results.json")
        arguments = results["args"]
        same_invocation = results["metadata"]["invocation_id"] == manifest.metadata.invocation_id
        written = datetime.fromisoformat(manifest.metadata.generated_at).timestamp()
    except (InputError, KeyError, TypeError, ValueError):
        return False
    code = project.files()
    files = [*code, profile.folder / "profiles.yml"]
    return (
        same_invocation
        and (arguments.get("target") or profile.default_target) == profile.target
        and (arguments.get("vars") or {}) == project.given_vars
        and not any(arguments.get(flag) for flag in ("empty", "sample", "defer", "profile"))
        # The manifest does not record the environment that it was made in.
        and not (profile.reads_environment or environment_in(code))
        and all(file.is_file() and file.stat().st_mtime <= written for file in files)
        and _has_same_files(manifest, project)
    )


def _has_same_files(manifest: Manifest, project: Project) -> bool:
    """Times do not show a file that was deleted, moved in, or put back from an older copy."""
    name = manifest.metadata.project_name
    every = (*manifest.resources().values(), *(n for ns in manifest.disabled.values() for n in ns))
    nodes = [node for node in every if node.package_name == name]
    macros = [macro for macro in manifest.macros.values() if macro.package_name == name]
    named = {project.folder / item.original_file_path for item in nodes}
    named |= {project.folder / macro.original_file_path for macro in macros}
    named |= {project.folder / n.patch_path.partition("://")[2] for n in nodes if n.patch_path}
    present = set(project.own_files())
    code = {file for file in present if file.suffix in (".sql", ".csv") and file.stat().st_size}
    return code <= named <= present and all(
        _checksum(project.folder / node.original_file_path) == node.checksum.get("checksum")
        for node in nodes
        if node.resource_type == "model" and node.checksum.get("name") == "sha256"
    )


def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes().decode(errors="replace").strip().encode()).hexdigest()
