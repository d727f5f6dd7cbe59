"""Gather a fragment piece by piece, with nothing in it twice."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from lineal.model.assets import (
    Asset,
    Basis,
    ColumnEdge,
    Edge,
    EdgeKind,
    Finding,
    Origin,
    Traced,
    weakest,
)
from lineal.model.fragments import Fragment
from lineal.model.secrets import scrub

# In place of a column: only which rows there are matters, as to `count(*)`.
ROWS = "*"


class Use(NamedTuple):
    """A column of an asset that something is made from. With no `column`, it may be any."""

    asset: str
    column: str = ""
    direct: bool = True
    expression: str = ""


def indirectly(uses: Iterable[Use]) -> list[Use]:
    return [use._replace(direct=False) for use in uses]


Edges = dict[tuple[object, ...], Edge]


def put_edge(edges: Edges, edge: Edge, apart: object = None) -> None:
    """Of those that are alike, and in `apart`, the first stands, traced no better than any."""
    first = edges.setdefault(key := (edge.source, edge.target, edge.kind, edge.via, apart), edge)
    if first.traced != edge.traced:
        edges[key] = replace(first, traced=weakest(first.traced, edge.traced))


class Draft:
    """`basis` is that of its edges, unless one says otherwise."""

    def __init__(self, basis: Basis = "code") -> None:
        self._basis = basis
        self._assets: dict[Asset, None] = {}
        self._edges: Edges = {}
        self._column_edges: dict[ColumnEdge, None] = {}
        self._findings: dict[Finding, None] = {}

    def add(self, asset: Asset) -> str:
        self._assets[asset] = None
        return asset.id

    def link(
        self,
        source: str,
        kind: EdgeKind,
        target: str,
        origin: Origin,
        traced: Traced = "columns",
        via: str | None = None,
        basis: Basis | None = None,
    ) -> None:
        edge = Edge(source, target, kind, via, origin, traced, basis or self._basis)
        put_edge(self._edges, edge, origin.file)

    def chain(self, *ids: str, origin: Origin) -> None:
        """Each is needed by the next. An empty id is passed over."""
        for needed, needing in pairwise(filter(None, ids)):
            self.link(needed, "uses", needing, origin)

    def feed(self, uses: Iterable[Use], target: str, column: str | None, origin: Origin) -> None:
        """With no `column`, they shape all of the target."""
        for use in uses:
            self.link(use.asset, "feeds", target, origin, "columns" if use.column else "table")
            if use.column not in ("", ROWS):
                self.flow(use, target, column, origin)

    def flow(
        self, use: Use, target: str, column: str | None, origin: Origin, basis: Basis | None = None
    ) -> None:
        edge = ColumnEdge(
            use.asset,
            use.column,
            target,
            column,
            "direct" if use.direct and column is not None else "indirect",
            use.expression or use.column,
            origin,
            basis or self._basis,
        )
        self._column_edges[edge] = None

    def note(
        self,
        code: str,
        message: str,
        asset: str | None,
        origin: Origin,
        *,
        of_columns: bool = False,
    ) -> None:
        self._findings[Finding(code, scrub(message), asset, origin, of_columns)] = None

    def fragment(self, summary: str, digest: str = "", revision: str = "") -> Fragment:
        return Fragment(
            assets=tuple(self._assets),
            edges=tuple(self._edges.values()),
            column_edges=tuple(self._column_edges),
            findings=tuple(self._findings),
            summary=summary,
            digest=digest,
            revision=revision,
        )
