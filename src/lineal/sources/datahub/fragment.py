"""Make a fragment of a catalog's entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from lineal.clients.datahub.urns import parse
from lineal.model.assets import RELATION_KINDS, ColumnEdge, Edge, EdgeKind, Finding, Origin
from lineal.model.fragments import Fragment, Listing
from lineal.model.names import Name, is_tail
from lineal.model.recipes import UNRUNNABLE, Check
from lineal.model.secrets import scrub
from lineal.model.stamps import digest
from lineal.model.words import count, some
from lineal.sources.base import Context
from lineal.sources.datahub.assertions import Query, Table
from lineal.sources.datahub.assets import assets_of, label_of
from lineal.sources.datahub.catalog import Catalog
from lineal.sources.datahub.conditions import UnrunnableError
from lineal.sources.datahub.entities import JOBS, OURS, Entity
from lineal.sql.text.dialects import dialect_of
from lineal.sql.text.masking import masked

_LONGEST_CLAIM = 100


def catalog_fragment(catalog: Catalog, origin: Origin, context: Context) -> Fragment:
    return _Reader(catalog, origin, context).fragment()


class _Reader:
    def __init__(self, catalog: Catalog, origin: Origin, context: Context) -> None:
        self._catalog, self._context = catalog, context
        self._assets = assets_of(catalog, origin, context.warehouses)
        # The id of the asset of each entity that is kept.
        self._ids = {one.urn: self._assets[catalog.leader(one.urn)].id for one in catalog.kept()}
        self._findings: list[Finding] = []

    def fragment(self) -> Fragment:
        catalog = self._catalog
        column_edges, checks = tuple(self._column_edges()), tuple(self._checks())
        traced = {(edge.source, edge.target) for edge in column_edges}
        edges = (
            replace(e, traced="columns") if (e.source, e.target) in traced else e
            for e in self._edges()
        )
        unrun = len(self._findings)
        for one in catalog.entities.values():
            if one.urn in self._ids or one.type == "assertion":
                said = (
                    Finding("unparsed", p, self._ids.get(one.urn), one.origin) for p in one.problems
                )
                self._findings += said
        kinds = Counter(asset.kind.replace("_", " ") for asset in self._assets.values())
        told = [count(number, kind) for kind, number in kinds.most_common()] or ["no assets"]
        told += [f"{count(len(checks), 'assertion')} as checks"] if checks else []
        told += [f"{count(unrun, 'assertion')} that cannot be run"] if unrun else []
        return Fragment(
            assets=tuple(self._assets.values()),
            edges=tuple(edges),
            column_edges=column_edges,
            checks=checks,
            listings=tuple(self._listings()),
            findings=(*self._findings, *self._cut_off()),
            summary=", ".join(told),
        )

    def _edges(self) -> Iterator[Edge]:
        found: dict[tuple[str, str, EdgeKind, str | None], Origin] = {}
        inputs: dict[str, list[str]] = defaultdict(list)
        outputs: dict[str, list[tuple[str, Origin]]] = defaultdict(list)
        for one in self._catalog.kept():
            for source, target in sorted(one.links):
                if ends := self._ends(source, target):
                    kind = _kind(parse(source).type, parse(target).type)
                    found.setdefault((*ends, kind, None), one.origin)
                    inputs[ends[1]] += ends[:1] if kind == "reads" else ()
                    outputs[ends[0]] += [(ends[1], one.origin)] if kind == "writes" else []
        for job, written in outputs.items():
            for target, origin in written:
                found |= {(source, target, "feeds", job): origin for source in inputs[job]}
        return (
            Edge(source, target, kind, via, origin, basis="catalog")
            for (source, target, kind, via), origin in found.items()
        )

    def _column_edges(self) -> Iterator[ColumnEdge]:
        seen: set[tuple[str, ...]] = set()
        for one in self._catalog.kept():
            for source, column, target, to, how in one.flows:
                if (ends := self._ends(source, target)) and (
                    key := (*ends, column, to)
                ) not in seen:
                    seen.add(key)
                    is_bare = how in ("", "NONE") or how.startswith(OURS)
                    yield ColumnEdge(
                        ends[0],
                        column,
                        ends[1],
                        to or None,
                        "direct" if to else "indirect",
                        column if is_bare else scrub(masked(how)),
                        one.origin,
                        "catalog",
                    )

    def _ends(self, source: str, target: str) -> tuple[str, str] | None:
        """None if either is not kept, or if they are a table and its dbt node."""
        if source not in self._ids or target not in self._ids:
            return None
        ends = self._ids[source], self._ids[target]
        return ends if ends[0] != ends[1] or source == target else None

    def _cut_off(self) -> Iterator[Finding]:
        catalog = self._catalog
        lost: dict[str, set[str]] = defaultdict(set)
        for source, target in catalog.links() if catalog.outside else ():
            if source in catalog.outside and target in catalog.groups:
                lost[target].add(parse(source).name)
        for urn, names in sorted(lost.items()):
            asset, sources = self._assets[urn], some(sorted(names))
            message = f"{asset.name} is made from {sources}, which the filters leave out."
            yield Finding("filtered", message, asset.id, asset.origin)

    def _checks(self) -> Iterator[Check]:
        has_dbt = any(spec.type == "dbt" for spec in self._context.sources)
        taken: set[str] = set()
        for one in sorted(self._catalog.assertions(), key=lambda one: one.urn):
            asset, info = self._assets[self._catalog.leader(one.subject)], one.assertion or {}
            is_dbts = "dbt_unique_id" in one.properties
            try:
                if is_dbts and has_dbt:
                    continue
                if is_dbts:
                    raise UnrunnableError("it is dbt's, which runs it if its project is scanned")
                if asset.kind not in RELATION_KINDS:
                    raise UnrunnableError(f"it is about a {asset.kind}, and not a table")
                query = self._query(one)
            except UnrunnableError as error:
                message = f"The assertion {one.urn} on {asset.name} is not run: {error}."
                self._findings.append(Finding(UNRUNNABLE, scrub(message), asset.id, one.origin))
                continue
            claim = " ".join(str(info.get("description") or query.claim).split())[:_LONGEST_CLAIM]
            name = scrub(f"{asset.ref.leaf}: {claim}").encode(errors="replace").decode()
            name += f" ({digest(one.urn)[:6]})" if name in taken else ""
            taken.add(name)
            yield Check(
                asset.id,
                name,
                "fresh" if query.age else "sql",
                digest(query.sql, query.age),
                one.origin,
                reads=tuple(sorted({asset.id, *self._read(query, asset.ref.namespace)})),
                sql=query.sql,
                ages=(query.age, 0),
                assertion=one.urn,
            )

    def _query(self, assertion: Entity) -> Query:
        leader, default = self._catalog.leader(assertion.subject), self._context.warehouses.default
        dialect = dialect_of(parse(leader).platform)
        engine = default.dialect if default else "postgres" if dialect == "postgres" else "duckdb"
        table = Table(self._assets[leader].columns, dialect or engine, engine)
        return table.query(assertion.assertion or {})

    def _read(self, query: Query, namespace: str) -> Iterator[str]:
        for name in query.reads:
            tables = self._tables[namespace, name[-1].lower()]
            found = [id for id, parts in tables if is_tail(name, parts)]
            yield from found if len(found) == 1 else ()

    @cached_property
    def _tables(self) -> dict[tuple[str, str], list[tuple[str, Name]]]:
        tables = defaultdict(list)
        for asset in self._assets.values():
            tables[asset.ref.namespace, asset.ref.leaf].append((asset.id, asset.ref.parts))
        return tables

    def _listings(self) -> Iterator[Listing]:
        catalog = self._catalog
        listings = {}
        for urn, group in catalog.groups.items():
            tags = (catalog[label] for one in group for label in one.labels)
            listings[urn] = Listing(
                self._assets[urn].id,
                tuple(one.urn for one in group),
                tuple(one.urn for one in group if not one.exists),
                tags={tag.urn: label_of(tag) for tag in tags if tag.type == "tag"},
            )
        hash_of = cache(lambda urn: catalog[urn].hash)
        for one in (*catalog.kept(), *catalog.assertions()):
            listings[catalog.leader(one.subject or one.urn)].inward[one.urn] = hash_of(one.urn)
        # An edge also comes or goes with a job that is left out, and with the deletion of an end.
        for one in (*catalog.kept(), *catalog.jobs_outside()):
            for ends in sorted(one.links):
                above, below = (listings.get(catalog.leader(urn)) for urn in ends)
                read = (urn for urn in ends if urn in catalog.entities)
                hashes = {urn: hash_of(urn) for urn in (one.urn, *read)}
                if below:
                    below.inward.update(hashes)
                if above:
                    above.outward.update(hashes)
        return iter(listings.values())


def _kind(source: str, target: str) -> EdgeKind:
    """Of the edge between entities of these types."""
    if source in JOBS:
        return "uses" if target in (*JOBS, "dataFlow") else "writes"
    return "reads" if target in JOBS else "feeds"
