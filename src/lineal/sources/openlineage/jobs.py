"""Turn a job, and the shapes of the runs that count, into a fragment."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from lineal.graph.hosts import host_named
from lineal.graph.naming import job_named
from lineal.model.assets import NOWHERE, Asset, Origin
from lineal.model.fragments import Fragment
from lineal.sources.databricks.names import mention, notebook_at
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage.datasets import (
    description_of,
    findings_of,
    is_drop,
    owners_of,
    tags_of,
)
from lineal.sources.openlineage.flows import Flows
from lineal.sources.openlineage.hop import aliases_of
from lineal.sources.openlineage.tally import (
    CALLER,
    HOSTS,
    OWN,
    PARENT,
    Shape,
    Subject,
    dbt_job_type,
    renamed_from,
)

MOST_PAIRS = 100_000

Subjects = Callable[[Collection[str]], Mapping[str, Subject]]


def job_fragment(subject: Subject, shapes: Sequence[Shape], subjects: Subjects) -> Fragment:
    named, facets = job_named(subject.namespace, subject.name), subject.newest
    in_dbt = dbt_job_type(facets)
    listed = {id for shape in shapes for id in (*shape.inputs, *shape.outputs)}
    if in_dbt == "SQL" and not listed:
        return Fragment()  # One of the statements by which dbt builds a model that it also reports.
    problems: list[str] = []
    place = f.read(facets, "sourceCodeLocation", f.Location, problems)
    origin = Origin(place.url or place.path) if place else NOWHERE
    flows = Flows(named.id, listed, origin, "observed" if in_dbt is None else "reported")
    for shape in shapes:
        _add_run(flows, shape, subjects, problems)
    parent = f.read(facets, PARENT, f.Identifier)
    if parent and parent.name and (whole := job_named(parent.namespace, parent.name)) != named:
        flows.mentions[whole.id] = whole.mention()
        flows.add_edge(named.id, whole.id, "uses", "table")
    job = Asset(
        named.ref,
        named.name,
        named.kind,
        origin,
        aliases=aliases_of(facets),
        owners=owners_of(facets, problems),
        tags=tags_of(facets, problems),
        description=description_of(facets),
        recorded=True,
    )
    return Fragment(
        assets=(job, *flows.mentions.values()),
        edges=tuple(flows.edges.values()),
        column_edges=tuple(dict.fromkeys(flows.column_edges) if shapes[1:] else flows.column_edges),
        findings=findings_of(problems, named),
    )


def needs_parsing(shape: Shape) -> bool:
    """Whether it has SQL, and an output with no lineage of its own."""
    if "sql" not in shape.facets.get(OWN, ()):
        return False
    stated = (f.read(shape.facets.get(id), "columnLineage", f.Lineage) for id in shape.outputs)
    return not (shape.outputs and all(one and one.fields for one in stated))


def _add_callers(flows: Flows, shape: Shape) -> list[str]:
    """Gives the notebook that the run was in, which reads and writes what it does."""
    caller = f.read(shape.facets.get(OWN), CALLER, f.Caller)
    if caller and caller.job:
        whole = replace(mention("job", str(caller.job), flows.origin), recorded=True)
        flows.mentions[whole.id] = whole
        flows.add_edge(shape.job, whole.id, "uses", "table")
    if not (caller and caller.notebook):
        return []
    notebook = notebook_at(caller.notebook, flows.origin)
    flows.mentions[notebook.id] = notebook
    flows.add_edge(notebook.id, shape.job, "uses", "table")
    return [notebook.id]


def _add_run(flows: Flows, shape: Shape, subjects: Subjects, problems: list[str]) -> None:
    job = shape.job
    flows.stated.clear()
    flows.closed.clear()
    for address in f.read(shape.facets.get(OWN), HOSTS, list[str]) or ():
        host = replace(host_named(address), recorded=True)
        flows.mentions[host.id] = host
        flows.add_edge(host.id, job, "uses", "table")
    dropped = {id for id in shape.outputs if is_drop(shape.facets.get(id))}
    inputs = dict.fromkeys(id for id in shape.inputs if id not in dropped)
    outputs = dict.fromkeys(shape.outputs)
    for id in outputs:
        flows.add_stated(id, shape.facets.get(id), problems)
    declared = f.read(shape.facets.get(OWN), "lineage", f.Lineage, problems)
    for entry in (declared and declared.entries) or ():
        if target := flows.dataset(entry.namespace, entry.name, entry.type):
            outputs[target] = None
            flows.add_lineage(target, entry)
        elif not entry.name:
            read = (flows.dataset(one.namespace, one.name, one.type) for one in entry.inputs or ())
            inputs |= dict.fromkeys(filter(None, read))
    if needs_parsing(shape) and (sql := f.read(shape.facets[OWN], "sql", f.Sql, problems)):
        from lineal.sources.openlineage.sql import add_parsed

        known = subjects([*inputs, *outputs])
        read_by_sql, written = add_parsed(flows, sql, shape, known, problems)
        inputs, outputs = inputs | dict.fromkeys(read_by_sql), outputs | dict.fromkeys(written)
    placed = {source: None for sources in flows.stated.values() for source in sources}
    is_too_wide = len(inputs) * len(outputs) > MOST_PAIRS
    if is_too_wide:
        problems.append(
            f"It reads {len(inputs):,} datasets and writes {len(outputs):,}, which is over the "
            f"limit of {MOST_PAIRS:,} pairs. Only those that its lineage names are joined."
        )
    for code in (job, *_add_callers(flows, shape)):
        for id in inputs | placed:
            flows.add_edge(id, code, "reads", "columns" if outputs else "table")
        for id in outputs:
            flows.add_edge(code, id, "writes", "table")
    for id in outputs:
        if old := renamed_from(shape.facets.get(id)):
            flows.add_edge(old, id, "feeds", "star")
        elif id not in dropped:
            # An input that no lineage accounts for may shape any output, as in a filter.
            others = (one for one in inputs if not (flows.stated.get(id) and one in placed))
            flows.add_feeds(id, () if is_too_wide or id in flows.closed else others)
