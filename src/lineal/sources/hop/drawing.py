"""Collect the assets, edges and findings of all that was read, each once."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lineal.graph.hosts import host_named
from lineal.model.assets import (
    Asset,
    Column,
    ColumnEdge,
    Edge,
    EdgeKind,
    Finding,
    Origin,
    Traced,
)
from lineal.model.fragments import Fragment
from lineal.model.names import Ref, path_ref
from lineal.model.secrets import scrub_by_form
from lineal.sources.draft import Edges, put_edge
from lineal.sources.hop.addresses import is_known_host
from lineal.sources.hop.diagrams import Box, Diagram

_GRAPH_KINDS = {"label": "labels", "relationship": "relationship types"}


class Drawing:
    """`top` is the scanned folder, from the workspace. Files are named from there."""

    def __init__(self, top: str) -> None:
        self._prefix = f"{top}/".removeprefix("./")
        self.assets: dict[str, Asset] = {}
        self._written: set[str] = set()
        self._columns: dict[str, dict[str, None]] = defaultdict(dict)
        self._edges: Edges = {}
        self._column_edges: dict[ColumnEdge, None] = {}
        self._findings: dict[object, Finding] = {}

    def _add_file(
        self, file: str, kind: str, declared: Iterable[str] = (), about: str = ""
    ) -> Asset:
        """`graph/recorded.py` finds it by a declared name, in the namespace of its kind."""
        name, base = file.removeprefix(self._prefix), posixpath.basename(file)
        typed = dict.fromkeys((name, base, posixpath.splitext(base)[0]))
        aliases = [Ref("hop", (one,), exact=True) for one in typed]
        aliases += [Ref(kind, (one,), exact=True) for one in dict.fromkeys(declared) if one]
        asset = Asset(
            path_ref(file), name, kind, Origin(file, 1), True, tuple(aliases), description=about
        )
        self.assets[asset.id] = asset
        return asset

    def add_unread(self, file: str) -> str:
        """A file that cannot be read is still there to be run, and to have a history."""
        is_workflow = file.lower().endswith((".hwf", ".kjb"))
        return self._add_file(file, "workflow" if is_workflow else "pipeline").id

    def add_diagram(self, diagram: Diagram, descriptions: dict[str, str]) -> None:
        about = scrub_by_form(diagram.root.value("info/description", "description"))
        declared = diagram.name, diagram.root.value("info/name", "name")
        whole = self._add_file(diagram.file, diagram.kind, declared, about)
        kind, base = diagram.box_kind, posixpath.basename(diagram.file)
        for box in diagram.boxes.values():
            name, origin = f"{whole.name}#{box.name}", Origin(diagram.file, box.element.line)
            aliases = [Ref("hop", (one,), True) for one in sorted({name, f"{base}#{box.name}"})]
            # As Hop's lineage events call it.
            aliases += [Ref(kind, (f"{diagram.name}/{box.name}",), True)] * (kind == "transform")
            ref = box_ref(diagram, box)
            self.assets[ref.id] = Asset(
                ref, name, kind, origin, True, tuple(aliases), description=descriptions[box.name]
            )
            self.join(ref.id, whole.id, "uses", origin)
        for hop in diagram.hops:
            source, target = (box_ref(diagram, diagram.boxes[name]).id for name in hop[:2])
            along: EdgeKind = "feeds" if kind == "transform" else "uses"
            self.join(source, target, along, Origin(diagram.file, hop.line))
        self.tell_all(diagram.findings)

    def add_dataset(self, asset: Asset, *, is_written: bool) -> None:
        """Its origin is where it is first written, or else first read."""
        known = self.assets.get(asset.id)
        if known is None or (is_written and not known.defined and asset.id not in self._written):
            self.assets[asset.id] = asset
        if is_written:
            self._written.add(asset.id)

    def add_host(self, address: str, users: Iterable[str], origin: Origin) -> None:
        if is_known_host(address):
            host = host_named(address, origin)
            self.assets.setdefault(host.id, host)
            for user in users:
                self.join(host.id, user, "uses", origin, traced="columns")

    def add_column(self, dataset: str, name: str) -> None:
        self._columns[dataset][name] = None

    def join(
        self,
        source: str,
        target: str,
        kind: EdgeKind,
        origin: Origin,
        via: str | None = None,
        traced: Traced = "table",
    ) -> None:
        edge = Edge(source, target, kind, via, origin, traced)
        put_edge(self._edges, edge, origin if via else origin.file)

    def join_columns(self, edge: ColumnEdge) -> None:
        self._column_edges[edge] = None
        self.add_column(edge.source, edge.source_column)

    def tell(self, finding: Finding, about: object = None) -> None:
        """Of several that are `about` one thing, the first stands."""
        finding = replace(finding, message=scrub_by_form(finding.message))
        self._findings.setdefault(about or finding, finding)

    def tell_all(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.tell(finding)

    def fragment(self) -> Fragment:
        doubts = [*self._alike_but_for_case()]
        feeding = {(edge.source, edge.via) for edge in self._edges.values()}
        edges = (
            # What a file does with a dataset's columns is known if it moves them somewhere.
            replace(edge, traced="columns")
            if edge.kind == "reads" and (edge.source, edge.target) in feeding
            else edge
            for edge in self._edges.values()
        )
        return Fragment(
            assets=tuple(map(self._with_columns, self.assets.values())),
            edges=tuple(edges),
            column_edges=tuple(self._column_edges),
            findings=(*self._findings.values(), *doubts),
        )

    def _with_columns(self, asset: Asset) -> Asset:
        names = self._columns.get(asset.id)
        if not names or asset.defined:
            return asset
        spelled = {n if asset.ref.exact else n.lower(): n for n in names}.values()
        return replace(asset, columns=tuple(map(Column, spelled)), partial=True)

    def _alike_but_for_case(self) -> Iterator[Finding]:
        alike: dict[str, list[Asset]] = defaultdict(list)
        for asset in self.assets.values():
            if asset.kind in _GRAPH_KINDS:
                alike[asset.id.lower()].append(asset)
        for group in (group for group in alike.values() if group[1:]):
            names = " and ".join(sorted(one.name for one in group))
            written = [one for one in group if one.id in self._written]
            unwritten = [one for one in group if one not in written] * (len(written) == 1)
            kinds, first = _GRAPH_KINDS[group[0].kind], (written or group)[0]
            said = [f"The {kinds} {names} differ only in case, and Neo4j keeps them apart."]
            for one in unwritten:
                self._presume(first, one)
                said += [f"Nothing here writes {one.name}, so it is drawn as fed by {first.name}."]
            message = " ".join([*said, "If one is meant, spell it one way."])
            yield from (Finding("case", message, one.id, one.origin) for one in unwritten or group)

    def _presume(self, written: Asset, read: Asset) -> None:
        """Lineage that a slip of case had cut would hide just what the slip puts at risk."""
        self.join(written.id, read.id, "feeds", read.origin, traced="columns")
        said = f"presumed: {written.name} and {read.name} differ only in case"
        for name in list(self._columns[read.id]):
            if name in self._columns[written.id]:
                self.join_columns(
                    ColumnEdge(written.id, name, read.id, name, "direct", said, read.origin)
                )


def box_ref(diagram: Diagram, box: Box) -> Ref:
    return Ref("hop", (f"{diagram.file}#{box.name}",), exact=True)
