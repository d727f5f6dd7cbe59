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
from lineal.graph.walk import upstream
from lineal.model.assets import Edge
from lineal.model.errors import InputError
from lineal.model.fragments import SourceSpec
from lineal.model.words import some
from lineal.sources.base import Context
from lineal.warehouses.locate import profile_warehouse

_UNCHANGED = "The stored graph is unchanged. Fix the project, and run `lineal scan` again."


@dataclass(frozen=True, slots=True)
class Obtained:
    """`caveat` says in what way the manifest falls short of a fresh, compiled one."""

    manifest: Manifest
    how: str
    project: Project | None = None
    profile: Profile | None = None
    caveat: str = ""

    @property
    def namespace(self) -> str:
        return self.profile.namespace if self.profile else self.manifest.metadata.adapter_type


def obtain_manifest(project: Project, spec: SourceSpec, context: Context, state: str) -> Obtained:
    """`state` is the digest of the project's files and profile."""
    theirs = project.target_folder / "manifest.json"
    shown = relative(theirs, context.root)
    try:
        profile = read_profile(project)
    except InputError as error:
        if not theirs.is_file() or project.options:
            raise
        caveat = f"{error.message} The graph is that of {shown}, which may be out of date."
        return Obtained(read_manifest(theirs), f"from {shown}", project, None, caveat)

    folder = project.state_folder(context.state)
    stamp, ours = folder / "digest", folder / "manifest.json"
    if stamp.is_file() and stamp.read_text() == state and (cached := _read_if_whole(ours)):
        return Obtained(cached, "unchanged since dbt compiled it", project, profile)
    manifest = _read_if_whole(theirs)
    current = manifest is not None and _is_current(manifest, project, profile)
    if manifest is not None and current and manifest.compiled:
        return Obtained(manifest, f"from {shown}", project, profile)
    try:
        dbt = find_dbt(project, profile, context.state)
    except InputError as error:
        if not theirs.is_file():
            hint = f"{error.hint} A manifest.json can be scanned without dbt."
            raise InputError(error.message, hint) from None
        lacks = "is not compiled" if current else "may be out of date"
        caveat = f"{error.message} The graph is that of {shown}, which {lacks}."
        return Obtained(read_manifest(theirs), f"from {shown}", project, profile, caveat)
    if manifest is None and theirs.is_file():
        context.say(f"{shown} cannot be read (it may be half written), so it is not used.")
    stamp.unlink(missing_ok=True)
    obtained = _compile(dbt, spec.id in context.stored, context)
    if not obtained.caveat:
        stamp.write_text(state)
    return obtained


def _compile(dbt: Dbt, has_graph: bool, context: Context) -> Obtained:
    warehouse, path = profile_warehouse(dbt.profile), dbt.folder / "manifest.json"
    hint = "" if context.drafting else _UNCHANGED
    offline = dbt.profile.has_plugins or (warehouse is not None and not warehouse.path.exists())
    if warehouse is not None and not offline:
        warehouse.ensure_readable()
    context.say(f"Compiling {dbt.project.setting('name')} with dbt (target {dbt.profile.target})")
    path.unlink(missing_ok=True)
    # To connect would create a missing file, or import the plugins of the user's profile.
    flags = ("--no-introspect", "--no-populate-cache") if offline else ()
    # The default selector, if there is one, must not narrow what is compiled.
    failure = dbt.run("compile", "--select", "fqn:*", *flags)
    if failure is None:
        return Obtained(read_manifest(path), "compiled by dbt", dbt.project, dbt.profile)

    # dbt writes the manifest once it has parsed, so there is mostly no need to start it again.
    manifest = _read_if_whole(path)
    if manifest is None:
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
    if not failed:
        return set(nodes)
    walked = upstream(
        failed,
        lambda ids: (
            Edge(up, id) for id in ids if id in nodes for up in nodes[id].depends_on.nodes
        ),
    )
    return set(walked.depth)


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
