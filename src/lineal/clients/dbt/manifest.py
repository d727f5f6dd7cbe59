"""Read dbt's `manifest.json` and `catalog.json`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from lineal.files.text import MEGABYTE, read_text, whole_escapes
from lineal.model.assets import Column
from lineal.model.errors import InputError
from lineal.model.names import Name

# Schema 11 is dbt 1.7; 12 is dbt 1.8 and later.
_OLDEST_SCHEMA = 11
_LIMIT = 1024 * MEGABYTE
_SCHEMA_URL = re.compile(r"/dbt/([\w-]+)/v(\d+)")
_HINT = "If dbt is still writing it, wait. Otherwise `dbt compile` writes it anew."


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        # Versions of dbt differ in whether they write null or leave a key out.
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


def _labels_checked(config: dict[str, Any]) -> dict[str, Any]:
    tags = config.get("tags") or []
    if not isinstance(config.get("meta") or {}, dict) or not isinstance(tags, str | list):
        raise ValueError("its meta must be an object, and its tags a list")
    if not all(isinstance(tag, str) for tag in tags):
        raise ValueError("its tags must be text")
    return config


Settings = Annotated[dict[str, Any], AfterValidator(_labels_checked)]


class DependsOn(_Lenient):
    nodes: list[str] = []


class DocumentedColumn(_Lenient):
    name: str
    data_type: str | None = None
    constraints: list[Any] = []
    # Changing these makes no plan stale.
    tags: str | list[Any] = Field([], exclude=True)
    meta: dict[str, Any] = Field({}, exclude=True)
    config: Settings = Field({}, exclude=True)

    @property
    def labels(self) -> list[str]:
        """Its tags, and the keys of its `meta` that are true, less any `contains_` or `is_`."""
        given = (self.tags, self.config.get("tags") or ())
        tags = {str(tag) for one in given for tag in ([one] if isinstance(one, str) else one)}
        meta = {**self.meta, **(self.config.get("meta") or {})}
        flags = (re.sub("^(contains|is|has)_", "", key) for key, on in meta.items() if on is True)
        return sorted(tags.union(flags))


class Node(_Lenient):
    """Any resource: a model, a test, a source, an exposure, a metric."""

    unique_id: str
    resource_type: str
    name: str
    package_name: str = ""
    original_file_path: str = ""
    patch_path: str = ""
    fqn: list[str] = []
    database: str = ""
    schema_: str = Field("", alias="schema")
    alias: str = ""
    identifier: str = ""
    source_name: str = ""
    description: str = ""
    config: Settings = {}
    meta: dict[str, Any] = {}
    source_meta: dict[str, Any] = {}
    tags: list[str] = []
    columns: dict[str, DocumentedColumn] = {}
    constraints: list[Any] = []
    depends_on: DependsOn = DependsOn()
    checksum: dict[str, str] = {}
    language: str = "sql"
    raw_code: str = ""
    compiled_code: str | None = None
    group: str = ""
    version: str | float | None = None
    latest_version: str | float | None = None
    attached_node: str = ""
    column_name: str = ""
    test_metadata: dict[str, Any] = {}
    type: str = ""
    owner: dict[str, Any] = {}
    freshness: dict[str, Any] = {}
    loaded_at_field: str = ""
    loaded_at_query: str = ""

    @property
    def table(self) -> Name:
        last = self.identifier or self.alias or self.name
        return tuple(part for part in (self.database, self.schema_, last) if part)

    @property
    def materialized(self) -> str:
        return str(self.config.get("materialized") or "")

    @property
    def all_meta(self) -> dict[str, Any]:
        """dbt 1.10 moved `meta` under `config`; projects have it in either place."""
        return {**self.meta, **(self.config.get("meta") or {})}

    @property
    def external_location(self) -> str:
        """Of a dbt-duckdb source: the files or plugin that stand in for its table."""
        settings = {**self.source_meta, **self.config, **self.all_meta}
        place = settings.get("external_location") or settings.get("plugin")
        return str(place) if place and self.resource_type == "source" else ""

    @property
    def files(self) -> str:
        """Its external location, with its own names filled in."""
        names = {"name": self.name, "identifier": self.table[-1], "schema": self.schema_}
        return re.sub(r"\{(\w+)\}", lambda key: names.get(key[1], key[0]), self.external_location)

    @property
    def is_external(self) -> bool:
        return bool(self.external_location)

    @property
    def only_warns(self) -> bool:
        return str(self.config.get("severity")).lower() == "warn"

    @property
    def enabled(self) -> bool:
        return self.config.get("enabled") is not False


class Macro(_Lenient):
    name: str
    package_name: str
    original_file_path: str = ""
    macro_sql: str = ""


class Group(_Lenient):
    name: str
    owner: dict[str, Any] = {}


class Metadata(_Lenient):
    generated_at: str = ""
    invocation_id: str = ""
    project_name: str = ""
    adapter_type: str = ""


class Manifest(_Lenient):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    exposures: dict[str, Node] = {}
    metrics: dict[str, Node] = {}
    semantic_models: dict[str, Node] = {}
    saved_queries: dict[str, Node] = {}
    functions: dict[str, Node] = {}
    macros: dict[str, Macro] = {}
    groups: dict[str, Group] = {}
    disabled: dict[str, list[Node]] = {}

    @model_validator(mode="after")
    def _ids_agree(self) -> "Manifest":
        if wrong := [id for id, node in self.resources().items() if id != node.unique_id]:
            raise ValueError(f"{wrong[0]} has another unique_id")
        return self

    def resources(self) -> dict[str, Node]:
        """Everything that is enabled, by unique id."""
        kinds = self.nodes, self.sources, self.exposures, self.metrics, self.semantic_models
        every = (*kinds, self.saved_queries, self.functions)
        return {id: node for nodes in every for id, node in nodes.items() if node.enabled}

    @property
    def compiled(self) -> bool:
        models = (node for node in self.nodes.values() if node.resource_type == "model")
        return all(node.compiled_code is not None or not node.raw_code for node in models)


def read_manifest(path: Path) -> Manifest:
    document = read_artifact(path)
    metadata = document.get("metadata")
    schema = _SCHEMA_URL.search(
        str(metadata.get("dbt_schema_version")) if isinstance(metadata, dict) else ""
    )
    if schema is None or schema[1] != "manifest":
        raise InputError(
            f"{path} is not a dbt manifest.", "dbt writes one to target/manifest.json."
        )
    if int(schema[2]) < _OLDEST_SCHEMA:
        message = f"{path} is a version {schema[2]} manifest, from a dbt older than 1.7."
        raise InputError(message, "Compile the project with dbt 1.7 or later.")
    try:
        return Manifest.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "nodes"
        raise InputError(f"{path} is a damaged manifest: {where}: {first['msg']}.", _HINT) from None


def read_artifact(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(whole_escapes(read_text(path, _LIMIT)))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        message = f"{path} is not complete, valid JSON ({where}): it may be half written."
        raise InputError(message, _HINT) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} nests too deeply, or has an endless number.", _HINT) from None
    return document if isinstance(document, dict) else {}


def read_catalog(path: Path) -> dict[str, tuple[Column, ...]]:
    """Columns by unique id. A catalog is optional, so one that cannot be read is as none."""
    try:
        document = read_artifact(path)
        return {
            id: tuple(
                Column(column["name"], column["type"])
                for column in sorted(table["columns"].values(), key=lambda column: column["index"])
            )
            for id, table in {**document["nodes"], **document["sources"]}.items()
        }
    except (InputError, KeyError, TypeError, AttributeError):
        return {}
