"""Lay out a folder as a commit has it, somewhere else, with what git does not track still in reach.

A project needs more than its commits to be read: profiles, packages, an environment, a database.
"""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath

from lineal.files.generated import is_generated
from lineal.files.git import answer, git
from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError

_CODE_SUFFIXES = tuple(
    ".sql .py .ipynb .scala .r .yml .yaml .md .jinja .hpl .hwf .ktr .kjb .prpt .xml".split()
)
# To git, this depth is the whole history. Unlike --unshallow, it suits a whole clone too.
_ALL_COMMITS = 2**31 - 1
_LARGEST_COPY = 4 * MEGABYTE
# Paths in a project may lead this far out of it.
_LEVELS_ABOVE = 2
_NO_FILE = ("000000", "120000", "160000")

# By path from the top, the contents that differ from those on disk; None for no file.
Overlay = dict[str, bytes | None]


def commits_of(top: Path, ref: str) -> tuple[str, str | None]:
    """The commit to compare with, and the one to compare, or None for the working tree.

    As in a pull request, the first is where the two parted, unless `A..B` says otherwise.
    """
    dots = "..." if "..." in ref else ".."
    first, is_range, last = ref.partition(dots)
    base, head = (_commit(top, one or "HEAD") for one in (first, last))
    if is_range != "..":
        base = answer(top, "merge-base", base, head)
    if not base:
        hint = f"To compare two commits as they are, give {first or 'HEAD'}..{last or 'HEAD'}."
        if answer(top, "rev-parse", "--is-shallow-repository") == "true":
            hint = (
                f"This clone is shallow. Run `git fetch --depth={_ALL_COMMITS}`, or raise the"
                " fetch depth of the checkout: in GitHub Actions, `fetch-depth: 0`."
            )
        message = f"{first or 'HEAD'} and {last or 'HEAD'} have no commit in common in {top}."
        raise InputError(message, hint)
    return base, head if is_range else None


def is_code(path: str) -> bool:
    """Hop keeps its connections as JSON."""
    is_hops = path.endswith(".json") and "metadata" in PurePosixPath(path).parts
    return is_hops or path.lower().endswith(_CODE_SUFFIXES)


def overlay_of(top: Path, commit: str, is_read: Callable[[Path], bool]) -> Overlay:
    """An untracked file is new if it is code, has moved, or `is_read` as code is.

    Any other is what both sides need. `diff-index` is used since it never writes the index.
    """
    words = _listed(top, "diff-index", "--raw", "--no-renames", "--ignore-submodules", commit)
    blobs: dict[str, str | None] = {}
    for about, path in zip(words[::2], words[1::2], strict=True):
        mode, now, blob, _, _ = about.removeprefix(":").split()
        if mode not in _NO_FILE or now not in _NO_FILE:
            blobs[path] = None if mode in _NO_FILE else blob
    gone = {PurePosixPath(path).name for path in blobs if not (top / path).exists()}
    new = (
        path
        for path in filter(_is_own, _listed(top, "ls-files", "--others", "--exclude-standard"))
        if is_code(path) or PurePosixPath(path).name in gone or is_read(top / path)
    )
    contents = _contents(top, sorted(set(filter(None, blobs.values()))))
    old = {path: contents[blob] if blob else None for path, blob in blobs.items()}
    return dict.fromkeys(new) | old


def differing(top: Path, first: Overlay, second: Overlay) -> list[str]:
    def content(overlay: Overlay, path: str) -> bytes | None:
        on_disk = (
            (top / path).read_bytes() if path not in overlay and (top / path).is_file() else None
        )
        data = overlay.get(path, on_disk)
        return data and data.replace(b"\r\n", b"\n")

    return sorted(path for path in first | second if content(first, path) != content(second, path))


def mirror(top: Path, root: Path, places: Collection[Path], overlay: Overlay, into: Path) -> Path:
    """Gives where the workspace's `root` is in it. Only `places` are copied; the rest are links."""
    common = Path(os.path.commonpath([top, root]))
    start = [common, *common.parents][: _LEVELS_ABOVE + 1][-1]
    others = ("--others", "--ignored", "--exclude-standard", "--directory")
    ignored = {top / path for path in _listed(top, "ls-files", *others)}
    changed = {top / path: data for path, data in overlay.items()}
    ways = {folder for path in (*places, root / "_", *changed) for folder in path.parents}
    todo = [(start, start in places)]
    for folder, is_wanted in todo:
        (there := into / folder.relative_to(start)).mkdir(parents=True)
        for path in _entries(folder):
            wanted = is_wanted or path in places
            is_kept = path not in ignored and path.name[0] != "." and not path.is_symlink()
            if path in changed:
                continue
            if _is_output(path) and path not in ways:
                _link_databases(path, there / path.name)
                continue
            if path.is_dir() and (path in ways or (wanted and is_kept and not is_generated(path))):
                todo.append((path, wanted))
            elif wanted and is_kept and path.is_file() and path.stat().st_size < _LARGEST_COPY:
                shutil.copyfile(path, there / path.name)
            else:
                _link(path, there / path.name)
    _write({into / path.relative_to(start): data for path, data in changed.items()}, into)
    return into / root.relative_to(start)


def _write(files: Mapping[Path, bytes | None], within: Path) -> None:
    for path, data in files.items():
        # Never through a link, which would lead back into the user's folder.
        if data is not None and path.resolve().is_relative_to(within.resolve()):
            is_blocked = path.is_dir() or any(folder.is_file() for folder in path.parents)
            if not is_blocked:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)


def _link(path: Path, link: Path) -> None:
    try:
        link.symlink_to(path, path.is_dir())
    except OSError as error:
        hint = "On Windows, turn on Developer Mode, which allows links."
        raise InputError(f"Cannot link to {path}: {error.strerror}.", hint) from None


def _link_databases(output: Path, into: Path) -> None:
    """Many a profile keeps its DuckDB file in `target`."""
    for file in _entries(output) if output.name == "target" else ():
        if file.name.removesuffix(".wal").endswith((".duckdb", ".ddb", ".db")):
            into.mkdir(exist_ok=True)
            _link(file, into / file.name)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _is_output(path: Path) -> bool:
    """dbt's would describe the other side's code."""
    is_dbts = path.name in ("target", "logs") and (path.parent / "dbt_project.yml").exists()
    return is_dbts or path.name in (".git", ".lineal")


def _is_own(path: str) -> bool:
    *folders, name = PurePosixPath(path).parts
    is_theirs = {"dbt_packages", "site-packages", "node_modules", "target"}.intersection(folders)
    is_own = not is_theirs and not any(part[0] == "." for part in (*folders, name))
    return is_own and name != "profiles.yml"


def _commit(top: Path, ref: str) -> str:
    if found := answer(
        top, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}"
    ):
        return found
    hint = (
        "Give a branch, a tag or a commit. A clone made for CI may need `git fetch origin BRANCH`."
    )
    raise InputError(f"git knows no commit called {ref} in {top}.", hint)


def _listed(top: Path, command: str, *words: str) -> list[str]:
    return os.fsdecode(git(top, command, "-z", *words, "--")).split("\0")[:-1]


def _contents(top: Path, blobs: list[str]) -> dict[str, bytes]:
    data = git(top, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs).encode())
    found, at = {}, 0
    for blob in blobs:
        start = data.index(b"\n", at) + 1
        size = data[at:start].split()[-1]
        if not size.isdigit():
            hint = "Clone without --filter, or check that commit out once."
            raise InputError(f"This clone lacks the contents of the blob {blob}.", hint)
        found[blob], at = data[start : start + int(size)], start + int(size) + 1
    return found
