"""Walk a folder as a person would: past what git ignores, environments and build output."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from lineal.files.generated import is_generated
from lineal.files.ignoring import Ignoring
from lineal.model.errors import InputError


class _Listing(NamedTuple):
    rules: Ignoring
    files: list[str]
    folders: list[Path]
    strays: list[str]


# By the root of the walk, which the rules depend on, and the folder.
_listings = ContextVar[dict[tuple[Path, Path], _Listing]]("listings")


@contextmanager
def listing_once() -> Iterator[None]:
    """Meanwhile each folder is listed once, though every source of a scan walks it."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


def walk(
    root: Path, skip: Callable[[Path], bool], on_stray: Callable[[Path], None] = lambda _: None
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder from `root` down, with its files' names. Those for which `skip` holds are passed.

    To make a Path of each file would take longer than to list it. `on_stray` hears of what is
    neither a file nor a folder, or has a name that no store could hold.
    """
    todo = [(root, Ignoring.above(root))]
    seen, known = {root.resolve()}, _listings.get({})
    while todo:
        folder, rules = todo.pop()
        if (root, folder) not in known:
            known[root, folder] = _listing(folder, rules)
        rules, files, folders, strays = known[root, folder]
        for name in strays:
            on_stray(folder / name)
        below = []
        for path in (path for path in folders if not skip(path)):
            # A link may lead back up, or to a folder that is walked anyway.
            real = path.resolve()
            if real not in seen and not (path.is_symlink() and real.is_relative_to(root)):
                seen.add(real)
                below.append((path, rules.below(path.name)))
        yield folder, [*files]
        todo += reversed(below)


def _listing(folder: Path, above: Ignoring) -> _Listing:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        hint = "Fix its permissions, or name it in .gitignore."
        raise InputError(f"Cannot list {folder}: {error.strerror}.", hint) from error
    rules = above.within(folder, ".git" in entries, has_rules=".gitignore" in entries)
    found = _Listing(rules, [], [], [])
    for name, entry in sorted(entries.items()):
        try:
            is_file, is_folder = entry.is_file(), entry.is_dir()
        except OSError:  # A link that leads to itself.
            is_file = is_folder = False
        if name[0] == "." or rules.ignores(name + "/" * is_folder):
            continue
        if not (is_file or is_folder) or not is_storable(name):
            found.strays.append(name)
        elif is_file:
            found.files.append(name)
        elif not is_generated(folder / name):
            found.folders.append(folder / name)
    return found


def files_at(path: Path, suffixes: tuple[str, ...], excluded: Collection[Path]) -> Iterator[Path]:
    """The file itself, or those of a folder, if they end so. `suffixes` are in lower case."""
    folders = walk(path, excluded.__contains__) if path.is_dir() else [(path.parent, [path.name])]
    for folder, names in folders:
        files = (folder / name for name in names if name.lower().endswith(suffixes))
        yield from (file for file in files if file not in excluded)


def is_storable(name: str) -> bool:
    """Python holds the bytes of a file's name that are not UTF-8 as lone surrogates."""
    return name.isascii() or printable(name) == name


def printable(name: str) -> str:
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key by which `2_load.sql` comes before `10_report.sql`."""
    pieces = re.split(r"(\d{1,30})", name.lower())
    return [(int(piece), "") if odd % 2 else (-1, piece) for odd, piece in enumerate(pieces)]


def absolute(root: Path, path: str | Path) -> Path:
    """The inverse of `relative`. Links are not followed, so the two give back the same text."""
    return Path(os.path.normpath(root / path))


def relative(path: Path, root: Path) -> str:
    """How a path is written in the store: from the workspace, so that the folder can move."""
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def relative_prefix(folder: Path, root: Path) -> str:
    """What the `relative` paths of a folder's files begin with."""
    return f"{relative(folder, root)}/".removeprefix("./")


def hash_file(path: Path) -> str:
    try:
        with path.open("rb", buffering=0) as file:
            hash = hashlib.sha256()
            while chunk := file.read(1 << 16):
                hash.update(chunk)
            return hash.hexdigest()
    except OSError as error:
        return f"unreadable: {error.strerror}"


def sync(path: Path) -> None:
    """Have a file, or a folder's list of names, survive a loss of power."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, text: str) -> None:
    """Whatever happens meanwhile, the file has its old text or all of the new."""
    partial = path.with_suffix(".part")
    partial.write_text(text)
    sync(partial)
    partial.replace(path)


def hash_files(paths: Iterable[Path], root: Path) -> dict[str, str]:
    return {relative(path, root): hash_file(path) for path in paths}
