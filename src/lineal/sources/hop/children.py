"""Find the pipeline or the workflow that a box runs, and run it with what the box hands over."""

from dataclasses import replace

from lineal.files.folders import absolute
from lineal.sources.hop.calls import Call, Outcome
from lineal.sources.hop.datasets import file_at
from lineal.sources.hop.diagrams import SUFFIXES, Diagram
from lineal.sources.hop.variables import PLACEHOLDER, folder_value, in_workspace
from lineal.sources.hop.visit import Visit

_FILE = "filename pipelinePath transformationPath"
_PARAMETERS = (
    "parameters/parameter parameters/variablemapping parameters/variable_mapping "
    "mappings/parameters/variablemapping"
)
_PASSES_ALL = (
    "parameters/pass_all_parameters parameters/inherit_all_vars "
    "mappings/parameters/inherit_all_vars"
)
# A reference into a repository has no suffix.
_KETTLE = {"trans_name transname": ("pipeline", ".ktr"), "job_name jobname": ("workflow", ".kjb")}


def call_of(visit: Visit) -> Call:
    passed: dict[str, str | None] = {}
    for item in visit.each(_PARAMETERS):
        field, name = visit.text("field stream_name", item), visit.text("variable name", item)
        value = visit.value_of(field) if field else visit.text("input value", item)
        if value:
            passed[name] = None if PLACEHOLDER.fullmatch(value) else value
    passes_all = visit.is_on(_PASSES_ALL) or not visit.each(_PASSES_ALL)
    return Call(visit.call.project, visit.variables, passed, passes_all)


def run_child(visit: Visit, call: Call) -> tuple[Diagram, Outcome] | None:
    """None, and a finding, if there is nothing to run."""
    child = _child(visit)
    if child is None:
        return None
    outcome = visit.reader.run(child, call)
    for name, value in outcome.variables.items():
        visit.outcome.assign(name, value, is_local=name in outcome.local)
    return child, outcome


def check_child(visit: Visit) -> None:
    """For a box that does not run, and so is joined to no file."""
    path = named_file(visit)
    if path.lower().endswith(SUFFIXES) and "{" not in path:
        _file_to_run(visit)


def named_file(visit: Visit) -> str:
    """What it runs, as a path with its variables resolved."""
    is_by_name = visit.text("specification_method").startswith("rep_") or not visit.text(_FILE)
    if visit.is_on("filenameInField"):
        return visit.value_of(visit.text("filenameField"))
    for paths, (_, suffix) in _KETTLE.items() if is_by_name else ():
        if name := visit.text(paths):
            folder = visit.text("directory_path directory")
            if in_workspace(folder) is None:
                home = visit.reader.shelf.name(visit.call.project.home)
                folder = f"{folder_value(home)}/{folder}"
            return f"{folder}/{name}{suffix * (not name.lower().endswith(suffix))}"
    return visit.text(_FILE)


def file_of(visit: Visit, path: str) -> str | None:
    """The existing file at `path`, from the workspace."""
    shelf, inside = visit.reader.shelf, in_workspace(path)
    path = path.replace("\\", "/").removeprefix("file://") if inside is None else inside
    # Hop starts a relative path at wherever it is run, which is most often one of these.
    near = (absolute(shelf.root, visit.diagram.file).parent, visit.call.project.home)
    for folder in near if inside is None else (shelf.root,):
        for suffix in ("",) if path.lower().endswith(SUFFIXES) else SUFFIXES:
            if shelf.has(found := absolute(folder, path + suffix)):
                return shelf.name(found)
    return None


def _file_to_run(visit: Visit) -> str | None:
    path, reader = named_file(visit), visit.reader
    shown = file_at(path).name if path else ""
    if not visit.is_named(shown, "file to run"):
        return None
    file = file_of(visit, path)
    for paths, (kind, _) in _KETTLE.items() if file is None else ():
        called = reader.declared_as(kind, visit.text(paths))
        file = called[0].file if len(called) == 1 else file
    if file is None and ("*" in shown or "://" in shown):
        visit.tell("unresolved", f"runs {shown}, which is no single file of the project.")
    elif file is None:
        visit.tell("dangling", f"runs {shown}, which does not exist. Correct the path.")
    return file


def _child(visit: Visit) -> Diagram | None:
    file, reader = _file_to_run(visit), visit.reader
    if file is None:
        return None
    child = reader.shelf.diagram(file)
    id = child.id if child else reader.drawing.add_unread(file)
    reader.drawing.join(id, visit.id, "uses", visit.origin)
    return child


def runs_each_row(visit: Visit) -> None:
    """An executor: its rows are the child's result rows, and the child's go to one target."""
    ran = run_child(visit, replace(call_of(visit), result=visit.row.through(visit.box)))
    target = visit.text("result_rows_target_transform result_rows_target_step")
    if ran and ran[1].result and target:
        visit.sent[target] = ran[1].result
