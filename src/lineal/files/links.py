"""Find where a person can look at an asset: its own page, or its file on the git remote's site."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lineal.model.assets import Asset
from lineal.model.kinds import DATA_KINDS
from lineal.model.secrets import masked_url

# A URL, or git's `user@host:path`. What stands before the `@` is never kept.
_REMOTE = re.compile(
    r"(?:(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/"
    r"|(?:[^/]*@)?(?P<short>[\w-]+\.[\w.-]+):/?(?!/))(?P<path>[^?#]+?)(?:\.git)?/*(?:[?#].*)?"
)
_SECONDS = 20


@dataclass(frozen=True, slots=True)
class _Site:
    """`files` are the paths that git tracks: no other has a page."""

    url: str
    branch: str
    files: frozenset[str]

    def page(self, path: str, line: int | None) -> str:
        host, file, branch = self.url.split("/")[2], quote(path), quote(self.branch or "HEAD")
        if "/_git/" in self.url:
            version = f"&version=GB{branch}" if self.branch else ""
            return f"{self.url}?path=/{file}{version}" + (f"&line={line}" if line else "")
        if host == "bitbucket.org":
            return f"{self.url}/src/{branch}/{file}" + (f"#lines-{line}" if line else "")
        blob = "-/blob" if "gitlab" in host else "blob"
        return f"{self.url}/{blob}/{branch}/{file}" + (f"#L{line}" if line else "")


class Links:
    """It asks git once about each repository, and reaches no remote."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._tops: dict[str, str | None] = {}
        self._sites: dict[str, _Site | None] = {}

    def of(self, asset: Asset) -> str | None:
        file = asset.origin.file
        if asset.url:
            return asset.url
        # The first file to mention a table is not that table's.
        if not file or (asset.kind in DATA_KINDS and not asset.defined):
            return None
        if "://" in file or asset.recorded:
            return masked_url(re.sub(r"(?<=://)[^/]*@", "", file, count=1))
        path = os.path.normpath(os.path.join(self._root, file))  # noqa: PTH118
        top = self._top(os.path.dirname(path))  # noqa: PTH120
        if top is None:
            return file
        if top not in self._sites:
            self._sites[top] = _site(top)
        site, inside = self._sites[top], path[len(top) :].replace(os.sep, "/").lstrip("/")
        line = asset.origin.line if (asset.origin.line or 0) > 1 else None
        return site.page(inside, line) if site and inside in site.files else file

    def _top(self, folder: str) -> str | None:
        if folder not in self._tops:
            parent = os.path.dirname(folder)  # noqa: PTH120
            is_top = os.path.exists(f"{folder}/.git")  # noqa: PTH110
            self._tops[folder] = (
                folder if is_top else self._top(parent) if parent != folder else None
            )
        return self._tops[folder]


def web_address(remote: str) -> str | None:
    """A repository's page, without credentials. None for a remote that is a folder."""
    found = _REMOTE.fullmatch(remote.strip())
    if found is None:
        return None
    host, path = found["host"] or found["short"], found["path"]
    if host == "ssh.dev.azure.com" and len(parts := path.split("/")) == 4:
        return f"https://dev.azure.com/{parts[1]}/{parts[2]}/_git/{parts[3]}"
    if (found["scheme"] or "").startswith("http"):
        return f"{found['scheme']}://{host}{found['port'] or ''}/{path}"
    return f"https://{host}/{path}"


def _site(top: str) -> _Site | None:
    # A branch that was never pushed has no page, so the remote's own default stands in.
    branch = _git(top, "symbolic-ref", "--quiet", "--short", "HEAD")
    remotes = _git(top, "remote").split()
    tracked = _git(top, "config", "--get", f"branch.{branch}.remote")
    name = next((one for one in (tracked, "origin", *remotes) if one in remotes), None)
    url = web_address(_git(top, "remote", "get-url", "--", name)) if name else None
    if url is None:
        return None
    is_pushed = _git(top, "rev-parse", "--quiet", "--verify", f"refs/remotes/{name}/{branch}")
    files = frozenset(_git(top, "ls-files", "-z").split("\0"))
    return _Site(url, branch if is_pushed else "", files)


def _git(top: str, *words: str) -> str:
    """Empty if git is absent, or has no answer."""
    # A repository's own configuration could otherwise name a program for git to start.
    command = ["git", "-C", top, "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
