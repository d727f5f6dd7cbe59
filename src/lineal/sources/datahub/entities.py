"""Take from an entity's aspects what the graph needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from lineal.clients.datahub.urns import column_of, parse
from lineal.model.assets import NOWHERE, Column, Origin
from lineal.model.stamps import digest

# What Lineal calls the assertions, incidents and edges that it writes.
OURS = "Lineal"

_LABELS = "status ownership globalTags glossaryTerms domains subTypes"
# The types that become assets, and the aspects of each that are read.
ASSET_ASPECTS = {
    type: f"{_LABELS} {aspects}".split()
    for type, aspects in {
        "dataset": "datasetProperties editableDatasetProperties schemaMetadata upstreamLineage "
        "editableSchemaMetadata siblings dataPlatformInstance",
        "dataFlow": "dataFlowInfo",
        "dataJob": "dataJobInfo dataJobInputOutput",
        "chart": "chartInfo inputFields",
        "dashboard": "dashboardInfo inputFields",
        "mlFeature": "mlFeatureProperties",
        "mlPrimaryKey": "mlPrimaryKeyProperties",
        "mlFeatureTable": "mlFeatureTableProperties",
        "mlModel": "mlModelProperties mlModelTrainingData",
        "mlModelGroup": "mlModelGroupProperties",
        "dataProcessInstance": "dataProcessInstanceProperties dataProcessInstanceInput",
    }.items()
}
ASPECTS = ASSET_ASPECTS | {
    "assertion": ["status", "assertionInfo"],
    "domain": ["domainProperties"],
    "tag": ["tagProperties"],
    "glossaryTerm": ["glossaryTermInfo"],
    "corpuser": ["corpUserInfo", "corpUserEditableInfo"],
    "corpGroup": ["corpGroupInfo", "corpGroupEditableInfo"],
}
# There is one for each run of each job. Only those that trained a model are read.
RUN = "dataProcessInstance"
JOBS = ("dataJob", RUN)
LISTED = tuple(type for type in ASSET_ASPECTS if type != RUN)

# The fields, in any aspect, that name what the entity is made from, and what is made from it.
_INPUTS = frozenset(
    "upstreams inputDatasets inputDatasetEdges inputDatajobs inputDatajobEdges inputs inputEdges "
    "charts chartEdges datasets datasetEdges dashboards sources mlFeatures mlPrimaryKeys "
    "trainingJobs trainingData".split()
)
_OUTPUTS = frozenset("outputDatasets outputDatasetEdges downstreamJobs groups".split())
_PROPERTIES = "dbt_unique_id materialization manifest_adapter exposure_type".split()
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

# From one URN to another, downstream.
Link = tuple[str, str]
# A dataset and its column, those that it flows into, and how. A chart has no column.
Flow = tuple[str, str, str, str, str]


@dataclass(slots=True)
class Entity:
    """One that does not `exist` is only named by another."""

    urn: str
    origin: Origin = NOWHERE
    exists: bool = True
    removed: bool = False
    title: str = ""
    email: str = ""
    description: str = ""
    url: str = ""
    instance: str = ""
    subtypes: tuple[str, ...] = ()
    properties: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[Column, ...] = ()
    owners: tuple[str, ...] = ()
    # Its tags, glossary terms and domains; of a domain, its parent.
    labels: tuple[str, ...] = ()
    # Each is a column, and one of its tags or terms.
    column_labels: tuple[tuple[str, str], ...] = ()
    siblings: tuple[str, ...] = ()
    links: set[Link] = field(default_factory=set)
    flows: tuple[Flow, ...] = ()
    # An assertion's `assertionInfo`, and the entity that it is about.
    assertion: Mapping[str, Any] | None = None
    subject: str = ""
    problems: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        return parse(self.urn).type

    @property
    def is_ours(self) -> bool:
        custom = (self.assertion or {}).get("customAssertion")
        return isinstance(custom, dict) and custom.get("type") == OURS

    @property
    def names(self) -> set[str]:
        """Its own URN, and those of the assets that it refers to."""
        ends = (urn for link in self.links for urn in link)
        subject = [self.subject] if self.subject and not self.is_ours else []
        return {self.urn, *ends, *self.siblings, *subject}

    @property
    def hash(self) -> str:
        """Of what a plan depends on. Owners, tags and descriptions may change freely."""
        if self.removed:
            return "removed"
        rules = {k: v for k, v in (self.assertion or {}).items() if k.endswith("Assertion")}
        flows = sorted({flow[:4] for flow in self.flows})
        return digest(self.exists, sorted(self.links), flows, sorted(self.siblings), rules)[:12]


def read_entity(urn: str, aspects: Mapping[str, Any], origin: Origin) -> Entity:
    """An aspect that is malformed is among its `problems`, and the others are still read."""
    entity = Entity(urn, origin)
    for name in ASPECTS[entity.type]:
        if aspects.get(name) is not None:
            try:
                _READERS.get(name, _properties)(entity, _without_nulls(aspects[name]))
            except _MALFORMED as error:
                why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                entity.problems += (f"The aspect {name} of {urn} was not read whole: {why}.",)
    if flow := entity.type == "dataJob" and parse(urn).within:
        entity.links.add((urn, flow))
    return entity


def _without_nulls(value: Any, depth: int = 4) -> Any:
    """Older files write every field that is not set."""
    if depth and isinstance(value, dict):
        return {k: _without_nulls(one, depth - 1) for k, one in value.items() if one is not None}
    return value


def _properties(entity: Entity, aspect: Mapping[str, Any]) -> None:
    """Each type has an aspect of its own for these, and for its lineage."""
    title = aspect.get("title") if entity.type in ("chart", "dashboard") else aspect.get("name")
    entity.title = _text(title) or entity.title
    entity.email = _text(aspect.get("email")) or entity.email
    entity.description = _text(aspect.get("description")) or entity.description
    urls = (_text(aspect.get(key)) for key in ("externalUrl", "chartUrl", "dashboardUrl"))
    entity.url = next((url for url in urls if url.startswith(("http://", "https://"))), entity.url)
    _custom(entity, aspect)
    if parent := aspect.get("parentDomain"):
        entity.labels = (_urn(parent),)
    if entity.type not in ASSET_ASPECTS:
        return
    for key in _INPUTS.intersection(aspect):
        entity.links.update((_urn(one), entity.urn) for one in _items(aspect[key]))
    for key in _OUTPUTS.intersection(aspect):
        entity.links.update((entity.urn, _urn(one)) for one in _items(aspect[key]))
    for lineage in _items(aspect.get("fineGrainedLineages")):
        _fine_grained(entity, lineage)


def _custom(entity: Entity, aspect: Mapping[str, Any]) -> None:
    if custom := aspect.get("customProperties"):
        entity.properties = {key: _text(custom[key]) for key in _PROPERTIES if key in custom}


def _fine_grained(entity: Entity, lineage: Mapping[str, Any]) -> None:
    how = _text(lineage.get("transformOperation"))
    sources, targets = (list(_fields(lineage.get(side))) for side in ("upstreams", "downstreams"))
    for target, to in targets:
        for source, column in sources:
            through = (source, entity.urn), (entity.urn, target)
            entity.links.update(through if entity.type in JOBS else [(source, target)])
            entity.flows += ((source, column, target, to, how),) if column and to else ()


def _input_fields(entity: Entity, aspect: Mapping[str, Any]) -> None:
    """They add no edge: a dashboard has those of its charts' datasets too."""
    named = [one["schemaFieldUrn"] for one in _items(aspect.get("fields"))]
    entity.flows += tuple(
        (source, column, entity.urn, "", "")
        for source, column in _fields(named)
        if column and (source, entity.urn) in entity.links
    )


def _fields(listed: Any) -> Iterator[tuple[str, str]]:
    """Each dataset and column. One that is named whole has no column."""
    for text in map(_urn, _items(listed)):
        urn = parse(text)
        yield (_urn(urn.within), column_of(urn.name)) if urn.type == "schemaField" else (text, "")


def _schema(entity: Entity, aspect: Mapping[str, Any]) -> None:
    types = {
        column_of(_text(one["fieldPath"])): _text(one.get("nativeDataType")) or None
        for one in _items(aspect.get("fields"))
    }
    entity.columns = tuple(Column(name, type) for name, type in types.items())
    _column_labels(entity, aspect)


def _column_labels(entity: Entity, aspect: Mapping[str, Any]) -> None:
    for one in _items(aspect.get("fields") or aspect.get("editableSchemaFieldInfo")):
        column = column_of(_text(one["fieldPath"]))
        for holder, key in (("globalTags", "tags"), ("glossaryTerms", "terms")):
            listed = _items(one.get(holder, {}).get(key))
            entity.column_labels += tuple((column, _urn(label)) for label in listed)


def _assertion(entity: Entity, aspect: Mapping[str, Any]) -> None:
    rule: Mapping[str, Any] = next(
        (one for key, one in aspect.items() if key.endswith("Assertion")), {}
    )
    entity.subject = _urn(rule.get("entity") or rule["dataset"]) if rule else ""
    _custom(entity, aspect)
    entity.assertion = aspect


def _labels(entity: Entity, aspect: Mapping[str, Any]) -> None:
    for key in ("tags", "terms", "domains", "domainAssociations"):
        entity.labels += tuple(map(_urn, _items(aspect.get(key))))


def _owners(entity: Entity, aspect: Mapping[str, Any]) -> None:
    entity.owners = tuple(map(_urn, _items(aspect.get("owners"))))


def _siblings(entity: Entity, aspect: Mapping[str, Any]) -> None:
    entity.siblings = tuple(map(_urn, _items(aspect.get("siblings"))))


def _status(entity: Entity, aspect: Mapping[str, Any]) -> None:
    entity.removed = aspect.get("removed") is True


def _subtypes(entity: Entity, aspect: Mapping[str, Any]) -> None:
    entity.subtypes = tuple(_text(one).lower() for one in _items(aspect.get("typeNames")))


def _instance(entity: Entity, aspect: Mapping[str, Any]) -> None:
    entity.instance = _text(aspect.get("instance")).partition(",")[2].removesuffix(")")


_READERS: dict[str, Callable[[Entity, Mapping[str, Any]], None]] = {
    "assertionInfo": _assertion,
    "dataPlatformInstance": _instance,
    "domains": _labels,
    "editableSchemaMetadata": _column_labels,
    "globalTags": _labels,
    "glossaryTerms": _labels,
    "inputFields": _input_fields,
    "ownership": _owners,
    "schemaMetadata": _schema,
    "siblings": _siblings,
    "status": _status,
    "subTypes": _subtypes,
}


def _items(value: Any) -> list[Any]:
    listed = value.get("array", value) if isinstance(value, dict) else value
    if listed is not None and not isinstance(listed, list):
        raise TypeError(f"{ascii(value)[:80]} stands in the place of a list")
    return listed or []


def _text(value: Any) -> str:
    """A member of a union is wrapped in the name of its type."""
    text = value.get("string") if isinstance(value, dict) else value
    return text.encode(errors="replace").decode() if isinstance(text, str) else ""


def _urn(value: Any) -> str:
    """It stands alone, or in a record that says more of the relation."""
    keys = ("destinationUrn", "dataset", "owner", "tag", "urn", "domain", "string")
    text = next(filter(None, map(value.get, keys)), value) if isinstance(value, dict) else value
    if not isinstance(text, str):
        raise TypeError(f"{ascii(value)[:80]} stands in the place of a URN")
    parse(text)
    return text
