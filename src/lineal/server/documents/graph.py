"""Assets, edges and the answers to questions about them."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, AliasPath, Field, FiniteFloat

from lineal.model import answers
from lineal.model import assets as model
from lineal.model.inquiries import Person, Severity
from lineal.model.recipes import Check, Recipe
from lineal.server.documents.base import (
    CountedPage,
    Document,
    Json,
    JsonObject,
    Names,
    Order,
    TargetName,
    Text,
    Window,
)
from lineal.server.documents.history import RecordedRun


def _or_origin(name: str) -> AliasChoices:
    return AliasChoices(name, AliasPath("origin", name))


class Located(Document):
    file: str | None = Field(validation_alias=_or_origin("file"))
    line: int | None = Field(validation_alias=_or_origin("line"))


class Asset(Located):
    id: str
    kind: str
    name: str
    owners: Names
    tags: Names
    columns: Sequence[model.Column]


class Assets(CountedPage):
    assets: Sequence[Asset]


class Finding(Located):
    asset: str | None
    code: str
    message: str


class Obstacle(Located):
    """Something in an asset that has to change for Unity Catalog."""

    code: str
    message: str


class Details(Asset):
    description: str
    aliases: Names
    history: bool
    dropped: bool
    upstream: Names
    downstream: Names
    recipe: Recipe | None
    no_recipe: str | None
    checks: Sequence[Check]
    findings: Sequence[Finding]
    runs: Sequence[RecordedRun] = Field(description="The newest few that events record.")
    facets: JsonObject
    edges: Sequence[answers.NamedEdge]
    link: str | None
    failures: Sequence[Obstacle]

    @classmethod
    def of(cls, shown: answers.Details) -> Self:
        asset = shown.asset
        return cls(
            **dict(Asset.model_validate(asset)),
            description=asset.description,
            aliases=[ref.id for ref in asset.aliases],
            history=bool(asset.history),
            dropped=asset.fate == "dropped",
            upstream=[one.name for one in shown.upstream],
            downstream=[one.name for one in shown.downstream],
            recipe=shown.recipe,
            no_recipe=None if shown.recipe else asset.note or None,
            checks=shown.checks,
            findings=Finding.each(shown.findings),
            runs=RecordedRun.each(shown.runs),
            facets=shown.facets,
            edges=shown.edges,
            link=shown.link,
            failures=Obstacle.each(shown.failures),
        )


class Reached(Document):
    id: str
    name: str
    kind: str
    depth: int
    owners: Names
    columns: Names
    whole: bool
    parents: Names = Field(description="The ids that it is reached from, nearest first.")
    severity: Severity | None
    views: int


class Hop(Located):
    source: str
    source_id: str
    source_column: str | None
    target: str
    target_id: str
    target_column: str | None
    kind: Literal["direct", "indirect", "table"]
    expression: str


class Lineage(CountedPage):
    id: str
    asset: str
    column: str | None
    assets: Sequence[Reached]
    hops: Sequence[Hop] = Field(description="Those that touch this page's assets.")
    truncated: bool = Field(description="There is more beyond the depth that was asked for.")
    people: Sequence[Person]
    at: str | None
    findings: Sequence[Finding]

    @classmethod
    def of(cls, walked: answers.Lineage, window: Window) -> Self:
        start, page = walked.start, window.of(walked.assets)
        names = {start.id: start.name} | {one.asset.id: one.asset.name for one in walked.assets}
        shown = {one.asset.id for one in page}
        reached = [
            Reached(
                id=one.asset.id,
                name=one.asset.name,
                kind=one.asset.kind,
                depth=one.depth,
                owners=one.asset.owners,
                columns=one.columns,
                whole=one.whole or walked.column is None,
                parents=one.parents,
                severity=one.severity,
                views=one.views,
            )
            for one in page
        ]
        hops = [
            Hop(
                source=names[hop.source],
                source_id=hop.source,
                source_column=hop.source_column,
                target=names[hop.target],
                target_id=hop.target,
                target_column=hop.target_column,
                kind=hop.kind,
                expression=hop.expression,
                file=hop.origin.file,
                line=hop.origin.line,
            )
            for hop in walked.hops
            if hop.source in shown or hop.target in shown or hop.source == hop.target == start.id
        ]
        return cls(
            id=start.id,
            asset=start.name,
            column=walked.column,
            assets=reached,
            hops=hops,
            truncated=walked.truncated,
            people=walked.people,
            at=walked.at,
            findings=Finding.each(walked.findings),
            **window.among(len(walked.assets)),
        )


class Stop(Asset):
    depth: int


class Route(Document):
    path: Names = Field(description="Empty if there is no way.")
    assets: Sequence[Stop]

    @classmethod
    def of(cls, way: Sequence[model.Asset]) -> Self:
        stops = [Stop(**dict(one), depth=hop) for hop, one in enumerate(Asset.each(way))]
        return cls(path=[one.name for one in way], assets=stops)


class Edge(Located):
    source: str
    target: str
    kind: model.EdgeKind
    via: str | None
    traced: model.Traced
    basis: model.Basis
    provenance: model.Provenance
    observed_via: Names


class ColumnEdge(Located):
    source: str
    source_column: str
    target: str
    target_column: str | None
    kind: Literal["direct", "indirect"]
    expression: str
    basis: model.Basis


class Graph(Document):
    assets: Sequence[Asset]
    edges: Sequence[Edge]
    column_edges: Sequence[ColumnEdge]
    findings: Sequence[Finding]


class ScanOrder(Order):
    dialect: Text | None = None
    target: TargetName | None = Field(
        None, description="The name of a target in dbt's profiles.yml."
    )


class Scan(Document):
    sources: Sequence[answers.SourceReport]
    assets: int
    edges: int
    checks: int
    findings: Sequence[Finding]
    missing: Names
    emptied: Names


class QueryOrder(Order):
    cypher: Annotated[str, Field(min_length=1)]
    parameters: dict[str, Json] | None = None
    limit: Annotated[int, Field(ge=1, le=100_000)] | None = Field(None, description="Rows.")
    seconds: Annotated[FiniteFloat, Field(gt=0, le=300)] | None = None


class Rows(Document):
    columns: Names
    rows: Sequence[Sequence[Json]]
    truncated: bool
    warnings: Names
