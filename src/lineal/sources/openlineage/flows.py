"""Collect the edges that a job's runs, or a dataset's own facets, state."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from lineal.graph.naming import dataset_named
from lineal.model.assets import (
    NOWHERE,
    Asset,
    Basis,
    ColumnEdge,
    Edge,
    EdgeKind,
    Origin,
    Traced,
    weakest,
)
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage.events import Facets


class Flows:
    """`listed` are the datasets that events name in their own right. Others are mentioned here."""

    def __init__(
        self,
        job: str | None,
        listed: Collection[str],
        origin: Origin = NOWHERE,
        basis: Basis = "observed",
    ) -> None:
        self.job, self.listed, self.origin, self.basis = job, listed, origin, basis
        self.mentions: dict[str, Asset] = {}
        self.edges: dict[tuple[str, str, str], Edge] = {}
        self.column_edges: list[ColumnEdge] = []
        # For each output of the run at hand, the inputs that are known to feed it.
        self.stated: dict[str, dict[str, Traced]] = defaultdict(dict)
        # Those outputs of which that is all.
        self.closed: set[str] = set()

    def add_stated(self, target: str, facets: Facets | None, problems: list[str]) -> None:
        for name in ("columnLineage", "lineage") if facets else ():
            if facet := f.read(facets, name, f.Lineage, problems):
                self.add_lineage(target, facet)

    def add_lineage(self, target: str, facet: f.Lineage) -> None:
        if facet.inputs is not None:
            self.closed.add(target)
        whole: dict[str, Traced] = {}
        for one in (*(facet.dataset or ()), *(facet.inputs or ())):
            if source := self.dataset(one.namespace, one.name, one.type):
                if one.field:
                    self._add_column(source, one, target, None, None)
                else:
                    whole[source] = "table"
        for column, field in (facet.fields or {}).items():
            for one in field.input_fields or field.inputs or ():
                if one.field and (source := self.dataset(one.namespace, one.name, one.type)):
                    self._add_column(source, one, target, column, field.transformation_description)
        if whole:
            self.stated[target] = whole | self.stated[target]

    def dataset(self, namespace: str | None, name: str | None, type: str | None) -> str | None:
        if not name or (type and type.upper() == "JOB"):
            return None
        named = dataset_named(namespace or "", name)
        if named.id not in self.listed and named.id not in self.mentions:
            # A producer that parses SQL can take a CTE, or what lies behind one, for an input.
            if self.basis == "reported":
                return None
            self.mentions[named.id] = named.mention()
        return named.id

    def add_feeds(self, target: str, others: Iterable[str] = ()) -> None:
        """From the inputs that are stated to feed it, and by table from `others`."""
        for source, traced in self.stated.get(target, {}).items():
            self.add_edge(source, target, "feeds", traced)
        for source in others:
            self.add_edge(source, target, "feeds", "table")

    def add_edge(self, source: str, target: str, kind: EdgeKind, traced: Traced) -> None:
        """A run that failed may have had no time to tell its columns, so the most exact stands."""
        old = self.edges.get((source, target, kind))
        if old is None or weakest(traced, old.traced) != traced:
            via = self.job if kind == "feeds" else None
            edge = Edge(source, target, kind, via, self.origin, traced, self.basis)
            self.edges[source, target, kind] = edge

    def _add_column(
        self, source: str, one: f.Input, target: str, column: str | None, described: str | None
    ) -> None:
        self.stated[target][source] = "columns"
        field = one.field or ""
        # Whether the value flows, and how. It may do both, as a key that is selected and joined on.
        ways: dict[bool, str | None] = {} if one.transformations else {True: described}
        for way in one.transformations or ():
            is_direct, how = _way(way.type, way.subtype)
            ways.setdefault(is_direct, way.description or (how and f"{field} ({how})"))
        for is_direct, told in ways.items():
            kind: Literal["direct", "indirect"] = (
                "direct" if is_direct and column is not None else "indirect"
            )
            self.column_edges.append(
                ColumnEdge(
                    source, field, target, column, kind, told or field, self.origin, self.basis
                )
            )


@lru_cache(maxsize=64)
def _way(type: str | None, subtype: str | None) -> tuple[bool, str]:
    how = (subtype or "").lower().replace("_", " ")
    return (type or "").upper() != "INDIRECT", "" if how == "identity" else how
