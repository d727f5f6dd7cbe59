"""What a folder's scripts name and do not make: other sources' tables, and data files."""

import glob
from functools import cache
from pathlib import Path

from lineal.files.folders import relative
from lineal.model.assets import Asset, Schema
from lineal.model.names import Name, Ref
from lineal.sources.base import Context
from lineal.warehouses.files import file_schema


def namespace_of(context: Context) -> str:
    """Only a configured warehouse is evidence of where these tables are."""
    default = context.warehouses.default
    return default.namespace if default and context.config.warehouse else ""


class Surroundings:
    """`answers` are the schemas that the scripts were given, in earlier scans too."""

    def __init__(self, context: Context, folder: Path, answers: dict[Name, Schema]) -> None:
        self.context, self.folder, self.answers = context, folder, answers
        self.namespace = namespace_of(context)
        self._file_schema = cache(file_schema)

    def changed(self) -> list[Name]:
        """The tables whose columns are not what they were."""
        return [name for name, old in list(self.answers.items()) if self.table(name) != old]

    def table(self, name: Name) -> Schema:
        ref = Ref(self.namespace, name)
        self.answers[name] = self.context.schema(Asset(ref, ref.name))
        return self.answers[name]

    def file(self, path: str, script: str) -> Schema:
        if "://" in path:
            return Schema()
        return self._file_schema(self.context.root / self.location(path, script))

    def location(self, path: str, script: str) -> str:
        """Scripts are run from the workspace, from the scanned folder or from their own."""
        if "://" in path or path[:1] == "@" or Path(path).is_absolute():
            return path
        root = self.context.root
        starts = root, self.folder, (root / script).parent
        found = (s for s in starts if any(glob.iglob(path, root_dir=s)))  # noqa: PTH207
        return relative(next(found, root) / path, root)
