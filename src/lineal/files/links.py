"""Find where a person can look at an asset: its own page, or its file on the git remote's site."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lineal.files.git import Tops, answer
from lineal.model.assets import Asset
from lineal.model.kinds import DATA_KINDS
from lineal.model.secrets import masked_url

# A URL, or git's `user@host:path`. What stands before the `@` is never kept.
_REMOTE = re.compile(
    r"(?:(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/"
    r"|(?:[^/]*@)?(?P<short>[\w-]+\.[\w.-]+):/?(?!/))(?P<path>[^?#]+?)(?:\.git)?/*(?:[?#].*)?"
)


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
        self._tops = Tops()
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
        place = self._tops.place(self._root, file)
        if place is None:
            return file
        top, inside = place
        if top not in self._sites:
            self._sites[top] = _site(top)
        site = self._sites[top]
        line = asset.origin.line if (asset.origin.line or 0) > 1 else None
        return site.page(inside, line) if site and inside in site.files else file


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
    branch = answer(top, "symbolic-ref", "--quiet", "--short", "HEAD")
    remotes = answer(top, "remote").split()
    tracked = answer(top, "config", "--get", f"branch.{branch}.remote")
    name = next((one for one in (tracked, "origin", *remotes) if one in remotes), None)
    url = web_address(answer(top, "remote", "get-url", "--", name)) if name else None
    if url is None:
        return None
    is_pushed = answer(top, "rev-parse", "--quiet", "--verify", f"refs/remotes/{name}/{branch}")
    files = frozenset(answer(top, "ls-files", "-z").split("\0"))
    return _Site(url, branch if is_pushed else "", files)
