"""Definitions, wherever they were found, and the workloads that are collected from them."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lineal.model.assets import Asset, Edge, Failure, Finding, Origin
from lineal.model.secrets import scrub
from lineal.pycode.launches import Launch
from lineal.sources.code.files import Files
from lineal.sources.databricks.names import home_owner, mention, page, ref_by_id, ref_by_name
from lineal.sources.databricks.nodes import Node
from lineal.sources.databricks.packaging import Project
from lineal.sources.workloads import Snippet, Started, Workloads

_NAME_FIELDS = ("name", "display_name", "cluster_name", "run_name")
_PRINCIPALS = ("user_name", "service_principal_name", "group_name")


@dataclass(frozen=True, slots=True)
class Checkout:
    """A Git folder in a workspace. `repository` is as `repository_key` gives it."""

    asset: str
    path: str
    repository: str
    branch: str


@dataclass(frozen=True, slots=True)
class Scope:
    """What definitions share: a bundle, a file, or a live workspace."""

    host: str = ""
    is_live: bool = False
    # A bundle's folder, and where in the workspace it puts its files.
    bundle: str | None = None
    deployed_to: str = ""
    # What each `${...}` that stands for an id means.
    references: Mapping[str, Asset] = field(default_factory=dict)
    checkouts: Sequence[Checkout] = ()
    # The ids of the init scripts that every cluster runs.
    global_scripts: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Definition:
    """`key` is its id in the workspace if it `is_deployed`, and else where it is written."""

    kind: str
    key: str
    node: Node
    scope: Scope
    is_deployed: bool = False
    # What it is called if it has no name.
    label: str = ""

    @property
    def id(self) -> str:
        return ref_by_id(self.kind, self.key).id

    @property
    def name(self) -> str:
        given = (self.node[key].text.strip() for key in _NAME_FIELDS)
        return scrub(next(filter(None, given), self.label or f"{self.kind} {self.key}"))

    def asset(self) -> Asset:
        called = (ref_by_name(self.kind, self.name),)
        return Asset(
            ref_by_id(self.kind, self.key),
            self.name,
            self.kind,
            self.node.origin,
            defined=True,
            aliases=called,
            links=called,
            owners=owners_of(self.node),
            description=scrub(self.node["description"].text),
            url=page(self.scope.host, self.kind, self.key) if self.is_deployed else "",
        )


def owners_of(node: Node) -> tuple[str, ...]:
    """Whom it runs as, else its owner, else its creator, else whose folder it is in."""
    # A bundle and the API have different words for the same list.
    rights = (*node["permissions"], *node["access_control_list"])
    owning = (one for one in rights if (one["level"] or one["permission_level"]).text == "IS_OWNER")
    given = (
        *_principals(node["run_as"]),
        node["run_as_user_name"],
        *(name for one in owning for name in _principals(one)),
        *_principals(node["owner"]),
        node["owner_user_name"],
        node["user"]["email"],
        node["creator_user_name"],
        node["creator_name"],
        node["created_by"],
    )
    named = ((one.text,) for one in given if one.text and "${" not in one.text)
    return next(named, home_owner((node["path"] or node["parent_path"]).text))


def _principals(node: Node) -> list[Node]:
    return [node[key] for key in _PRINCIPALS] if node.fields else [node]


def folder_of(node: Node, scope: Scope) -> str:
    """Where a relative path that is written at `node` starts."""
    return "/" if scope.is_live else posixpath.dirname(node.origin.file or "")


class Estate:
    """Takes the same thing twice without harm, since a job is read once for each way it is run."""

    def __init__(
        self, files: Files, definitions: Iterable[Definition], projects: Sequence[Project] = ()
    ) -> None:
        self.files, self.projects = files, projects
        self.definitions = list(definitions)
        self._by_id = {one.id: one for one in self.definitions}
        for one in self.definitions:
            self._by_id.setdefault(ref_by_name(one.kind, one.name).id, one)
        self._assets: dict[str, Asset] = {}
        self._edges: dict[tuple[str, str], Edge] = {}
        self._findings: dict[Finding, None] = {}
        self._started: dict[str, Started] = {}
        self._snippets: list[Snippet] = []

    def definition(self, id: str | None) -> Definition | None:
        return self._by_id.get(id or "")

    def add(self, asset: Asset) -> str:
        old = self._assets.setdefault(asset.id, asset)
        if asset.defined and not old.defined:
            self._assets[asset.id] = replace(asset, failures=old.failures + asset.failures)
        return asset.id

    def uses(self, needed: str, by: str, origin: Origin) -> None:
        self._edges.setdefault((needed, by), Edge(needed, by, "uses", None, origin))

    def needs(self, kind: str, id: Node, by: str, scope: Scope) -> str | None:
        """Join `by` to what it names by id."""
        if not id.text:
            return None
        asset = scope.references.get(id.text)
        if asset is None and ("${" in id.text or "{{" in id.text):
            what = kind.replace("_", " ")
            self.report("unresolved", f"Which {what} {id.text} is cannot be told.", by, id.origin)
            return None
        asset = asset or mention(kind, id.text, id.origin, scope.host)
        self.uses(self.add(asset), by, id.origin)
        return asset.id

    def fail(self, id: str, code: str, message: str, origin: Origin) -> None:
        asset, failure = self._assets[id], Failure(code, scrub(message), origin)
        if failure not in asset.failures:
            self._assets[id] = replace(asset, failures=(*asset.failures, failure))

    def report(self, code: str, message: str, about: str | None, origin: Origin) -> None:
        self._findings[Finding(code, scrub(message), about, origin)] = None

    def start(self, by: str, launch: Launch, origin: Origin) -> None:
        self._started.setdefault(f"{by} {launch!r}", Started(by, launch, origin))

    def query(self, id: str, text: str, origin: Origin, launch: Launch) -> None:
        if text.strip():
            self._snippets.append(Snippet(self._assets[id], text, origin, launch))

    def workloads(self) -> Workloads:
        return Workloads(
            list(self._assets.values()),
            list(self._edges.values()),
            list(self._findings),
            list(self._started.values()),
            self._snippets,
        )
