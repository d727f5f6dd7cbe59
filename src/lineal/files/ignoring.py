"""What git ignores, worked out with or without a repository."""

import os
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.files.git import GitError, Tops, git
from lineal.files.text import MEGABYTE, read_text
from lineal.model.errors import InputError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# In one name of a pattern. Each multiplies the time to match by the length of a name.
MOST_STARS = 4


@dataclass(frozen=True, slots=True)
class Ignoring:
    """The rules that hold in one folder."""

    # The strongest first, each with the way from its own folder to this one.
    rules: "tuple[tuple[str, GitIgnoreSpec], ...]" = ()
    # The repository, and the way from it to this folder.
    top: Path | None = None
    way: str = ""
    # The folder is ignored, and is entered for the files that git tracks in it.
    is_ignored: bool = False

    @classmethod
    def above(cls, root: Path) -> "Ignoring":
        """The rules that reach `root`. If they ignore it, it was asked for in spite of them."""
        top = Tops().of(os.fspath(root.absolute()))
        if top is None:
            return cls()
        folder, found = Path(top), cls()
        for name in root.absolute().relative_to(top).parts:
            found = found.within(folder, os.access(folder / ".git", os.F_OK), has_rules=True)
            if found._matches(f"{name}/"):
                return cls()
            folder, found = folder / name, found.below(name)
        return found

    def within(self, folder: Path, is_top: bool, *, has_rules: bool) -> "Ignoring":
        """With those of the folder itself."""
        start = self
        if is_top:
            start = Ignoring(_rules_in(_git_folders(folder)[1] / "info" / "exclude"), folder)
        own = _rules_in(folder / ".gitignore") if has_rules else ()
        return replace(start, rules=(*own, *start.rules)) if own else start

    def below(self, name: str) -> "Ignoring":
        rules = tuple((f"{way}{name}/", spec) for way, spec in self.rules)
        return Ignoring(rules, self.top, f"{self.way}{name}/", self._matches(f"{name}/"))

    def ignores(self, name: str) -> bool:
        """A folder's name ends in a slash. No rule applies to what git tracks."""
        return self._matches(name) and not (self.top and self.way + name in _tracked(self.top))

    def _matches(self, name: str) -> bool:
        if self.is_ignored:
            return True
        for way, spec in self.rules:
            if (verdict := spec.check_file(way + name).include) is not None:
                return verdict
        return False


def patterns_in(file: Path) -> "GitIgnoreSpec | None":
    """As git does, it passes over a line that is no pattern, such as `build\\`."""
    try:
        lines = read_text(file, MEGABYTE).splitlines()
    except InputError:
        return None
    if not any(line.strip() and line[0] != "#" for line in lines):
        return None
    from pathspec import GitIgnoreSpec

    def is_pattern(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            return False
        return max(name.count("*") for name in line.split("/")) <= MOST_STARS

    return GitIgnoreSpec.from_lines(filter(is_pattern, lines))


def _rules_in(file: Path) -> "tuple[tuple[str, GitIgnoreSpec], ...]":
    return (("", patterns),) if (patterns := patterns_in(file)) else ()


def _git_folders(top: Path) -> tuple[Path, Path]:
    """A work tree's own, and the one that it shares with the other work trees."""

    def pointed_at(file: Path, otherwise: Path) -> Path:
        try:
            return file.parent / file.read_text().removeprefix("gitdir:").strip()
        except (OSError, ValueError):
            return otherwise

    own = pointed_at(top / ".git", top / ".git")
    return own, pointed_at(own / "commondir", own)


def _tracked(top: Path) -> frozenset[str]:
    try:
        index = (_git_folders(top)[0] / "index").stat()
    except (OSError, ValueError):
        return frozenset()
    return _listed(top, (index.st_ino, index.st_mtime_ns, index.st_size))


@lru_cache(8)
def _listed(top: Path, version: object) -> frozenset[str]:
    """Files and their folders. Each source walks the folder, and git is asked once."""
    try:
        files = os.fsdecode(git(top, "ls-files", "-z")).split("\0")
    except GitError:
        return frozenset()
    folders = {file.rpartition("/")[0] for file in files}
    ways = (folder.split("/") for folder in folders)
    above = ("/".join(way[: depth + 1]) + "/" for way in ways for depth in range(len(way)))
    return frozenset((*files, *above))
