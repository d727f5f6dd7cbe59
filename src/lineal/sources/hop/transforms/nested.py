"""Transforms that run another pipeline or workflow, and those by which rows enter and leave it."""

from collections.abc import Iterable
from dataclasses import replace

from lineal.files.xml import Element
from lineal.sources.hop.calls import Outcome
from lineal.sources.hop.children import call_of, run_child, runs_each_row
from lineal.sources.hop.diagrams import Diagram
from lineal.sources.hop.rows import Row, union
from lineal.sources.hop.rules import adds, opaque, rule
from lineal.sources.hop.transforms.fields import NAMES, renamed
from lineal.sources.hop.visit import Visit

Renames = list[tuple[str, str]]

# The keys of metadata injection that name a dataset, and the settings that they replace.
INJECTED = {
    "CONNECTIONNAME CONNECTION_NAME CONNECTION": "connection",
    "TARGET_TABLE TABLE_NAME TABLENAME": "table",
    "TARGET_SCHEMA SCHEMA_NAME SCHEMANAME": "schema",
    "SQL": "sql",
    "FILENAME FILE_NAME": "filename file/name",
}


def _renames(visit: Visit, mapping: Element) -> Renames:
    return [(visit.text("parent", c), visit.text("child", c)) for c in mapping.all("connector")]


def _with_names(visit: Visit, row: Row, renames: Iterable[tuple[str, str]]) -> Row:
    moved = [(old, renamed(visit, visit.field(old, row), new)) for old, new in renames]
    row = union([row])
    for old, _ in moved:
        row.fields.pop(old.lower(), None)
    for _, one in moved:
        row.put(one)
    return row


def _mapping_output(ran: tuple[Diagram, Outcome], name: str) -> Row:
    child, outcome = ran
    ends = [box.name for box in child.boxes.values() if box.type == "MappingOutput"]
    return union(outcome.rows[end] for end in ([name] if name else ends) if end in outcome.rows)


def _mapping(visit: Visit) -> None:
    inputs, back = {"": visit.row.through(visit.box)}, Renames()
    for item in visit.each("mappings/input/mapping"):
        row = visit.inputs.get(visit.text("input_transform input_step", item), visit.row)
        row = _with_names(visit, row, renames := _renames(visit, item))
        inputs[visit.text("output_transform output_step", item)] = row.through(visit.box)
        back += [(new, old) for old, new in renames if visit.is_on("rename_on_output", item)]
    ran = run_child(visit, replace(call_of(visit), inputs=inputs))
    if ran is None:
        opaque(visit)
        return
    visit.row = _mapping_output(ran, "")
    for item in visit.each("mappings/output/mapping"):
        row = _mapping_output(ran, visit.text("input_transform input_step", item))
        for renames in (back, _renames(visit, item)):
            row = _with_names(visit, row, [p for p in renames if p[0].lower() in row.fields])
        if target := visit.text("output_transform output_step", item):
            visit.sent[target] = row
        else:
            visit.row = row


def _mapping_input(visit: Visit) -> None:
    given = visit.call.inputs
    if row := given.get(visit.box.name) or given.get(""):
        visit.row = union([row])
    else:
        adds(NAMES)(visit)


def _from_result(visit: Visit) -> None:
    """Result rows are taken by position, whatever they were called."""
    row = visit.call.result or Row()
    visit.row = union([row])
    names = visit.texts(NAMES)
    if names and not row.open and len(row.fields) >= len(names):
        visit.row.fields = {}
        for one, name in zip(row.fields.values(), names, strict=False):
            visit.row.put(renamed(visit, one, name))
    elif not row.datasets:
        adds(NAMES)(visit)


def _to_result(visit: Visit) -> None:
    visit.outcome.result = union(filter(None, (visit.outcome.result, visit.row.through(visit.box))))


def runs_on_batches(visit: Visit) -> None:
    """Its rows go through a child, and those of one of the child's transforms come back."""
    rows = visit.row.through(visit.box)
    name = visit.text("subTransform SUB_STEP retrieve_step")
    ran = run_child(visit, replace(call_of(visit), result=rows, inputs={"": rows}))
    if ran and name in ran[1].rows:
        visit.row = union([ran[1].rows[name]])


def _inject(visit: Visit) -> None:
    injected: dict[str, dict[str, str]] = {}
    for item in visit.each("mappings/mapping"):
        source, field = visit.text("source_transform source_step", item), item.value("source_field")
        known = visit.inputs.get(source, Row()).fields.get(field.lower())
        # With no source, the mapping holds the value itself.
        value = (known and known.text) or f"{{{field}}}" if source else field
        target = visit.text("target_transform_name target_step_name", item)
        injected.setdefault(target, {})[visit.text("target_attribute_key", item)] = value
    stream = visit.inputs.get(visit.text("stream_source_transform stream_source_step"))
    into = visit.text("stream_target_transform stream_target_step")
    inputs = {into: stream.through(visit.box)} if stream and into else {}
    ran = run_child(visit, replace(call_of(visit), injected=injected, inputs=inputs))
    row = ran and ran[1].rows.get(visit.text("source_transform source_step"))
    visit.row = union([row] if row else [])
    for name in visit.texts("source_output_fields/source_output_field/source_output_field_name"):
        visit.row.put(visit.field(name))


RULES = {
    "SimpleMapping MultiMapping Mapping": rule("runs a mapping", _mapping),
    "MappingInput": rule("takes a mapping's rows", _mapping_input),
    "MappingOutput": rule("gives a mapping's rows"),
    "PipelineExecutor TransExecutor": rule("runs a pipeline", runs_each_row),
    "WorkflowExecutor JobExecutor": rule("runs a workflow", runs_each_row),
    "SingleThreader": rule("runs a pipeline", runs_on_batches),
    "RowsFromResult RecordsFromStream": rule("takes the result rows", _from_result),
    "RowsToResult": rule("gives the result rows", _to_result),
    "MetaInject": rule("fills in and runs a template", _inject),
}
