"""A dbt project, or a manifest on its own."""

from pathlib import Path

from filelock import FileLock

from lineal.clients.dbt.manifest import read_catalog, read_manifest
from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.folders import hash_file, walk
from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.sources.base import Context
from lineal.sources.dbt.fragment import build_fragment
from lineal.sources.dbt.obtain import Obtained, obtain_manifest

_MANIFEST = "manifest.json"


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
            if Project.open(folder, root).settings.get("profile"):
                projects.append(folder)
            return True

        files = [file for file in walk(path, is_project) if file.name == _MANIFEST]
        # git usually ignores `target`, so the walk does not go there.
        usual = [file for file in (path / _MANIFEST, path / "target" / _MANIFEST) if file.is_file()]
        return projects or [file for file in dict.fromkeys(usual + files) if _is_dbts(file)][:1]

    def digest(self, spec: SourceSpec, context: Context) -> str:
        path = context.path(spec)
        if path.is_file():
            return digest(hash_file(path))
        project = Project.open(path, context.root, spec.options)
        files = project.digest()
        try:
            return digest(files, read_profile(project).fingerprint)
        except InputError:
            return files

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        path = context.path(spec)
        if path.is_file():
            obtained = Obtained(read_manifest(path), "from the manifest alone")
            return build_fragment(obtained, read_catalog(path.with_name("catalog.json")), context)
        project = Project.open(path, context.root, spec.options)
        folder = project.state_folder(context.state)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "scan.lock"):
            obtained = obtain_manifest(project, spec, context, self.digest(spec, context))
            catalog = read_catalog(project.target_folder / "catalog.json")
            return build_fragment(obtained, catalog, context)


def _is_dbts(manifest: Path) -> bool:
    """Web apps have a `manifest.json` too. One with no end is reported, as it may be dbt's."""
    with manifest.open("rb") as file:
        head = file.read(64 * MEGABYTE).replace(b"\0", b"")
    return b"dbt_schema_version" in head or not head.rstrip().endswith(b"}")
