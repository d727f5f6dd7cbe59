"""The files of code that there are, and which of them a path or an import means."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable

from lineal.model.names import shared_start

# A notebook is named without its suffix.
SUFFIXES = ("", ".py", ".sql", ".ipynb", ".scala", ".r", ".R")
WHEEL = ".whl/"


class Library:
    """Paths are POSIX. A file in a wheel is `dist/shop.whl/shop/main.py`.

    `read` gives a file's text, or raises InputError. `exists` knows of files beyond `paths`,
    which are read only if code reaches them. Both are sent to other processes, by pickle.
    """

    def __init__(
        self,
        paths: Iterable[str],
        read: Callable[[str], str],
        exists: Callable[[str], bool] | None = None,
    ) -> None:
        self.paths, self.read = sorted(paths), read
        self._known, self._exists = set(self.paths), exists
        # What `exists` has been asked about, and has answered.
        self.probed: dict[str, bool] = {}
        # By the last part of what they are called: without a suffix, or `/__init__.py`.
        self._by_leaf: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._by_leaf[posixpath.basename(_stem(path)).lower()].append(path)

    def has(self, path: str) -> bool:
        if path in self._known or self._exists is None:
            return path in self._known
        if path not in self.probed:
            self.probed[path] = self._exists(path)
        return self.probed[path]

    def notebook(self, reference: str, folder: str) -> str | None:
        """The file that `%run` or a task means, in code or a definition that lies in `folder`.

        A workspace's own path, such as `/Repos/ana/shop/etl/load`, means the one file that shares
        the most of its last parts.
        """
        path = posixpath.normpath(posixpath.join(folder, reference))
        for start in dict.fromkeys((path, path.removeprefix("/Workspace"), path.lstrip("/"))):
            for suffix in SUFFIXES:
                if self.has(start + suffix):
                    return start + suffix
        if reference.startswith(".") or (self.paths and self.paths[0].startswith("/")):
            return None
        wanted = _stem(posixpath.normpath(reference)).lower().split("/")
        found = [
            (shared, path)
            for path in self._by_leaf.get(wanted[-1], ())
            if WHEEL not in path
            and (shared := shared_start(wanted[::-1], _stem(path).lower().split("/")[::-1]))
        ]
        best = [path for shared, path in found if shared == max(found)[0]]
        return _nearest(best, folder)

    def file(self, reference: str, folders: Iterable[str]) -> str | None:
        """The file that code opens, if it is run from one of `folders` or from above them."""
        starts = (start for folder in folders for start in upwards(folder))
        paths = (posixpath.normpath(posixpath.join(start, reference)) for start in starts)
        return next(filter(self.has, paths), None)

    def module(self, name: str, folder: str, search: Iterable[str] = ()) -> str | None:
        """The file that `import name` means in `folder`, with `search` added to `sys.path`."""
        tail = name.replace(".", "/")
        for start in (*search, *upwards(folder)):
            if path := self.module_at(posixpath.join(start, tail)):
                return path
        # As if installed: from a wheel, or from a folder such as `src` that is no package itself.
        found = [
            path
            for path in self._by_leaf.get(name.rpartition(".")[2].lower(), ())
            if path.endswith(".py")
            and _stem(path).endswith(f"/{tail}")
            and not self.has(f"{_stem(path).removesuffix(tail)}__init__.py")
        ]
        return _nearest([path for path in found if WHEEL not in path] or found, folder)

    def module_at(self, stem: str) -> str | None:
        stem = posixpath.normpath(stem)
        paths = (f"{stem}/__init__.py".removeprefix("./"), f"{stem}.py")
        return next(filter(self.has, paths), None)


def holder_of(path: str) -> str:
    """The file on disk: for a module in a wheel, the wheel."""
    wheel, inside, _ = path.partition(WHEEL)
    return wheel + inside[:-1]


def _stem(path: str) -> str:
    stem, suffix = posixpath.splitext(path)
    return stem.removesuffix("/__init__") if suffix.lower() in SUFFIXES else path


def upwards(folder: str) -> list[str]:
    """The folder, and then each that is above it."""
    found = [folder]
    while (parent := posixpath.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def _nearest(paths: list[str], folder: str) -> str | None:
    """The one that shares the most folders with `folder`. None, if several do."""
    near = [shared_start(path.split("/"), folder.split("/")) for path in paths]
    return paths[near.index(max(near))] if near and near.count(max(near)) == 1 else None
