"""Write OpenLineage events."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from lineal.model.assets import Column

Document = dict[str, Any]

_SPEC = "https://openlineage.io/spec"
_CORE = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs"
# The version of each facet's schema that is followed here.
_VERSIONS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DataQualityAssertionsDatasetFacet": "1-1-0",
    "DatasetTypeDatasetFacet": "1-0-1",
    "DocumentationDatasetFacet": "1-1-0",
    "ErrorMessageRunFacet": "1-0-1",
    "JobTypeJobFacet": "2-0-4",
    "OutputStatisticsOutputDatasetFacet": "1-0-2",
    "OwnershipDatasetFacet": "1-0-1",
    "OwnershipJobFacet": "1-0-1",
    "ParentRunFacet": "1-2-0",
    "SchemaDatasetFacet": "1-2-0",
    "TagsDatasetFacet": "1-0-0",
}


@cache
def _producer() -> str:
    return f"urn:lineal:{version('lineal')}"


def event(kind: str, time: str, **parts: object) -> Document:
    """`kind` is RunEvent, JobEvent or DatasetEvent."""
    return {"eventTime": time, "producer": _producer(), "schemaURL": f"{_CORE}/{kind}", **parts}


def facet(kind: str, **fields: object) -> Document:
    """`kind` is a standard facet's, or the base of a facet of our own, such as RunFacet."""
    schema = f"{_SPEC}/facets/{_VERSIONS[kind]}/{kind}.json#/$defs" if kind in _VERSIONS else _CORE
    return {"_producer": _producer(), "_schemaURL": f"{schema}/{kind}", **fields}


def named(name: tuple[str, str], **more: object) -> Document:
    """A job or a dataset."""
    return {"namespace": name[0], "name": name[1], **{k: v for k, v in more.items() if v}}


def schema_facet(columns: Iterable[Column]) -> Document:
    fields = [{"name": one.name} | ({"type": one.type} if one.type else {}) for one in columns]
    return facet("SchemaDatasetFacet", fields=fields)
