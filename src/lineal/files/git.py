"""Ask the user's git about a repository. Nothing in it is written, and no remote is reached."""

import os
import subprocess
from pathlib import Path

from lineal.model.errors import InputError
from lineal.model.secrets import child_environment, scrub

# A repository's own configuration could otherwise name a program for git to start.
_SETTINGS = ("core.fsmonitor=false", "log.showSignature=false", "protocol.allow=never")
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
# A hook is given these, and they would stand for whichever repository is asked about.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(InputError):
    """git is absent, or has refused."""


def git(top: Path | str, *words: str, given: bytes = b"", seconds: float | None = None) -> bytes:
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    kept = {name: value for name, value in child_environment().items() if name not in _OF_A_HOOK}
    try:
        done = subprocess.run(
            ["git", "-C", os.fspath(top), *settings, *words],
            input=given,
            capture_output=True,
            env=kept | _QUIET,
            timeout=seconds,
            check=False,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise GitError(f"Cannot run git: {error}.", "Install git, and put it on PATH.") from None
    if done.returncode:
        said = scrub(" ".join(done.stderr.decode(errors="replace").split()))
        raise GitError(f"git {words[0]} failed in {top}: {said or 'it gave no reason'}")
    return done.stdout


def answer(top: Path | str, *words: str) -> str:
    """To a small question. Empty if git is absent, or has none."""
    try:
        return git(top, *words, seconds=20).decode(errors="replace").strip()
    except GitError:
        return ""


class Tops:
    """Finds the top folder of the repository that a folder is in, without starting git."""

    def __init__(self) -> None:
        self._known: dict[str, str | None] = {}

    def of(self, folder: str) -> str | None:
        if folder not in self._known:
            parent = os.path.dirname(folder)  # noqa: PTH120
            is_top = os.path.exists(f"{folder}/.git")  # noqa: PTH110
            self._known[folder] = (
                folder if is_top else self.of(parent) if parent != folder else None
            )
        return self._known[folder]

    def place(self, root: Path | str, file: str) -> tuple[str, str] | None:
        """The top of the repository that a file of the workspace is in, and its path from there."""
        path = os.path.normpath(os.path.join(root, file))  # noqa: PTH118
        top = None if "://" in file else self.of(os.path.dirname(path))  # noqa: PTH120
        return None if top is None else (top, path[len(top) :].replace(os.sep, "/").lstrip("/"))
