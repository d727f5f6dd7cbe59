"""A job: its tasks, their order, and the compute that each runs on."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from lineal.model.assets import Asset
from lineal.model.secrets import is_secret_name, scrub
from lineal.pycode.launches import HOLE
from lineal.sources.databricks.compute import add_cluster
from lineal.sources.databricks.estate import Definition, Estate
from lineal.sources.databricks.libraries import add_libraries
from lineal.sources.databricks.names import ref_by_id, ref_by_name
from lineal.sources.databricks.nodes import Node
from lineal.sources.databricks.tasks import Call, Task, read_task
from lineal.sources.databricks.values import filled

# How many jobs, each with its parameters, are followed from one job.
MOST_CALLS = 200


def read_job(estate: Estate, job: Definition) -> None:
    """And the jobs that it runs, with the parameters that it gives them."""
    calls, seen = deque(_read(estate, job, {})), set[str]()
    while calls:
        call = calls.popleft()
        called = estate.definition(call.job)
        if called is None or not call.parameters or (key := repr(call)) in seen:
            continue
        if len(seen) == MOST_CALLS:
            message = f"It runs jobs in over {MOST_CALLS} ways. The rest were not followed."
            estate.report("unresolved", message, job.id, job.node.origin)
            return
        seen.add(key)
        calls += _read(estate, called, call.parameters)


def _read(estate: Estate, job: Definition, given: Mapping[str, str]) -> list[Call]:
    whole, node = job.asset(), job.node
    estate.add(whole)
    known = {"job.name": job.name} | ({"job.id": job.key} if job.is_deployed else {})
    parameters = {
        name: HOLE if is_secret_name(name) else filled(one["default"].text, known)
        for one in node["parameters"]
        if (name := one["name"].text)
    } | dict(given)
    known |= {f"job.parameters.{name}": value for name, value in parameters.items()}
    tasks = _tasks(estate, job)
    ids = {key: estate.add(_task_asset(job, whole, key, task)) for key, task in tasks.items()}
    shared = {one["job_cluster_key"].text: one for one in node["job_clusters"]}
    idle, calls = dict(shared), []

    def cluster(key: str, spec: Node) -> str:
        label = f"{key}/cluster" if key in tasks else key
        return add_cluster(estate, _part(job, whole, "cluster", label, spec), spec, job)

    for key, outer in tasks.items():
        id, task = ids[key], outer["for_each_task"]["task"] or outer
        estate.uses(id, whole.id, outer.origin)
        for earlier in outer["depends_on"]:
            if (name := earlier["task_key"].text or earlier.text) in ids:
                estate.uses(ids[name], id, earlier.origin)
            else:
                message = f"It depends on {name}, which is no task of {job.name}."
                estate.report("unresolved", message, id, earlier.origin)
        spec, wanted = task["new_cluster"], task["job_cluster_key"]
        if spec.fields:
            estate.uses(cluster(key, spec), id, spec.origin)
        elif wanted and wanted.text in shared:
            spec = shared[wanted.text]["new_cluster"]
            idle.pop(wanted.text, None)
            estate.uses(cluster(wanted.text, spec), id, wanted.origin)
        elif wanted:
            message = f"It runs on {wanted.text}, which is no cluster of {job.name}."
            estate.report("unresolved", message, id, wanted.origin)
        elif existing := estate.needs("cluster", task["existing_cluster_id"], id, job.scope):
            spec = defined.node if (defined := estate.definition(existing)) else spec
        libraries = [*task["libraries"], *_environment(node, task)]
        add_libraries(estate, libraries, id, job.scope)
        own = known | {"task.name": key, "task_key": key}
        installed = [*libraries, *spec["libraries"]]
        calls += read_task(estate, Task(id, job, spec, installed, parameters, own), outer)
    for key, one in idle.items():
        estate.uses(cluster(key, one["new_cluster"]), whole.id, one.origin)
    return calls


def _tasks(estate: Estate, job: Definition) -> dict[str, Node]:
    node, tasks = job.node, dict[str, Node]()
    if node["tasks"] and not isinstance(node["tasks"].value, list):
        estate.report("unparsed", "Its `tasks` are not a list.", job.id, node["tasks"].origin)
    for task in node["tasks"]:
        key = task["task_key"].text
        if key and key not in tasks:
            tasks[key] = task
        else:
            problem = f"Two tasks have the key {key}." if key else "A task has no `task_key`."
            estate.report("unparsed", problem, job.id, task.origin)
    # In API 2.0, a job is its one task.
    single = next((key for key in node.fields if key.endswith("_task") and key in node), None)
    return tasks or ({single.removesuffix("_task"): node} if single else {})


def _environment(job: Node, task: Node) -> Node:
    key = task["environment_key"].text
    found = (one for one in job["environments"] if one["environment_key"].text == key)
    return next(found, Node(None, task.origin))["spec"]["dependencies"]


def _task_asset(job: Definition, whole: Asset, key: str, task: Node) -> Asset:
    return replace(
        _part(job, whole, "task", key, task),
        description=scrub(task["description"].text),
        url=whole.url and f"{whole.url}/tasks/{quote(key, safe='')}",
    )


def _part(job: Definition, whole: Asset, kind: str, key: str, node: Node) -> Asset:
    name = f"{whole.name}/{key}"
    return Asset(
        ref_by_id(kind, f"{job.key}/{key}"),
        name,
        kind,
        node.origin,
        defined=True,
        aliases=(ref_by_name(kind, name), *([ref_by_name(kind, key)] if kind == "task" else [])),
        owners=whole.owners,
        url=whole.url,
    )
