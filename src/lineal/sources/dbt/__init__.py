"""A dbt project, or a manifest on its own."""

from dataclasses import replace
from pathlib import Path

from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.folders import hash_file, walk
from lineal.files.streams import start_of
from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.sources.base import Context
from lineal.sources.cache import open_cache

_MANIFEST = "manifest.json"
# Begins the digest of a project that was read without dbt.
_SKETCHED = "sketch:"


class DbtSource:
    options = frozenset({"target", "profiles_dir", "vars", "dbt"})
    by_file = False

    def find(self, path: Path, root: Path) -> list[Path]:
        if path.is_file() and path.suffix.lower() == ".json":
            return [path]
        for folder in (path, *path.parents):
            if (folder / PROJECT_FILE).is_file():
                code = Project.open(folder, root).code_folders()
                if path in (folder, folder / PROJECT_FILE) or any(map(path.is_relative_to, code)):
                    return [folder]
        if not path.is_dir():
            return []
        projects: list[Path] = []

        def is_project(folder: Path) -> bool:
            if not (folder / PROJECT_FILE).is_file():
                return False
            # One with no profile is a package, which is read through the projects that use it.
            try:
                is_package = not Project.open(folder, root).settings.get("profile")
            except InputError:  # To read it will say why.
                is_package = False
            projects.extend([folder] * (not is_package))
            return True

        files = [at / _MANIFEST for at, names in walk(path, is_project) if _MANIFEST in names]
        # git usually ignores `target`, so the walk does not go there.
        usual = [file for file in (path / _MANIFEST, path / "target" / _MANIFEST) if file.is_file()]
        return projects or [file for file in dict.fromkeys(usual + files) if _is_dbts(file)][:1]

    def digest(self, spec: SourceSpec, context: Context) -> str:
        state, stored = _state(spec, context), context.stored.get(spec.id)
        # A sketch stands for questions. Before a plan it counts as changed, so dbt is tried again.
        stands = context.may_sketch and stored and stored.digest == _SKETCHED + state
        return _SKETCHED + state if stands else state

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        # Every scan loads this module, to look for projects.
        from lineal.clients.dbt.manifest import read_catalog, read_manifest
        from lineal.sources.dbt.fragment import build_fragment
        from lineal.sources.dbt.obtain import Obtained, obtain_manifest

        path, state = context.path(spec), _state(spec, context)
        # Its lock also keeps two scans from running dbt in one folder.
        with open_cache(context.state, spec.id) as cache:
            if path.is_file():
                obtained, target = (
                    Obtained(read_manifest(path), "from the manifest alone"),
                    path.parent,
                )
            else:
                project = Project.open(path, context.root, spec.options)
                project.state_folder(context.state).mkdir(parents=True, exist_ok=True)
                was = context.stored[spec.id].digest if spec.id in context.stored else ""
                has_graph = bool(was) and not was.startswith(_SKETCHED)
                obtained = obtain_manifest(project, context, state, has_graph=has_graph)
                target = project.target_folder
            fragment = build_fragment(
                obtained, read_catalog(target / "catalog.json"), context, cache
            )
        return replace(fragment, digest=_SKETCHED * obtained.is_sketch + state)


def _state(spec: SourceSpec, context: Context) -> str:
    path = context.path(spec)
    if path.is_file():
        return digest(hash_file(path))
    project = Project.open(path, context.root, spec.options)
    files = project.digest()
    try:
        return digest(files, read_profile(project).fingerprint)
    except InputError:
        return files


def _is_dbts(manifest: Path) -> bool:
    """Web apps have a `manifest.json` too. One with no end is reported, as it may be dbt's."""
    head = start_of(manifest, 64 * MEGABYTE)
    return "dbt_schema_version" in head or not head.rstrip().endswith("}")
