"""Read all of a workspace into one fragment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.clients.databricks import DatabricksClient
from lineal.config import expand
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.code.fragment import code_fragment
from lineal.sources.databricks.estate import Definition, Estate, Scope
from lineal.sources.databricks.libraries import library_files
from lineal.sources.databricks.live.code import checkouts, list_objects, read_code
from lineal.sources.databricks.live.definitions import global_init_scripts, list_definitions
from lineal.sources.databricks.live.lineage import choose_warehouse, read_lineage
from lineal.sources.databricks.live.tables import add_table, list_tables
from lineal.sources.databricks.live.visit import Visit
from lineal.sources.databricks.reading import read_all
from lineal.sources.databricks.recorded.accesses import Accesses


def workspace_fragment(spec: SourceSpec, context: Context) -> Fragment:
    visit = Visit(DatabricksClient(spec.path), context.progress)
    objects, scripts = list_objects(visit), global_init_scripts(visit)
    repos = list(checkouts(visit, objects))
    scope = Scope(
        visit.host,
        is_live=True,
        checkouts=[checkout for _, checkout in repos],
        global_scripts=[script.id for script, is_enabled in scripts if is_enabled],
    )
    definitions = list_definitions(visit, scope)
    if not visit.was_answered:
        message = f"{visit.host} gives nothing. {visit.findings[0].message}"
        raise InputError(message, "Check that it is a workspace, and that the credential is its.")
    named = expand(spec.options.get("warehouse", "")) or visit.client.warehouse
    warehouse, accesses = choose_warehouse(visit, definitions, named), Accesses()
    tables = list_tables(visit, warehouse)
    if warehouse:
        read_lineage(visit, warehouse, accesses)
    files, code = read_code(visit, objects, _paths_in(definitions))

    estate = Estate(files, definitions)
    for asset in (*(one for one, _ in repos), *(one for one, _ in scripts)):
        estate.add(asset)
    # A wheel that gave no module is in no path of the library.
    held = {files.asset(path).id for path in files.library.paths}
    for asset in (one for one in code if one.id not in held):
        estate.add(asset)
    read_all(estate)
    stored = [edge for table in tables for edge in add_table(estate, table, visit.host)]
    workloads = estate.workloads()
    workloads.edges += stored
    workloads.findings += sorted(visit.findings, key=lambda one: one.message)
    parsed, recorded = code_fragment(files, workloads, context), accesses.fragment()
    # Code that was not fetched was not parsed either, which need not be said too.
    withheld = {one.asset for one in visit.findings} & {one.id for one in code}
    findings = (one for one in parsed.findings if one.code == "unread" or one.asset not in withheld)
    kinds = Counter(one.kind for one in definitions)
    sizes = {"file": len(code), "job": kinds["job"], "pipeline": kinds["pipeline"]}
    sizes |= {"table": len(tables), "recorded edge": len(recorded.edges)}
    return replace(
        parsed,
        assets=(*parsed.assets, *recorded.assets),
        edges=(*parsed.edges, *recorded.edges),
        column_edges=(*parsed.column_edges, *recorded.column_edges),
        findings=(*findings, *recorded.findings),
        summary=", ".join(count(size, noun) for noun, size in sizes.items()),
    )


def _paths_in(definitions: Sequence[Definition]) -> Iterator[str]:
    for node in (one.node for one in definitions):
        yield from (path.text for path in node.under("python_file"))
        for listed in (*node.under("libraries"), *node.under("dependencies")):
            yield from (path.text for path in library_files(listed))
