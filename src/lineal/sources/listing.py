"""List the files of a scanned folder, less those that are dbt's to read."""

from collections.abc import Iterator
from pathlib import Path

from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.folders import relative, relative_prefix, walk
from lineal.model.errors import InputError


def is_of_dbt(path: Path) -> bool:
    return any(path.is_relative_to(folder) for up in path.parents for folder in _dbt_code(up))


def files_in(
    path: Path, suffixes: tuple[str, ...], excluded: set[Path], root: Path
) -> Iterator[str]:
    """Relative to `root`. `suffixes` are in lower case."""
    if not path.is_dir():
        if path.name.lower().endswith(suffixes) and path.is_file():
            yield relative(path, root)
        return
    excluded = excluded | _dbt_folders(path)

    def skip(folder: Path) -> bool:
        excluded.update(_dbt_folders(folder))
        return folder in excluded

    for folder, names in walk(path, skip):
        prefix = relative_prefix(folder, root)
        others = {one.name for one in excluded if one.parent == folder}
        yield from (prefix + n for n in names if n.lower().endswith(suffixes) and n not in others)


def _dbt_code(folder: Path) -> list[Path]:
    """Where a dbt project in `folder` keeps its code, which is dbt's to read."""
    return Project.open(folder, folder).code_folders() if (folder / PROJECT_FILE).is_file() else []


def _dbt_folders(folder: Path) -> set[Path]:
    if not (folder / PROJECT_FILE).is_file():
        return set()
    try:
        project = Project.open(folder, folder)
        own = {*project.code_folders(), project.target_folder, project.packages_folder}
    except InputError:  # dbt's source says why.
        return {folder}
    return {*own, folder / "target"}
