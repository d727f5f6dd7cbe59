"""The parts of the standard facets that Lineal reads."""

from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from lineal.sources.openlineage.events import Facets, explained

T = TypeVar("T")


class _Facet(Struct, rename="camel", gc=False):
    pass


class Identifier(_Facet):
    namespace: str
    name: str


class Field(_Facet):
    name: str
    type: str | None = None


class SchemaFacet(_Facet):
    fields: list[Field] | None = None


class Transformation(_Facet):
    type: str | None = None
    subtype: str | None = None
    description: str | None = None


class Input(_Facet):
    """In the `lineage` facet it may be a job, or a whole dataset."""

    namespace: str | None = None
    name: str | None = None
    field: str | None = None
    type: str | None = None
    transformations: list[Transformation] | None = None


class FieldLineage(_Facet):
    input_fields: list[Input] | None = None
    transformation_description: str | None = None
    # Its name in the `lineage` facet.
    inputs: list[Input] | None = None


class Lineage(_Facet):
    """`columnLineage`, `lineage`, or one of the `entries` in a job's `lineage`."""

    fields: dict[str, FieldLineage] | None = None
    dataset: list[Input] | None = None
    inputs: list[Input] | None = None
    namespace: str | None = None
    name: str | None = None
    type: str | None = None
    entries: "list[Lineage] | None" = None


class Symlink(Identifier):
    type: str | None = None


class Symlinks(_Facet):
    identifiers: list[Symlink] | None = None


class Caller(Struct, gc=False):
    """What started a Spark job on Databricks."""

    notebook: str | None = msgspec.field(default=None, name="spark.databricks.notebook.path")
    job: str | int | None = msgspec.field(default=None, name="spark.databricks.job.id")


class Environment(Struct, gc=False):
    properties: Caller | None = msgspec.field(default=None, name="environment-properties")


class Owner(_Facet):
    name: str


class Ownership(_Facet):
    owners: list[Owner] | None = None


class Tag(_Facet):
    key: str
    value: Any = None
    field: str | None = None


class Tags(_Facet):
    tags: list[Tag] | None = None


class Documentation(_Facet):
    description: str | None = None


class DatasetType(_Facet):
    dataset_type: str


class JobType(_Facet):
    integration: str | None = None
    job_type: str | None = None


class Lifecycle(_Facet):
    lifecycle_state_change: str
    previous_identifier: Identifier | None = None


class ParentRun(_Facet):
    run_id: str


class Parent(_Facet):
    run: ParentRun
    job: Identifier


class Sql(_Facet):
    query: str
    dialect: str | None = None


class Location(_Facet):
    url: str | None = None
    path: str | None = None
    version: str | None = None


class DataSource(_Facet):
    uri: str | None = None


class HopJob(_Facet):
    """Which of Hop's files a job is. `name` is what the file calls itself."""

    kind: str = ""
    name: str = ""
    file: str = ""


class HopRun(_Facet):
    """What Hop's own records say of a run."""

    host: str | None = None
    address: str | None = None
    user: str | None = None
    parent: str | None = None
    rows_read: int | None = None
    rows_written: int | None = None
    errors: int | None = None


class BigQueryJob(_Facet):
    user: str | None = None


class ErrorMessage(_Facet):
    message: str


class Statistics(_Facet):
    row_count: int | None = None
    size: int | None = None
    bytes: int | None = None


class Version(_Facet):
    dataset_version: str | int


class Assertion(_Facet):
    assertion: str
    success: bool
    column: str | None = None
    name: str | None = None


class Assertions(_Facet):
    assertions: list[Assertion]


class _Deletion(Struct):
    _deleted: bool | None = None


@cache
def _decoder(kind: type[T]) -> "msgspec.json.Decoder[T]":
    return msgspec.json.Decoder(kind, strict=False)


def read(
    facets: Facets | None, name: str, kind: type[T], problems: list[str] | None = None
) -> T | None:
    """None if it is absent, deleted or malformed. The last is told to `problems`."""
    raw = facets.get(name) if facets else None
    if raw is None or is_deleted(raw):
        return None
    try:
        key: type = kind
        found: T = _decoder(key).decode(raw)
    except msgspec.ValidationError as error:
        if problems is not None:
            why = explained(error).replace("An event", "it")
            problems.append(f"Its {name} facet was kept, but not read: {why}")
        return None
    return found


def is_deleted(raw: Raw) -> bool:
    text = bytes(raw)
    if b'"_deleted":true' not in text:
        return text == b"null"
    try:
        return bool(msgspec.json.decode(text, type=_Deletion)._deleted)
    except msgspec.ValidationError:
        return False
