"""Turn what is known of a dataset into a fragment."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from lineal.graph.naming import Named, dataset_named, storage_named, table_named
from lineal.model.assets import Asset, Finding, Schema
from lineal.model.fragments import Fragment
from lineal.model.history import SCHEMA_SEEN
from lineal.model.names import fold
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage.events import Facets
from lineal.sources.openlineage.flows import Flows
from lineal.sources.openlineage.tally import RENAMED_TO, Shape, Subject, renamed_from

_KINDS = {kind: kind for kind in ("table", "view", "topic", "dashboard", "ml_model")} | {
    "stream": "topic",
    "model": "ml_model",
}


class Fate(NamedTuple):
    """`successor` is the id of its new name."""

    state: Literal["", "dropped", "renamed"] = ""
    successor: str | None = None


def dataset_fragment(subject: Subject, fate: Fate, successor: Subject | None) -> Fragment:
    named, facets = dataset_named(subject.namespace, subject.name), subject.newest
    problems: list[str] = []
    schema, others = schema_of(subject, problems), other_names(subject, problems)
    kind = f.read(facets, "datasetType", f.DatasetType)
    links = [one.ref for one in others]
    if named.ref.namespace.startswith("dbfs://"):  # Code does not say which workspace's it is.
        links.append(storage_named(f"dbfs:/{named.ref.name}").ref)
    if successor is not None:
        # Not as it is spelled, which a later event may change.
        new = dataset_named(successor.namespace, successor.name).ref
        links.append(new if new.exact else replace(new, parts=fold(new.parts)))
    asset = Asset(
        named.ref,
        named.name,
        _KINDS.get(kind.dataset_type.lower() if kind else "", named.kind),
        owners=owners_of(facets, problems),
        tags=tags_of(facets, problems),
        column_tags=_column_tags(facets),
        columns=schema.columns,
        partial=bool(schema.names) and not schema.complete,
        description=description_of(facets),
        recorded=True,
        links=tuple(links),
        fate=fate.state,
    )
    assets = [asset, *(replace(one.mention(), fate=fate.state) for one in others)]
    # A dataset event may say where the dataset comes from, with no job.
    flows = Flows(None, {named.id})
    flows.add_stated(named.id, facets, problems)
    flows.add_feeds(named.id)
    return Fragment(
        assets=(*assets, *flows.mentions.values()),
        edges=tuple(flows.edges.values()),
        column_edges=tuple(flows.column_edges),
        findings=findings_of(problems, named),
    )


def fate_of(id: str, subject: Subject, newest: tuple[int, Shape] | None) -> Fate:
    """The last word on it: a dataset event's, or that of the `newest` complete run to use it."""
    said: list[tuple[int, Fate]] = []
    if newest is not None:
        time, shape = newest
        heirs = [out for out in shape.outputs if renamed_from(shape.facets.get(out)) == id]
        if id in shape.outputs:
            said.append((time, Fate("dropped" if is_drop(shape.facets.get(id)) else "")))
        else:
            said.append((time, Fate("renamed", heirs[0]) if heirs else Fate()))
    if "lifecycleStateChange" in subject.facets:
        time = subject.facets["lifecycleStateChange"][0]
        said.append((time, Fate("dropped" if is_drop(subject.newest) else "")))
    if new := f.read(subject.newest, RENAMED_TO, f.Identifier):
        heir = dataset_named(new.namespace, new.name).id
        said.append((subject.facets[RENAMED_TO][0], Fate("renamed", heir)))
    fate = max(said, key=lambda one: one[0], default=(0, Fate()))[1]
    return Fate() if fate.successor == id else fate


def is_drop(facets: Facets | None) -> bool:
    facet = f.read(facets, "lifecycleStateChange", f.Lifecycle)
    return facet is not None and facet.lifecycle_state_change.upper() == "DROP"


def other_names(subject: Subject, problems: list[str] | None = None) -> list[Named]:
    if "symlinks" not in subject.facets:
        return []
    facet = f.read(subject.newest, "symlinks", f.Symlinks, problems)
    own = dataset_named(subject.namespace, subject.name).id
    named = (
        (table_named if (one.type or "").upper() == "TABLE" else dataset_named)(
            one.namespace, one.name
        )
        for one in (facet and facet.identifiers) or ()
        if one.name
    )
    return list({one.id: one for one in named if one.id != own}.values())


def schema_of(subject: Subject, problems: list[str] | None = None) -> Schema:
    """Without types it is likely the documented columns alone, as dbt sends them."""
    types: dict[str, str | None] = {}
    for name in ("schema", SCHEMA_SEEN) if subject.has_seen_more else ("schema",):
        given = {"schema": subject.facets[name][1]} if name in subject.facets else None
        facet = f.read(given, "schema", f.SchemaFacet, problems)
        for field in (facet and facet.fields) or ():
            types[field.name] = types.get(field.name) or field.type or None
    return Schema(tuple(types), tuple(types.values()), bool(types) and all(types.values()))


def owners_of(facets: Facets, problems: list[str]) -> tuple[str, ...]:
    facet = f.read(facets, "ownership", f.Ownership, problems)
    return _names(one.name for one in facet.owners or ()) if facet else ()


def tags_of(facets: Facets, problems: list[str]) -> tuple[str, ...]:
    facet = f.read(facets, "tags", f.Tags, problems)
    return _names(map(_tag, facet.tags or ())) if facet else ()


def _column_tags(facets: Facets) -> tuple[tuple[str, str], ...]:
    tags = facet.tags if (facet := f.read(facets, "tags", f.Tags)) else None
    return tuple(sorted({(tag.field, _tag(tag)) for tag in tags or () if tag.field}))


def description_of(facets: Facets) -> str:
    facet = f.read(facets, "documentation", f.Documentation)
    return facet.description or "" if facet else ""


def findings_of(problems: list[str], about: Named) -> tuple[Finding, ...]:
    said = (f"{about.name}: {problem}" for problem in dict.fromkeys(problems))
    return tuple(Finding("unparsed", one, about.id, of_columns=True) for one in said)


def _tag(tag: f.Tag) -> str:
    """Producers send a plain label as a key whose value is `true`, or the key again."""
    is_label = tag.value is None or str(tag.value).lower() in ("", "true", tag.key.lower())
    return tag.key if is_label else f"{tag.key}:{tag.value}"


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({name.strip() for name in given} - {""}))
